package dev.gfxkiln.server.profile;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.gfxkiln.blob.Blob;
import dev.gfxkiln.blob.Sha256;
import dev.gfxkiln.testing.Iree;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ProfileFolderTest {
    @Test
    void readsProfilesWithTheSpecsBesideThem(@TempDir Path folder) throws IOException {
        Path file = Files.writeString(folder.resolve("Studio.YML"), "\ufefftuningSpec: my specs/a.mlir\r\n");
        Files.writeString(folder.resolve(".studio.yaml"), "an editor's copy");
        Files.writeString(folder.resolve("notes.txt"), "not a profile");
        ProfileFolder profiles = new ProfileFolder(folder);

        assertThat(profiles.files()).isEqualTo(Map.of("studio", file));
        assertThatThrownBy(() -> profiles.read("studio", file, Iree::blob)).hasMessageContaining("my specs/a.mlir");
        Files.writeString(Files.createDirectory(folder.resolve("my specs")).resolve("a.mlir"), "// a");
        assertThat(profiles.read("studio", file, Iree::blob).attachments())
                .extracting(Blob::sha256)
                .containsExactly(Sha256.of("// a"));
    }
}
