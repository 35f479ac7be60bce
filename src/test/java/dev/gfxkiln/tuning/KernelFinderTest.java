package dev.gfxkiln.tuning;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Iterables;
import dev.gfxkiln.api.check.TensorValue;
import dev.gfxkiln.api.work.Job;
import dev.gfxkiln.api.work.JobResult;
import dev.gfxkiln.api.work.KernelsJob;
import dev.gfxkiln.blob.BlobSink;
import dev.gfxkiln.chip.ChipCatalog;
import dev.gfxkiln.compile.Compiler;
import dev.gfxkiln.files.Folders;
import dev.gfxkiln.sandbox.JobContext;
import dev.gfxkiln.testing.Iree;
import dev.gfxkiln.testing.TestJobs;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class KernelFinderTest {
    private static final String CONVOLUTION = """
        func.func @main(%picture: tensor<1x16x18x18xf32>, %filter: tensor<32x16x3x3xf32>) -> tensor<1x32x16x16xf32> {
          %zeros = arith.constant dense<0.0> : tensor<1x32x16x16xf32>
          %result = linalg.conv_2d_nchw_fchw ins(%picture, %filter : tensor<1x16x18x18xf32>, tensor<32x16x3x3xf32>)
              outs(%zeros : tensor<1x32x16x16xf32>) -> tensor<1x32x16x16xf32>
          return %result : tensor<1x32x16x16xf32>
        }
        """;

    @TempDir
    Path folder;

    @ParameterizedTest
    @CsvSource({"gfx1100, v_wmma", "gfx1201, v_wmma", "gfx942, v_mfma"})
    void candidatesApplyToTheModelAndUseTheMatrixUnit(String chip, String instruction) throws Exception {
        String model = TestJobs.matmul("128");
        List<KernelsJob.Candidate> candidates =
                only(chip, model, "128x64xf16=1", "64x128xf16=1").candidates();

        assertThat(List.of(candidates.get(0), candidates.get(5), candidates.get(candidates.size() - 1)))
                .map(candidate -> assembly(chip, model, candidate))
                .doesNotHaveDuplicates()
                .map(assembly -> assembly.contains(instruction))
                .containsExactly(true, true, false);
    }

    @Test
    void aDynamicKernelIsTimedAtTheSizeOfTheCall() throws Exception {
        String model = TestJobs.matmul("?");

        KernelsJob.Kernel kernel = only("sm_80", model, "24x64xf16=1", "64x128xf16=1");

        assertThat(kernel.shapes()).containsExactly("24x64xf16", "64x128xf16");
        assertThat(kernel.calls()).isEqualTo(1);
        assertThat(kernel.key())
                .isNotEqualTo(
                        only("sm_80", model, "48x64xf16=1", "64x128xf16=1").key());
        assertThat(List.of(model, Files.readString(Iree.file(kernel.model()))))
                .map(source -> assembly("sm_80", source, kernel.candidates().get(0)))
                .allMatch(ptx -> ptx.contains("mma.sync"));
    }

    @Test
    void aKernelAloneKeepsItsAxesOfSizeOne() throws Exception {
        String model = """
            func.func @main(%a: tensor<1x1500x64xf32>, %b: tensor<1x64x64xf32>) -> tensor<1x1500x64xf32> {
              %zeros = arith.constant dense<0.0> : tensor<1x1500x64xf32>
              %product = linalg.batch_matmul ins(%a, %b : tensor<1x1500x64xf32>, tensor<1x64x64xf32>) outs(%zeros : tensor<1x1500x64xf32>) -> tensor<1x1500x64xf32>
              return %product : tensor<1x1500x64xf32>
            }
            """;

        KernelsJob.Kernel kernel = only("sm_80", model, "1x1500x64xf32=1", "1x64x64xf32=1");

        assertThat(kernel.shapes()).containsExactly("1x1500x64xf32", "1x64x64xf32");
        assertThat(assembly(
                        "sm_80",
                        Files.readString(Iree.file(kernel.model())),
                        kernel.candidates().get(0)))
                .contains(".shared");
        assertThat(kernel.candidates())
                .noneMatch(candidate -> candidate.description().contains("2000 threads"));
    }

    @Test
    void aConvolutionGetsTiles() throws Exception {
        KernelsJob.Kernel kernel = only("gfx1100", CONVOLUTION, "1x16x18x18xf32=1", "32x16x3x3xf32=1");

        assertThat(assembly(
                        "gfx1100",
                        Files.readString(Iree.file(kernel.model())),
                        kernel.candidates().get(1)))
                .contains("conv_32x16x16x16x3x3");
        assertThat(assembly("gfx1100", CONVOLUTION, kernel.candidates().get(0)))
                .isNotEqualTo(
                        assembly("gfx1100", CONVOLUTION, kernel.candidates().get(1)));
    }

    private KernelsJob.Kernel only(String chip, String model, String... inputs) throws Exception {
        KernelsJob job = new KernelsJob(
                TestJobs.job(chip, model),
                "main",
                Stream.of(inputs).map(text -> new TensorValue(text, null, null)).toList());
        return Iterables.getOnlyElement(new KernelFinder(Iree.cache(), Iree.sandbox())
                .run(job, Iree.context(folder))
                .kernels());
    }

    /** Of the model with the candidate's spec, which must match once. */
    private String assembly(String chip, String model, KernelsJob.Candidate candidate) throws Exception {
        Job.Compile job = TestJobs.job(
                Iree.DEFAULT,
                chip,
                Iree.blob("m.mlir", model),
                List.of(candidate.spec()),
                TuningSpec.flag(ChipCatalog.standard().parse(chip), TuningSpec.FILE),
                "--iree-hal-dump-executable-files-to=.");
        JobContext context = Iree.context(folder);
        StringBuilder assembly = new StringBuilder();
        BlobSink sink = vmfb -> {
            for (Path file : Folders.files(vmfb.getParent())) {
                if (file.toString().matches(".*\\.(rocmasm|ptx)")) {
                    assembly.append(Files.readString(file));
                }
            }
            return Iree.blob(vmfb);
        };
        JobResult.Compiled compiled = new Compiler(Iree.cache(), Iree.sandbox())
                .compile(
                        job,
                        new JobContext(context.folder(), context.blobs(), sink, context.log(), context.timeLimit(), 2));
        assertThat(compiled.specMatches()).isEqualTo(Map.of(TuningSpec.FILE, 1));
        return assembly.toString();
    }
}
