package dev.gfxkiln.weights;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.google.common.io.ByteStreams;
import com.google.common.io.LittleEndianDataInputStream;
import dev.gfxkiln.blob.Blob;
import dev.gfxkiln.document.Word;
import dev.gfxkiln.failure.Failure;
import java.io.BufferedInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.util.function.Consumer;

/** The parameter archives that IREE reads. It picks the reader by the file's extension. */
public enum WeightFormat implements Word {
    IRPA,
    SAFETENSORS,
    GGUF;

    /** The most of an archive that may be its index. It is safetensors' own limit. */
    static final int MAX_INDEX_BYTES = 100_000_000;

    static final int MAX_RANK = 32;

    /** Opens an archive at a byte offset. */
    @FunctionalInterface
    public interface Bytes {
        InputStream from(long offset) throws IOException;
    }

    /** The format that the first bytes show. */
    public static WeightFormat of(InputStream in, String name) throws IOException {
        String head = new String(in.readNBytes(9), StandardCharsets.ISO_8859_1);
        if (head.startsWith("IRPA")) {
            return IRPA;
        }
        if (head.startsWith("GGUF")) {
            return GGUF;
        }
        if (head.endsWith("\0\0\0\0{")) {
            return SAFETENSORS;
        }
        throw Failure.badInput(
                name + " is not an .irpa, .safetensors or .gguf archive. Save the weights as one of those.");
    }

    /** Passes on each entry of an archive's index, and reads none of its data. */
    static void list(Blob archive, Bytes bytes, Consumer<Parameter> entries) throws IOException {
        WeightFormat format;
        try (InputStream in = bytes.from(0)) {
            format = of(in, archive.name());
        }
        if (!format.word().equals(archive.extension())) {
            throw Failure.badInput(
                    archive.name() + " is a ." + format.word() + " archive, and IREE goes by the name. Rename it.");
        }
        try {
            switch (format) {
                case IRPA -> IrpaIndex.read(bytes, archive.size(), entries);
                case SAFETENSORS -> SafetensorsIndex.read(bytes, archive.size(), entries);
                case GGUF -> GgufIndex.read(bytes, entries);
            }
        } catch (EOFException | JsonProcessingException e) {
            throw Failure.badInput(
                    archive.name() + " is cut off or damaged: its index cannot be read, or names data that is not"
                            + " in the file. Export or download it again.");
        }
    }

    /** Fails as a file that ends too soon does, unless a number from an index is within its bounds. */
    static long within(long value, long limit) throws EOFException {
        if (value < 0 || value > limit) {
            throw new EOFException();
        }
        return value;
    }

    static LittleEndianDataInputStream numbers(InputStream in) {
        return new LittleEndianDataInputStream(new BufferedInputStream(ByteStreams.limit(in, MAX_INDEX_BYTES)));
    }
}
