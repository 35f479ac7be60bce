package dev.gfxkiln.client.spec;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.primitives.Bytes;
import com.google.protobuf.CodedOutputStream;
import dev.gfxkiln.api.Check;
import dev.gfxkiln.api.MatrixAxis;
import dev.gfxkiln.api.ModuleRequest;
import dev.gfxkiln.api.TensorValue;
import dev.gfxkiln.blob.Blob;
import dev.gfxkiln.blob.Sha256;
import dev.gfxkiln.client.BlobCache;
import dev.gfxkiln.client.Connection;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ModulesTest {
    @TempDir
    Path folder;

    @Test
    void readsEveryKeyOfASpecAsWindowsSavesIt() throws Exception {
        write("my model/model.mlir", "module {}");
        write("my model/spec.mlir", "module attributes {} {}");
        write("my model/a/weights.irpa", "IRPA one");
        write("my model/b/weights.irpa", "IRPA two");
        write("my model/shard.bin", "GGUF three");
        write("my model/x.bin", "12345678");
        write("my model/tokenizer/vocab.txt", "words");
        write("my model/tokenizer/.DS_Store", "litter");
        write("my model/gfxkiln.yaml", ("\uFEFF" + """
            name: demo
            version: 2.10
            files: tokenizer
            modules:
              - name: first
                source: .\\model.mlir
                weights: {model: a/weights.irpa}
                matrix: [Driver, memory]
                overrides:
                  - {when: {matrix: wmma}, tuningSpec: spec.mlir, remove: --iree-opt-level}
                checks:
                  - {function: main, inputs: ["4xbf16=@x.bin", "1x16xi64=1"], atol: 1.0e-4, allowNonFinite: true}
              - name: second
                source: model.mlir
                weights: {model: [b/weights.irpa, shard.bin]}
            """).replace("\n", "\r\n"));

        Modules.Content content = read("my model");

        assertThat(SpecFile.read("my model", folder).spec().version()).isEqualTo("2.10");
        assertThat(content.files()).extracting(Blob::name).containsExactly("tokenizer/vocab.txt");
        ModuleRequest first = content.modules().get(0);
        assertThat(first.source()).isEqualTo(new Blob("model.mlir", Sha256.of("module {}"), 9));
        assertThat(first.matrix()).containsExactly(MatrixAxis.DRIVER, MatrixAxis.MEMORY);
        assertThat(first.overrides().get(0).when().matrix()).containsExactly("wmma");
        assertThat(first.overrides().get(0).tuningSpec().name()).isEqualTo("spec.mlir");
        assertThat(first.overrides().get(0).remove()).containsExactly("--iree-opt-level");
        List<TensorValue> inputs = List.of(
                new TensorValue(null, new Blob("x.bin", Sha256.of("12345678"), 8), "4xbf16"),
                new TensorValue("1x16xi64=1", null, null));
        assertThat(first.checks()).containsExactly(new Check("main", inputs, List.of(), 1e-4, null, null, true));
        assertThat(first.weights().get("model")).extracting(Blob::name).containsExactly("weights.irpa");
        assertThat(content.modules().get(1).weights().get("model"))
                .extracting(Blob::name)
                .containsExactly("second/weights.irpa", "shard.bin.gguf");
    }

    @Test
    void aModelFileNeedsNoSpec() throws Exception {
        write("My Model (2).MLIR", "module {}");

        assertThat(SpecFile.read("My Model (2).MLIR", folder).spec().name()).isEqualTo("my-model-2");
        assertThat(read("My Model (2).MLIR").modules())
                .extracting(ModuleRequest::name)
                .containsExactly("my-model-2");
    }

    @Test
    void findsExternalDataInInitializersAndInSubgraphs() throws Exception {
        write("data/top.bin", "top");
        write("inner.bin", "inner");
        byte[] branch = field(1, field(5, field(6, field(5, external("./inner.bin")))));
        Files.write(folder.resolve("model.onnx"), field(7, field(5, external("data/top.bin")), branch));

        assertThat(read("model.onnx").modules().get(0).onnx().externalData())
                .extracting(Blob::name)
                .containsExactlyInAnyOrder("data/top.bin", "inner.bin");
    }

    @Test
    void aModelCannotHaveAFileOutsideItsFolderUploaded() throws Exception {
        Path outside = write("outside.txt", "private");
        for (String location : List.of("../outside.txt", "..\\outside.txt", outside.toString())) {
            Files.write(write("in/model.onnx", ""), field(7, field(5, external(location))));

            assertThatThrownBy(() -> read("in/model.onnx")).hasMessageContaining("cannot name a file");
        }
    }

    @Test
    void anOnnxFileCutAnywhereIsRefused() throws Exception {
        byte[] whole = field(7, field(5, field(9, new byte[300])));
        for (int length = 1; length < whole.length; length += 7) {
            Files.write(folder.resolve("model.onnx"), Arrays.copyOf(whole, length));

            assertThatThrownBy(() -> read("model.onnx")).hasMessageContaining("model.onnx is cut off");
        }
    }

    private Modules.Content read(String path) throws Exception {
        SpecFile file = SpecFile.read(path, folder);
        BlobCache cache = new BlobCache(folder.resolve("home"), line -> {});
        Connection none = new Connection(
                Optional.empty(),
                () -> {
                    throw new AssertionError("No service is needed");
                },
                Optional::empty,
                line -> {});
        return Modules.read(
                file,
                new Sources(
                        file.folder(), cache.digests(), new Hub(name -> Optional.empty(), folder, cache, line -> {})),
                none);
    }

    private Path write(String name, String text) throws IOException {
        Files.createDirectories(folder.resolve(name).getParent());
        return Files.writeString(folder.resolve(name), text);
    }

    private static byte[] external(String location) throws IOException {
        return field(13, field(1, "location".getBytes(UTF_8)), field(2, location.getBytes(UTF_8)));
    }

    private static byte[] field(int number, byte[]... parts) throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        CodedOutputStream out = CodedOutputStream.newInstance(bytes);
        out.writeByteArray(number, Bytes.concat(parts));
        out.flush();
        return bytes.toByteArray();
    }
}
