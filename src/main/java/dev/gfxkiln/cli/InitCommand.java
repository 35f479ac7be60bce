package dev.gfxkiln.cli;

import static java.util.Objects.requireNonNull;

import dev.gfxkiln.api.Names;
import dev.gfxkiln.chip.HostCpu;
import dev.gfxkiln.client.spec.SpecFile;
import dev.gfxkiln.client.spec.SymbolicLinks;
import dev.gfxkiln.failure.Failure;
import dev.gfxkiln.files.AtomicWrite;
import dev.gfxkiln.signature.ModelSignature;
import dev.gfxkiln.toolchain.ToolchainCache;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "init",
        description = "Write a first gfxkiln.yaml for a model.",
        footer = {
            "%nExamples:",
            "  gfxkiln init hf://openai/whisper-tiny --chip gfx1100,cpu",
            "  gfxkiln init unet.mlir --chip gfx1100,gfx942",
            "  gfxkiln init model.onnx --name minilm --dimension batch_size=1 --dimension sequence_length=128"
        })
final class InitCommand extends Subcommand {
    @Parameters(
            paramLabel = "MODEL",
            description = "hf://owner/repo, a model's folder, or a .pt2, .onnx, .mlir or .mlirbc file.")
    String typed = "";

    @Option(
            names = {"-o", "--output"},
            paramLabel = "FILE",
            description = "Where to write it. The default is gfxkiln.yaml beside the model.")
    private @Nullable Path output;

    @Option(names = "--name", paramLabel = "NAME", description = "The model's name. The default is its file's.")
    private @Nullable String name;

    @Option(
            names = "--chip",
            split = ",",
            paramLabel = "CHIP",
            description = "The chips to build for; cpu and cpu:host unless named.")
    List<String> chips = new ArrayList<>();

    @Mixin
    private ModelOptions options = new ModelOptions();

    @Option(names = "--force", description = "Replace a spec that is already there.")
    boolean force;

    @Override
    int run(Terminal terminal) throws IOException, InterruptedException {
        chips.forEach(HostCpu::parse);
        List<String> listed = chips.isEmpty()
                ? List.of("cpu", HostCpu.NAME)
                : chips.stream()
                        .map(chip -> chip.strip().toLowerCase(Locale.ROOT))
                        .toList();
        Path model = terminal.directory().resolve(typed).normalize();
        Optional<SpecFile> pytorch = SpecFile.ofPytorch(typed, terminal.directory());
        Path named =
                output != null ? output : pytorch.map(SpecFile::folder).orElse(model.resolveSibling("gfxkiln.yaml"));
        Path spec = Files.isDirectory(named) ? named.resolve("gfxkiln.yaml") : named;
        if (Files.exists(spec, LinkOption.NOFOLLOW_LINKS) && !force) {
            throw Failure.conflict(
                    spec + " is already there. Pass --force to replace it, or -o to write another file.");
        }
        Path folder = requireNonNull(spec.getParent());
        Draft draft = pytorch.isPresent()
                ? ofPytorch(pytorch.get(), model, folder, listed)
                : ofGraph(model, folder, listed, terminal);
        // This replaces a link in the spec's place, and does not write to where it leads.
        AtomicWrite.text(spec, draft.text());
        print(terminal, Map.of("spec", spec.toString(), "name", draft.name(), "functions", draft.functions()), out -> {
            out.println(draft.text());
            out.println("Wrote " + spec + ". Read it through, then pass it to `gfxkiln build`.");
        });
        return 0;
    }

    private record Draft(String name, String text, List<ModelSignature.Entry> functions) {}

    /** Its functions are known only once it is exported. */
    private Draft ofPytorch(SpecFile file, Path model, Path folder, List<String> listed) throws IOException {
        String reference = Files.exists(model) ? SymbolicLinks.write(folder, model) : typed;
        String modelName = modelName(file);
        return new Draft(
                modelName,
                SpecDraft.ofPytorch(
                        modelName,
                        listed,
                        reference.isEmpty() ? "." : reference,
                        options.over(file).orElseThrow()),
                List.of());
    }

    private Draft ofGraph(Path model, Path folder, List<String> listed, Terminal terminal)
            throws IOException, InterruptedException {
        if (options.task != null || options.dtype() != null) {
            throw Failure.badInput("--task and --dtype are for a PyTorch model, and " + typed + " is not one.");
        }
        ModelSignature signature =
                ModelSignature.read(model, ToolchainCache.of(terminal.environment(), terminal.home()));
        String modelName = modelName(SpecFile.read(model.toString(), folder));
        List<String> weights = new ArrayList<>();
        for (Path file : weightsBeside(model, signature)) {
            // Nobody named this file, so it must not be a link to something else on the machine.
            SymbolicLinks.resolve(requireNonNull(file.getParent()), String.valueOf(file.getFileName()));
            weights.add(SymbolicLinks.write(folder, file));
        }
        String text = new SpecDraft(signature, options.dimensions)
                .write(modelName, listed, SymbolicLinks.write(folder, model), weights);
        return new Draft(modelName, text, signature.functions());
    }

    private String modelName(SpecFile file) {
        return name == null ? file.spec().name() : Names.require("--name", name);
    }

    /** Only files named after the model, and only for a model with one scope: anything more would be a guess. */
    private static List<Path> weightsBeside(Path model, ModelSignature signature) {
        String stem = String.valueOf(model.getFileName()).replaceFirst("\\.[^.]*$", "");
        return Stream.of(".irpa", ".safetensors", ".gguf")
                .map(extension -> model.resolveSibling(stem + extension))
                .filter(file -> signature.scopes().size() == 1 && Files.isRegularFile(file))
                .limit(1)
                .toList();
    }
}
