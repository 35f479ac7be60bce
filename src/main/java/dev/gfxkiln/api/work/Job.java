package dev.gfxkiln.api.work;

import com.fasterxml.jackson.annotation.JsonSubTypes;
import com.fasterxml.jackson.annotation.JsonTypeInfo;
import dev.gfxkiln.api.build.CompilePlan;
import dev.gfxkiln.api.build.OnnxOptions;
import dev.gfxkiln.api.check.CheckPlan;
import dev.gfxkiln.api.check.MatrixAxis;
import dev.gfxkiln.api.check.PlannedCheck;
import dev.gfxkiln.api.toolchain.ToolchainRef;
import dev.gfxkiln.blob.Blob;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/**
 * What a task asks a worker to do: one process, whose result is cached by key. The queue knows a job only through
 * these methods. A new kind is a record that is listed here, with a {@link JobResult} and a runner on the worker.
 */
@JsonTypeInfo(use = JsonTypeInfo.Id.NAME, property = "kind")
@JsonSubTypes({
    @JsonSubTypes.Type(value = ExportJob.class, name = "export"),
    @JsonSubTypes.Type(value = ReduceJob.class, name = "reduce"),
    @JsonSubTypes.Type(value = CutJob.class, name = "cut"),
    @JsonSubTypes.Type(value = KernelsJob.class, name = "kernels"),
    @JsonSubTypes.Type(value = SpecJob.class, name = "spec"),
    @JsonSubTypes.Type(value = TimeJob.class, name = "time"),
    @JsonSubTypes.Type(value = Job.Import.class, name = "import"),
    @JsonSubTypes.Type(value = Job.Compile.class, name = "compile"),
    @JsonSubTypes.Type(value = Job.Probe.class, name = "probe"),
    @JsonSubTypes.Type(value = Job.Reference.class, name = "reference"),
    @JsonSubTypes.Type(value = Job.OnnxReference.class, name = "onnx-reference"),
    @JsonSubTypes.Type(value = Job.Validate.class, name = "validate")
})
public interface Job {
    /** What logs, metrics and the dashboard call it. */
    String phase();

    /** Equal for jobs that must share one task. It is stored, so a change to it empties every cache. */
    String key();

    Capability capability();

    Class<? extends JobResult> resultType();

    /** The files that are worth sending the job to a worker for, if it has them. Never the toolchain. */
    List<Blob> inputs();

    /** The least memory that it needs, as far as that is known beforehand. */
    default long memoryBytes() {
        return 0;
    }

    /** Jobs of one family need about the same memory and time, and can share work. Empty for none. */
    default String family() {
        return "";
    }

    /** Turns an ONNX model into MLIR, with its weights split out. */
    record Import(ToolchainRef toolchain, Blob source, OnnxOptions options) implements Job {
        @Override
        public String phase() {
            return "import";
        }

        @Override
        public String key() {
            return CacheKey.of("import", toolchain.digest(), source, options, options.externalNames());
        }

        @Override
        public Capability capability() {
            return Capability.IMPORT;
        }

        @Override
        public Class<JobResult.Imported> resultType() {
            return JobResult.Imported.class;
        }

        @Override
        public List<Blob> inputs() {
            return Blob.within(List.of(source, options));
        }
    }

    /** @param flags all that {@code iree-compile} gets but its input and output */
    record Compile(ToolchainRef toolchain, String chip, Blob source, List<String> flags, List<Blob> attachments)
            implements Job {
        /** What was resolved for a target, on this MLIR. */
        public static Compile of(CompilePlan plan, Blob mlir) {
            return new Compile(plan.toolchain(), plan.chip(), mlir, plan.arguments(), plan.attachments());
        }

        /** With only the attachments that those flags name, as a request for them would have. */
        public Compile withFlags(List<String> others) {
            List<Blob> named = attachments.stream()
                    .filter(file -> others.stream().anyMatch(flag -> flag.contains("=" + file.name())))
                    .toList();
            return new Compile(toolchain, chip, source, others, named);
        }

        @Override
        public String phase() {
            return "compile";
        }

        @Override
        public String key() {
            List<String> byContent = new ArrayList<>(flags);
            for (Blob attachment : attachments) {
                byContent.replaceAll(flag -> flag.replace("=" + attachment.name(), "=" + attachment.sha256()));
            }
            return CacheKey.of("compile", toolchain.digest(), chip, source.sha256(), byContent, attachments);
        }

        @Override
        public Capability capability() {
            return Capability.COMPILE;
        }

        @Override
        public Class<JobResult.Compiled> resultType() {
            return JobResult.Compiled.class;
        }

        @Override
        public List<Blob> inputs() {
            return List.of(source);
        }

        @Override
        public String family() {
            return source.sha256();
        }
    }

