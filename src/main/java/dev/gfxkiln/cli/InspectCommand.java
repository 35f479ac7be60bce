package dev.gfxkiln.cli;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.gfxkiln.chip.Chip;
import dev.gfxkiln.chip.HostCpu;
import dev.gfxkiln.document.Json;
import dev.gfxkiln.failure.Failure;
import dev.gfxkiln.vmfb.Kernel;
import dev.gfxkiln.vmfb.Vmfb;
import java.io.PrintStream;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "inspect",
        description = "Shows what a vmfb is for and what is in it, from its bytes alone.",
        footer = {
            "%nWith --chip, the exit code is 3 when that chip cannot run it.",
            "%nExamples:",
            "  gfxkiln inspect unet.vmfb",
            "  gfxkiln inspect unet.vmfb --chip gfx90a:xnack- --json"
        })
final class InspectCommand extends Subcommand {
    private static final int ROWS_UNLESS_ALL = 20;

    @Parameters(paramLabel = "FILE", description = "The vmfb.")
    Path file = Path.of("");

    @Option(names = "--chip", paramLabel = "CHIP", description = "Say whether a device with this chip can run it.")
    private @Nullable String chip;

    @Option(names = "--all", description = "List every parameter and kernel, not only the first 20. JSON always does.")
    boolean all;

    @Override
    int run(Terminal terminal) {
        Optional<Chip> device = Optional.ofNullable(chip).map(HostCpu::parse);
        Vmfb vmfb = Vmfb.read(file);
        Optional<String> misfit = device.flatMap(vmfb::misfit);
        Object report = vmfb;
        if (json && device.isPresent()) {
            ObjectNode members = Json.MAPPER.valueToTree(vmfb);
            report = members.put("fits", misfit.isEmpty()).put("reason", misfit.orElse(null));
        }
        print(terminal, report, out -> {
            describe(vmfb, out);
            device.ifPresent(asked -> out.println("\n"
                    + misfit.map(why -> "It does not fit " + asked.id() + ": " + why)
                            .orElse("It fits " + asked.id())
                    + "."));
        });
        return misfit.isEmpty() ? 0 : Failure.Kind.NO_FIT.exitCode();
    }

    private void describe(Vmfb vmfb, PrintStream out) {
        Stream<String> code = vmfb.codeObjects().stream()
                .map(object -> object.target().id() + " (" + object.format()
                        + (object.version() == null ? "" : " " + object.version()) + ")")
                .distinct();
        String chips = Stream.concat(code, vmfb.unreadFormats().stream()).collect(joining(", "));
        new TextTable("Code for", chips.isEmpty() ? "no chip" : chips)
                .row("Module", vmfb.module())
                .row("Bytecode", vmfb.bytecodeVersion())
                .row(
                        "Needs",
                        vmfb.dependencies().stream()
                                .map(needed -> needed.name() + " >= " + needed.minimumVersion())
                                .collect(joining(", ")))
                .print(out);

        out.println();
        TextTable functions = new TextTable("FUNCTION", "SIGNATURE");
        for (Vmfb.Function function : vmfb.functions()) {
            functions.row(
                    function.name(),
                    "(" + String.join(", ", function.inputs()) + ") -> (" + String.join(", ", function.results())
                            + ")");
        }
        functions.print(out);

        list(
                out,
                vmfb.parameters(),
                new TextTable("SCOPE", "PARAMETER", "BYTES"),
                (table, parameter) -> table.row(parameter.scope(), parameter.key(), parameter.bytes()));
        list(
                out,
                vmfb.kernels().stream()
                        .sorted(Comparator.comparing(Kernel::spills).reversed())
                        .toList(),
                new TextTable("KERNEL", "VGPRS", "AGPRS", "SGPRS", "SPILLS", "LDS", "SCRATCH", "WAVE"),
                (table, kernel) -> table.row(
                        kernel.name(),
                        kernel.vgprs(),
                        kernel.agprs(),
                        kernel.sgprs(),
                        kernel.vgprs() == null ? null : kernel.spills(),
                        kernel.ldsBytes(),
                        kernel.scratchBytes(),
                        kernel.waveSize()));
        vmfb.notes().forEach(note -> out.println("\nNote: " + note));
    }

    private <T> void list(PrintStream out, List<T> rows, TextTable table, BiConsumer<TextTable, T> add) {
        if (rows.isEmpty()) {
            return;
        }
        int shown = all ? rows.size() : Math.min(rows.size(), ROWS_UNLESS_ALL);
        rows.subList(0, shown).forEach(row -> add.accept(table, row));
        out.println();
        table.print(out);
        if (shown < rows.size()) {
            out.println("and " + (rows.size() - shown) + " more; --all lists them");
        }
    }
}
