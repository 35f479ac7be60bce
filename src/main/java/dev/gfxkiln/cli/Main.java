package dev.gfxkiln.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.gfxkiln.api.Problem;
import dev.gfxkiln.diagnosis.JobFailed;
import dev.gfxkiln.document.Json;
import dev.gfxkiln.failure.Failure;
import dev.gfxkiln.failure.Nearest;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.UncheckedIOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import picocli.CommandLine;
import picocli.CommandLine.Command;

/** The command line. It starts without Quarkus, and sets up only the command that was named. */
public final class Main {
    static final String VERSION = "0.1.0";

    /** In the order of the help. */
    private static final List<Class<?>> COMMANDS = List.of(
            BuildCommand.class,
            FetchCommand.class,
            RunCommand.class,
            StatusCommand.class,
            LogsCommand.class,
            CancelCommand.class,
            RetryCommand.class,
            ListCommand.class,
            TagCommand.class,
            RollbackCommand.class,
            CompareCommand.class,
            LockCommand.class,
            ExportCommand.class,
            ImportCommand.class,
            InitCommand.class,
            InspectCommand.class,
            VerifyCommand.class,
            DetectCommand.class,
            DoctorCommand.class,
            ChipsCommand.class,
            FlagsCommand.class,
            ProfileCommand.class,
            ToolchainCommand.class,
            DiagnoseCommand.class,
            BisectCommand.class,
            ReproducerCommand.class,
            TuneCommand.class,
            UpgradeCommand.class,
            UpCommand.class,
            DownCommand.class,
            ServeCommand.class,
            WorkerCommand.class,
            DashboardCommand.class,
            TokenCommand.class,
            FleetCommand.class,
            ProtectCommand.class,
            RevokeCommand.class,
            RevalidateCommand.class,
            WebhookCommand.class,
            MirrorCommand.class,
            GcCommand.class,
            FsckCommand.class,
            PinCommand.class);

    private Main() {}

    public static void main(String[] arguments) {
        if (arguments.length > 0 && arguments[0].equals("build")) {
            WarmUp.inTheBackground();
        }
        System.exit(run(
                new Terminal(
                        System.getenv(),
                        Path.of("").toAbsolutePath(),
                        System.in,
                        System.out,
                        System.err,
                        errorsGoToATerminal() && System.getenv("CI") == null && !"dumb".equals(System.getenv("TERM"))),
                arguments));
    }

    /** {@code System.console()} tells of standard input and output instead, and on some JDKs of nothing. */
    private static boolean errorsGoToATerminal() {
        try {
            return Files.readSymbolicLink(Path.of("/proc/self/fd/2")).toString().matches("/dev/(pts/|tty).*");
        } catch (IOException e) {
            return false;
        }
    }

    /** Runs one command line and returns its exit code. */
    public static int run(Terminal terminal, String... arguments) {
        try {
            return dispatch(terminal, arguments);
        } catch (Failure e) {
            return report(terminal, arguments, e);
        } catch (CommandLine.ParameterException e) {
            return report(terminal, arguments, explain(e));
        } catch (JobFailed e) {
            Failure failure =
                    Failure.failed(e.diagnosis().summary() + " " + e.diagnosis().advice());
            return report(terminal, arguments, failure.with("diagnosis", e.diagnosis()));
        } catch (UncheckedIOException e) {
            return report(terminal, arguments, explain(requireNonNull(e.getCause())));
        } catch (IOException e) {
            return report(terminal, arguments, explain(e));
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            return report(terminal, arguments, Failure.failed("Interrupted."));
        } catch (RuntimeException e) {
            if (terminal.setting("GFXKILN_DEBUG").isPresent()) {
                e.printStackTrace(terminal.err());
            }
            String fault = "A fault in gfxkiln itself: " + e + ". GFXKILN_DEBUG=1 prints where.";
            return report(terminal, arguments, Failure.failed(fault));
        }
    }

    private static int dispatch(Terminal terminal, String[] arguments) throws IOException, InterruptedException {
        // By the class's name, since reading every command's annotations slows the start.
        List<Class<?>> named = COMMANDS.stream()
                .filter(command ->
                        arguments.length > 0 && command.getSimpleName().equalsIgnoreCase(arguments[0] + "Command"))
                .toList();
        CommandLine line = new CommandLine(new Root());
        (named.isEmpty() ? COMMANDS : named).forEach(line::addSubcommand);
        line.setExpandAtFiles(false)
                .setCaseInsensitiveEnumValuesAllowed(true)
                .setUsageHelpWidth(100)
                .registerConverter(
                        Path.class, path -> terminal.directory().resolve(path).normalize())
                .setOut(new PrintWriter(terminal.out(), true, UTF_8));
        CommandLine.ParseResult parsed = line.parseArgs(arguments);
        if (CommandLine.printHelpIfRequested(parsed)) {
            return 0;
        }
        List<CommandLine> path = parsed.asCommandLineList();
        CommandLine last = path.get(path.size() - 1);
        if (last.getCommand() instanceof Subcommand command) {
            command.json |= List.of(arguments).contains("--json");
            return command.run(terminal);
        }
        throw Failure.badInput("Name a command.\n" + last.getUsageMessage());
    }

    private static Failure explain(CommandLine.ParameterException e) {
        CommandLine.Model.CommandSpec command = e.getCommandLine().getCommandSpec();
        String hint = "";
        if (e instanceof CommandLine.UnmatchedArgumentException unmatched
                && !unmatched.getUnmatched().isEmpty()) {
            String typed = unmatched.getUnmatched().get(0).replaceFirst("=.*", "");
            hint = Nearest.hint(
                    typed,
                    typed.startsWith("-")
                            ? command.optionsMap().keySet()
                            : command.subcommands().keySet());
        }
        return Failure.badInput(e.getMessage() + "." + hint + " See `" + command.qualifiedName() + " --help`.");
    }

    private static Failure explain(IOException e) {
        String cause = e instanceof NoSuchFileException
                ? " does not exist"
                : e instanceof AccessDeniedException
                        ? ": permission denied"
                        : e instanceof java.nio.file.FileAlreadyExistsException ? " is in the way" : "";
        return Failure.badInput(e.getMessage() + cause + ".");
    }

    private static int report(Terminal terminal, String[] arguments, Failure failure) {
        terminal.err().println("gfxkiln: " + failure.message());
        if (List.of(arguments).contains("--json")) {
            Map<String, Object> problem = Problem.of(failure);
            problem.put("error", failure.message());
            terminal.out().println(Json.pretty(problem));
        }
        return failure.kind().exitCode();
    }

    @Command(
            name = "gfxkiln",
            mixinStandardHelpOptions = true,
            version = "gfxkiln " + VERSION,
            description = "Compiles IREE models for each GPU chip, proves them on that chip, and serves them by chip.",
            footer = {
                "%nExamples:",
                "  gfxkiln build examples/attention --chip gfx1100,gfx942,cpu --accept inspected",
                "  gfxkiln fetch attention --chip cpu -o attention",
                "%nGFXKILN_URL and GFXKILN_TOKEN name a service. With neither, a local one starts under GFXKILN_HOME."
            })
    private static final class Root {}
}
