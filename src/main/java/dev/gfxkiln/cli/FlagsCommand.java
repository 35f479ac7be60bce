package dev.gfxkiln.cli;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.annotation.JsonUnwrapped;
import dev.gfxkiln.api.ApiClient;
import dev.gfxkiln.api.profile.FlagsAnswer;
import dev.gfxkiln.api.profile.FlagsRequest;
import dev.gfxkiln.blob.Blob;
import dev.gfxkiln.chip.HostCpu;
import dev.gfxkiln.document.Texts;
import dev.gfxkiln.failure.Failure;
import dev.gfxkiln.profile.Argument;
import dev.gfxkiln.profile.Flag;
import dev.gfxkiln.profile.SpecFlag;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        name = "flags",
        description = "Show the toolchain and flags that a build would use, and where each flag comes from.",
        footer = {
            "%nExamples:",
            "  gfxkiln flags --chip gfx1100 --profile diffusion --module unet",
            "  gfxkiln flags --chip gfx1100 --from old-command.txt",
            "  gfxkiln flags --chip gfx942 --profile llm --vs-toolchain 3.1.0"
        })
final class FlagsCommand extends Subcommand {
    @Option(
            names = "--chip",
            required = true,
            paramLabel = "CHIP",
            description = "Such as gfx1100, w7900, vulkan or cpu.")
    private String chip = "";

    @Option(
            names = "--module",
            paramLabel = "NAME",
            description = "The module, for profiles and flagfiles that go by its name.")
    private @Nullable String module;

    @Option(
            names = "--toolchain",
            paramLabel = "VERSION",
            description = "The IREE release; by default the one that a build would take.")
    private @Nullable String toolchain;

    @Mixin
    private RequestFlags requestFlags = new RequestFlags();

    @Option(names = "--vs-chip", paramLabel = "CHIP", description = "Compare with another chip.")
    private @Nullable String otherChip;

    @Option(names = "--vs-profile", paramLabel = "NAME|FILE", description = "Compare with another profile.")
    private @Nullable String otherProfile;

    @Option(names = "--vs-toolchain", paramLabel = "VERSION", description = "Compare with another toolchain.")
    private @Nullable String otherToolchain;

    /** The service's answer, with what only this machine knows. */
    record Report(
            String chip,
            String toolchain,
            String profile,
            List<Flag> flags,
            List<Blob> attachments,
            List<String> notes,
            List<String> warnings,
            String command,
            String service) {
        List<Flag> flagsNotIn(Report other) {
            Set<String> others = other.flags.stream().map(Flag::flag).collect(Collectors.toSet());
            return flags.stream().filter(flag -> !others.contains(flag.flag())).toList();
        }

        String title() {
            return chip + ", profile " + profile + ", IREE " + toolchain;
        }
    }

    record Comparison(@JsonUnwrapped Report report, Report other, List<Flag> removed, List<Flag> added) {}

    @Override
    int run(Terminal terminal) throws IOException {
        if (chip.contains(",")) {
            throw Failure.badInput("--chip takes one chip here. To compare two, add --vs-chip.");
        }
        HostCpu.parse(chip);
        HostCpu.parse(Objects.requireNonNullElse(otherChip, chip));
        RequestFlags.Gathered gathered = gather(requestFlags.profile, terminal);
        ApiClient api = Services.connect(terminal);
        Report report = ask(api, HostCpu.spelledOut(chip), toolchain, gathered);
        if (otherChip == null && otherProfile == null && otherToolchain == null) {
            print(terminal, report, out -> show(report, out));
            return 0;
        }
        Report other = ask(
                api,
                HostCpu.spelledOut(Objects.requireNonNullElse(otherChip, chip)),
                otherToolchain == null ? toolchain : otherToolchain,
                otherProfile == null ? gathered : gather(otherProfile, terminal));
        Comparison comparison = new Comparison(report, other, report.flagsNotIn(other), other.flagsNotIn(report));
        print(terminal, comparison, out -> show(comparison, out));
        return 0;
    }

    private RequestFlags.Gathered gather(@Nullable String profile, Terminal terminal) throws IOException {
        return requestFlags.gather(
                profile, terminal.directory(), List.of(Objects.requireNonNullElse(module, "")), terminal);
    }

    private Report ask(ApiClient api, String forChip, @Nullable String withToolchain, RequestFlags.Gathered gathered) {
        Map<Blob, Path> files = gathered.attachments().files();
        files.forEach((blob, file) -> api.upload(file, blob));
        FlagsAnswer answer = api.post(
                "/flags",
                new FlagsRequest(
                        forChip,
                        module,
                        withToolchain,
                        gathered.profile(),
                        gathered.profileYaml(),
                        gathered.moduleFlags().getOrDefault(Objects.requireNonNullElse(module, ""), List.of()),
                        gathered.flags(),
                        gathered.attachments().blobs()),
                FlagsAnswer.class);
        List<String> notes = new ArrayList<>(gathered.notes());
        notes.addAll(answer.notes());
        List<String> words = new ArrayList<>(List.of("iree-compile", "model.mlir"));
        answer.flags().forEach(flag -> words.add(withLocalPath(flag.flag(), answer.attachments(), files, api, notes)));
        Collections.addAll(words, "-o", "model.vmfb");
        return new Report(
                answer.chip(),
                answer.toolchain(),
                answer.profile(),
                answer.flags(),
                answer.attachments(),
                notes,
                answer.warnings(),
                words.stream().map(Texts::shellWord).collect(joining(" ")),
                api.url());
    }

    /** So that the command runs as it is pasted. */
    private static String withLocalPath(
            String flag, List<Blob> attachments, Map<Blob, Path> files, ApiClient api, List<String> notes) {
        SpecFlag spec = SpecFlag.of(Argument.parse(flag)).orElse(null);
        if (spec == null) {
            return flag;
        }
        String sha256 = spec.find(attachments).orElseThrow().sha256();
        for (Map.Entry<Blob, Path> file : files.entrySet()) {
            if (file.getKey().sha256().equals(sha256)) {
                return spec.naming(file.getValue().normalize().toString()).toString();
            }
        }
        notes.add("The command needs " + spec.path() + ", which is at " + api.url() + "/api/v1/blobs/" + sha256 + ".");
        return flag;
    }

    private static void show(Report report, PrintStream out) {
        out.println(report.title() + "\n");
        TextTable table = new TextTable("FROM", "FLAG");
        report.flags().forEach(flag -> table.row(flag.origin(), flag.flag()));
        table.print(out);
        showNotes(report, "", out);
        out.println("\n" + report.command());
    }

    private static void show(Comparison comparison, PrintStream out) {
        out.println(
                "- " + comparison.report().title() + "\n+ " + comparison.other().title() + "\n");
        TextTable table = new TextTable("", "FROM", "FLAG");
        comparison
                .report()
                .flags()
                .forEach(flag -> table.row(comparison.removed().contains(flag) ? "-" : "", flag.origin(), flag.flag()));
        comparison.added().forEach(flag -> table.row("+", flag.origin(), flag.flag()));
        table.print(out);
        if (comparison.removed().isEmpty() && comparison.added().isEmpty()) {
            out.println("\nBoth have the same flags.");
        }
        showNotes(comparison.report(), "- ", out);
        showNotes(comparison.other(), "+ ", out);
    }

    private static void showNotes(Report report, String side, PrintStream out) {
        if (!report.notes().isEmpty()) {
            out.println();
        }
        for (String note : report.notes()) {
            out.println(side
                    + (report.warnings().contains(note) ? "WARNING: " : "note: ")
                    + note.replaceAll("\\p{Cntrl}", " "));
        }
    }
}
