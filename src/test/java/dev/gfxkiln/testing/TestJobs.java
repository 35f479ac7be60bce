package dev.gfxkiln.testing;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import dev.gfxkiln.api.work.Job;
import dev.gfxkiln.api.work.JobResult;
import dev.gfxkiln.blob.Blob;
import dev.gfxkiln.chip.ChipCatalog;
import dev.gfxkiln.compile.Compiler;
import dev.gfxkiln.diagnosis.Diagnosis;
import dev.gfxkiln.diagnosis.JobFailed;
import dev.gfxkiln.profile.TargetFlags;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Compile jobs for the real compiler. */
public final class TestJobs {
    public static final String SQUARE = """
        func.func @main(%a: tensor<4xf32>) -> tensor<4xf32> {
          %0 = arith.mulf %a, %a : tensor<4xf32>
          return %0 : tensor<4xf32>
        }
        """;

    private TestJobs() {}

    /** A Vulkan model whose kernel is the content of this file. */
    public static String embedding(Path object) {
        return """
            func.func @main(%%a: tensor<4xf32>) -> tensor<4xf32> {
              %%0 = hal.dispatch.extern "main"(%%a) : (tensor<4xf32>) -> tensor<4xf32>
                count(%%device: !hal.device) -> (index, index, index) {
                  %%one = arith.constant 1 : index
                  hal.return %%one, %%one, %%one : index, index, index
                }
                layout(#hal.pipeline.layout<bindings = [#hal.pipeline.binding<storage_buffer>,
                  #hal.pipeline.binding<storage_buffer>]>)
                objects({#hal.executable.target<"vulkan-spirv", "vulkan-spirv-fb"> ordinal(0) =
                  [#hal.executable.object<{path = "%s"}>]})
              return %%0 : tensor<4xf32>
            }
            """.formatted(object);
    }

    public static Job.Compile job(String version, String chip, Blob source, List<Blob> attachments, String... flags) {
        List<String> all =
                new ArrayList<>(TargetFlags.plain(ChipCatalog.standard().parse(chip), version));
        all.addAll(List.of(flags));
        return new Job.Compile(Iree.ref(version), chip, source, all, attachments);
    }

    public static Job.Compile job(String chip, String mlir, String... flags) {
        return job(Iree.DEFAULT, chip, Iree.blob("net.mlir", mlir), List.of(), flags);
    }

    public static JobResult.Compiled compile(Job.Compile job, Path folder) throws IOException, InterruptedException {
        return new Compiler(Iree.cache(), Iree.sandbox()).compile(job, Iree.context(folder));
    }

    public static Diagnosis failure(Job.Compile job, Path folder) {
        JobFailed failed = catchThrowableOfType(JobFailed.class, () -> compile(job, folder));
        assertThat(failed).as("the compile's failure").isNotNull();
        return failed.diagnosis();
    }

    /** IREE 3.14.0 cannot spread this reduction over a GPU's threads. Each factor gives another compile. */
    public static String unspreadable(long factor) {
        return """
            func.func @main(%%x: tensor<64x3025xf32>) -> tensor<16x3025xf32> {
              %%zero = arith.constant 0.0 : f32
              %%factor = arith.constant %d.0 : f32
              %%empty = tensor.empty() : tensor<16x3025xf32>
              %%start = linalg.fill ins(%%zero : f32) outs(%%empty : tensor<16x3025xf32>) -> tensor<16x3025xf32>
              %%sums = linalg.generic {
                  indexing_maps = [affine_map<(f, p, c) -> (c, p)>, affine_map<(f, p, c) -> (f, p)>],
                  iterator_types = ["parallel", "parallel", "reduction"]}
                  ins(%%x : tensor<64x3025xf32>) outs(%%start : tensor<16x3025xf32>) {
                ^bb0(%%in: f32, %%sum: f32):
                  %%scaled = arith.mulf %%in, %%factor : f32
                  %%more = arith.addf %%sum, %%scaled : f32
                  linalg.yield %%more : f32
              } -> tensor<16x3025xf32>
              return %%sums : tensor<16x3025xf32>
            }
            """.formatted(factor);
    }

    /** IREE 3.1.0 takes this weight for a constant, and fails to read it while it compiles. */
    public static final String TURBINE_WEIGHT = """
        util.global private @w = #flow.parameter.named<"model"::"w"> : tensor<32x64xf32>
        func.func @main(%x: tensor<32x64xf32>) -> tensor<32x64xf32> {
          %w = util.global.load @w : tensor<32x64xf32>
          %root = math.sqrt %w : tensor<32x64xf32>
          %y = arith.addf %x, %root : tensor<32x64xf32>
          return %y : tensor<32x64xf32>
        }
        """;

    /** IREE 3.1.0 has no lowering for the pool, whose padding is on one side. The constant stands for a weight. */
    public static final String LOPSIDED_POOL = """
        func.func @main(%x: !torch.vtensor<[1,2,6,6],f32>) -> !torch.vtensor<[1,2,1,1],f32> attributes {torch.onnx_meta.ir_version = 8 : si64, torch.onnx_meta.opset_version = 17 : si64} {
          %0 = torch.operator "onnx.Constant"() {torch.onnx.value = dense<31337.0> : tensor<1x2x6x6xf32>} : () -> !torch.vtensor<[1,2,6,6],f32>
          %1 = torch.operator "onnx.Add"(%x, %0) : (!torch.vtensor<[1,2,6,6],f32>, !torch.vtensor<[1,2,6,6],f32>) -> !torch.vtensor<[1,2,6,6],f32>
          %2 = torch.operator "onnx.AveragePool"(%1) {torch.onnx.kernel_shape = [7 : si64, 7 : si64], torch.onnx.pads = [0 : si64, 0 : si64, 1 : si64, 1 : si64], torch.onnx.strides = [1 : si64, 1 : si64]} : (!torch.vtensor<[1,2,6,6],f32>) -> !torch.vtensor<[1,2,1,1],f32>
          return %2 : !torch.vtensor<[1,2,1,1],f32>
        }
        """;

    /** A product of f16 matrices of {@code rows}x64 and 64x128, in f32. {@code rows} may be a question mark. */
    public static String matmul(String rows) {
        return """
            func.func @main(%a: tensor<ROWSx64xf16>, %b: tensor<64x128xf16>) -> tensor<ROWSx128xf32> {
              %first = arith.constant 0 : index
              %zero = arith.constant 0.0 : f32
              %rows = tensor.dim %a, %first : tensor<ROWSx64xf16>
              %empty = tensor.empty(SIZES) : tensor<ROWSx128xf32>
              %zeros = linalg.fill ins(%zero : f32) outs(%empty : tensor<ROWSx128xf32>) -> tensor<ROWSx128xf32>
              %product = linalg.matmul ins(%a, %b : tensor<ROWSx64xf16>, tensor<64x128xf16>) outs(%zeros : tensor<ROWSx128xf32>) -> tensor<ROWSx128xf32>
              return %product : tensor<ROWSx128xf32>
            }
            """.replace("ROWS", rows).replace("SIZES", rows.equals("?") ? "%rows" : "");
    }
}
