package dev.gfxkiln.compile;

import static java.util.Objects.requireNonNullElse;

import dev.gfxkiln.api.work.Job;
import dev.gfxkiln.api.work.ReduceJob;
import dev.gfxkiln.blob.Blob;
import dev.gfxkiln.diagnosis.Diagnosis;
import dev.gfxkiln.document.Texts;
import dev.gfxkiln.files.Folders;
import dev.gfxkiln.files.TemporaryFolder;
import dev.gfxkiln.mlir.LoneOperation;
import dev.gfxkiln.mlir.ModelText;
import dev.gfxkiln.sandbox.JobContext;
import dev.gfxkiln.sandbox.Sandbox;
import dev.gfxkiln.sandbox.ToolCall;
import dev.gfxkiln.toolchain.Toolchain;
import dev.gfxkiln.toolchain.ToolchainCache;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Looks for the smallest part of a model that fails to compile as the whole does. No part has the model's weights. */
public final class Reducer {
    private static final String DISPATCHES = "dispatches";
    private static final String OPERATION = "operation.mlir";
    private static final String WEIGHTLESS = "weightless.mlir";
    private static final Pattern PLACE = Pattern.compile(Pattern.quote(Compiler.INPUT) + ":(\\d{1,9}):\\d+");
    private static final Pattern DISPATCH = Pattern.compile("dispatch_\\d+");

    private final ToolchainCache toolchains;
    private final Sandbox sandbox;

    public Reducer(ToolchainCache toolchains, Sandbox sandbox) {
        this.toolchains = toolchains;
        this.sandbox = sandbox;
    }

    /** @param flags what it needs beside the target's own */
    private record Part(String file, List<String> flags, String subject) {}

    public ReduceJob.Reduced run(ReduceJob job, JobContext context) throws IOException, InterruptedException {
        Job.Compile whole = job.failing();
        Toolchain toolchain = toolchains.get(whole.toolchain(), context.blobs());
        try (TemporaryFolder temporary = TemporaryFolder.in(context.folder(), "reduce")) {
            Path work = temporary.path();
            PartialCompiles compiles = new PartialCompiles(toolchains, sandbox, whole, context, work);
            Optional<Diagnosis> failure =
                    compiles.failure(Compiler.INPUT, List.of("--iree-hal-dump-executable-sources-to=" + DISPATCHES));
            if (failure.isEmpty()) {
                return new ReduceJob.Reduced(null, "it compiled when it was tried again");
            }
            List<Part> parts = dispatches(work, failure.get());
            operation(work, failure.get()).ifPresent(parts::add);
            weightless(work, toolchain, context).ifPresent(parts::add);
            for (Part part : parts) {
                Optional<Diagnosis> own = compiles.failure(part.file(), part.flags());
                if (own.isPresent() && areAlike(failure.get(), own.get())) {
                    context.say("It fails in the same way with only " + part.subject() + ".");
                    Blob source =
                            context.outputs().put(work.resolve(part.file())).named(Compiler.INPUT);
                    List<String> flags = Stream.concat(whole.flags().stream(), part.flags().stream())
                            .toList();
                    return new ReduceJob.Reduced(
                            new Job.Compile(whole.toolchain(), whole.chip(), source, flags, whole.attachments()),
                            part.subject());
                }
            }
            return new ReduceJob.Reduced(null, "no part of it fails in the same way");
        }
    }

    /** The one that the failure names comes first, and then the smallest. */
    private static List<Part> dispatches(Path work, Diagnosis failure) {
        Set<String> named = DISPATCH.matcher(String.join("\n", failure.excerpt()))
                .results()
                .map(MatchResult::group)
                .collect(Collectors.toSet());
        return Folders.matching(work, DISPATCHES + "/*.mlir")
                .filter(Folders::isPlainFile)
                .sorted(Comparator.comparing((Path file) ->
                                named.stream().noneMatch(name -> file.toString().endsWith(name + ".mlir")))
                        .thenComparing(file -> file.toFile().length())
                        .thenComparing(Comparator.naturalOrder()))
                .map(file -> new Part(
                        work.relativize(file).toString(),
                        List.of("--compile-mode=hal-executable"),
                        "the dispatch " + file.getFileName().toString().replaceAll("^module_|\\.mlir$", "")))
                .collect(Collectors.toCollection(ArrayList::new));
    }

    private static Optional<Part> operation(Path work, Diagnosis failure) throws IOException {
        Matcher place = PLACE.matcher(requireNonNullElse(failure.location(), ""));
        if (!place.find() || ModelText.isBytecode(work.resolve(Compiler.INPUT))) {
            return Optional.empty();
        }
        Optional<String> text = LoneOperation.cut(work.resolve(Compiler.INPUT), Integer.parseInt(place.group(1)));
        if (text.isEmpty()) {
            return Optional.empty();
        }
        Files.writeString(work.resolve(OPERATION), text.get());
        return Optional.of(
                new Part(OPERATION, List.of(), "the operation " + requireNonNullElse(failure.op(), "at fault")));
    }

    private Optional<Part> weightless(Path work, Toolchain toolchain, JobContext context)
            throws IOException, InterruptedException {
        Optional<Path> optimizer = toolchain.find("iree-opt");
        if (optimizer.isEmpty()) {
            return Optional.empty();
        }
        ToolCall call = new ToolCall(
                work,
                List.of(
                        optimizer.get().toString(),
                        Compiler.INPUT,
                        "--mlir-elide-elementsattrs-if-larger=64",
                        "--mlir-elide-resource-strings-if-larger=1024",
                        "-o",
                        WEIGHTLESS));
        return sandbox.run(call.reading(toolchain.root()).timeLimit(context.timeLimit()))
                        .succeeded()
                ? Optional.of(new Part(WEIGHTLESS, List.of(), "the model without its large constants"))
                : Optional.empty();
    }

    /** A signature has the model's operation, which a lone dispatch no longer names. The compiler's own words then tell. */
    private static boolean areAlike(Diagnosis whole, Diagnosis part) {
        return whole.cause().equals(part.cause())
                && (whole.signature().equals(part.signature()) || !Collections.disjoint(errors(whole), errors(part)));
    }

    private static List<String> errors(Diagnosis diagnosis) {
        return diagnosis.excerpt().stream()
                .filter(line -> line.contains("error: "))
                .map(line -> Texts.start(line.substring(line.indexOf("error: ")), 120))
                .toList();
    }
}
