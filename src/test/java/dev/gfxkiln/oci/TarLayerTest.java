package dev.gfxkiln.oci;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.gfxkiln.blob.Blob;
import dev.gfxkiln.blob.Sha256;
import dev.gfxkiln.testing.Cli;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class TarLayerTest {
    @TempDir
    Path folder;

    @Test
    void tarUnpacksLongAndForeignNamesAndEachFileIsAtItsOffset() throws IOException {
        Map<String, String> contents =
                Map.of("a", "", "dir/" + "long ".repeat(40) + "name", "x".repeat(512), "modèle.bin", "y".repeat(513));
        TarLayer layer = new TarLayer(contents.entrySet().stream()
                .map(file -> new Blob(
                        file.getKey(),
                        Sha256.of(file.getValue()),
                        file.getValue().length()))
                .toList());
        TarLayer.Opener opener =
                file -> new ByteArrayInputStream(contents.get(file.name()).getBytes(UTF_8));
        ByteArrayOutputStream tar = new ByteArrayOutputStream();

        layer.writeTo(tar, opener);

        assertThat(layer.describe(opener)).isEqualTo(Descriptor.of(Descriptor.LAYER, tar.toByteArray()));
        layer.offsets()
                .forEach((name, offset) -> assertThat(new String(
                                tar.toByteArray(),
                                offset.intValue(),
                                contents.get(name).length(),
                                UTF_8))
                        .isEqualTo(contents.get(name)));
        Files.write(folder.resolve("layer.tar"), tar.toByteArray());
        assertThat(Cli.offline(folder)
                        .in(folder)
                        .execute("tar", "--quoting-style=literal", "-tf", "layer.tar")
                        .exits(0)
                        .out()
                        .lines())
                .containsExactlyInAnyOrderElementsOf(contents.keySet());
        assertThatThrownBy(() -> layer.describe(file -> new ByteArrayInputStream(new byte[(int) file.size()])))
                .hasMessageContaining("are damaged");
    }
}
