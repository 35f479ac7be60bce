package dev.gfxkiln.oci;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.io.CountingOutputStream;
import dev.gfxkiln.blob.Blob;
import dev.gfxkiln.blob.Sha256;
import dev.gfxkiln.document.Json;
import dev.gfxkiln.failure.Failure;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.security.DigestOutputStream;
import java.security.MessageDigest;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.commons.compress.archivers.tar.TarArchiveEntry;
import org.apache.commons.compress.archivers.tar.TarArchiveOutputStream;
import org.apache.commons.io.IOUtils;

/** An uncompressed tar of some files. It has no time and no owner, so the same files always give the same bytes. */
public record TarLayer(List<Blob> files) {
    private static final int BLOCK = 512;
    private static final int BUFFER_BYTES = 1 << 20;

    /** Where the files' bytes come from. */
    @FunctionalInterface
    public interface Opener {
        InputStream open(Blob file) throws IOException;
    }

    /** Names it without reading its files. */
    String key() {
        return Sha256.of(Json.bytes(files));
    }

    /** Where each file's bytes begin. */
    Map<String, Long> offsets() throws IOException {
        Map<String, Long> offsets = new LinkedHashMap<>();
        long position = 0;
        for (Blob file : files) {
            position += header(file).length;
            offsets.put(file.name(), position);
            position += file.size() + padding(file);
        }
        return offsets;
    }

    /** Reads every file, and refuses one that does not have its digest. */
    Descriptor describe(Opener opener) throws IOException {
        MessageDigest digest = Sha256.start();
        CountingOutputStream counted =
                new CountingOutputStream(new DigestOutputStream(OutputStream.nullOutputStream(), digest));
        for (Blob file : files) {
            counted.write(header(file));
            MessageDigest own = Sha256.start();
            copy(opener, file, new DigestOutputStream(counted, own));
            if (!Sha256.finish(own).equals(file.sha256())) {
                throw Failure.failed(
                        "The stored bytes of " + file.name() + " are damaged. Run `gfxkiln fsck --repair`.");
            }
            counted.write(new byte[padding(file)]);
        }
        counted.write(new byte[2 * BLOCK]);
        return Descriptor.of(Descriptor.LAYER, Sha256.finish(digest), counted.getCount());
    }

    void writeTo(OutputStream out, Opener opener) throws IOException {
        for (Blob file : files) {
            out.write(header(file));
            copy(opener, file, out);
            out.write(new byte[padding(file)]);
        }
        out.write(new byte[2 * BLOCK]);
    }

    private static void copy(Opener opener, Blob file, OutputStream out) throws IOException {
        try (InputStream in = opener.open(file)) {
            IOUtils.copyLarge(in, out, new byte[(int) Math.min(BUFFER_BYTES, file.size() + 1)]);
        }
    }

    private static int padding(Blob file) {
        return (int) (-file.size() & (BLOCK - 1));
    }

    /** With PAX records where a name is long or not ASCII, or a file is over 8 GiB. */
    private static byte[] header(Blob file) throws IOException {
        ByteArrayOutputStream header = new ByteArrayOutputStream();
        TarArchiveOutputStream tar = new TarArchiveOutputStream(header, BLOCK, UTF_8.name());
        tar.setLongFileMode(TarArchiveOutputStream.LONGFILE_POSIX);
        tar.setBigNumberMode(TarArchiveOutputStream.BIGNUMBER_POSIX);
        tar.setAddPaxHeadersForNonAsciiNames(true);
        TarArchiveEntry entry = new TarArchiveEntry(file.name());
        entry.setSize(file.size());
        entry.setModTime(0);
        tar.putArchiveEntry(entry);
        return header.toByteArray();
    }
}