    /** Shows whether a compile gets through one of IREE's early phases, and keeps no output. */
    record Probe(Compile compile, String lastPhase) implements Job {
        @Override
        public String phase() {
            return "bisect";
        }

        @Override
        public String key() {
            return CacheKey.of("probe", compile.key(), lastPhase);
        }

        @Override
        public Capability capability() {
            return Capability.COMPILE;
        }

        @Override
        public Class<JobResult.Probed> resultType() {
            return JobResult.Probed.class;
        }

        @Override
        public List<Blob> inputs() {
            return compile.inputs();
        }
    }

    /** Runs IREE's CPU build for the checks that have no expect, and on seeded inputs for the functions that have no check. */
    record Reference(Compile compile, Map<String, List<Blob>> weights, CheckPlan plan) implements Job {
        @Override
        public String phase() {
            return "reference";
        }

        @Override
        public String key() {
            return CacheKey.of("reference", compile.key(), weights, plan);
        }

        @Override
        public Capability capability() {
            return Capability.COMPILE;
        }

        @Override
        public Class<JobResult.Referenced> resultType() {
            return JobResult.Referenced.class;
        }

        @Override
        public List<Blob> inputs() {
            return Blob.within(List.of(compile.source(), weights));
        }
    }

    /**
     * The same with onnxruntime on the user's own file, which also gives a second opinion on each expect.
     *
     * @param function the name that the graph has in a vmfb
     */
    record OnnxReference(Blob source, OnnxOptions options, String function, CheckPlan plan) implements Job {
        @Override
        public String phase() {
            return "reference";
        }

        /** No toolchain and no chip is part of it, so one run serves them all. */
        @Override
        public String key() {
            return CacheKey.of("onnx-reference", source, options, options.externalNames(), function, plan);
        }

        @Override
        public Capability capability() {
            return Capability.IMPORT;
        }

        @Override
        public Class<JobResult.Referenced> resultType() {
            return JobResult.Referenced.class;
        }

        @Override
        public List<Blob> inputs() {
            return Blob.within(List.of(source, options));
        }
    }

    /**
     * Loads a vmfb on a device and runs its checks.
     *
     * @param compile how the vmfb was made: its chip, its runtime, and the start of matrix cells that compile again
     * @param notes what the evidence must say, such as why there is no check
     */
    record Validate(
            Compile compile,
            Blob vmfb,
            Map<String, List<Blob>> weights,
            List<PlannedCheck> checks,
            List<String> skipFunctions,
            List<MatrixAxis> matrix,
            List<String> notes)
            implements Job {
        @Override
        public String phase() {
            return "validate";
        }

        /** The same checks on other bytes. */
        public Validate of(Compile otherCompile, Blob otherVmfb) {
            return new Validate(otherCompile, otherVmfb, weights, checks, skipFunctions, matrix, notes);
        }

        /** Builds with these bytes, weights and checks share one verdict. */
        @Override
        public String key() {
            List<Object> compared = checks.stream()
                    .<Object>map(planned -> planned.source() == null ? planned.check() : planned)
                    .toList();
            String runtime = compile.toolchain().digest();
            return CacheKey.of(
                    "validate", capability().name(), runtime, vmfb, weights, compared, skipFunctions, matrix, notes);
        }

        @Override
        public Capability capability() {
            return Capability.device(compile.chip());
        }

        @Override
        public Class<JobResult.Validated> resultType() {
            return JobResult.Validated.class;
        }

        @Override
        public List<Blob> inputs() {
            return Blob.within(List.of(vmfb, weights));
        }

        @Override
        public long memoryBytes() {
            return weights.values().stream()
                    .flatMap(List::stream)
                    .mapToLong(Blob::size)
                    .sum();
        }
    }
}
