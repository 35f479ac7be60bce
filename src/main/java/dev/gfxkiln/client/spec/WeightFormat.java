package dev.gfxkiln.client.spec;

import dev.gfxkiln.document.Word;
import dev.gfxkiln.failure.Failure;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;

/** The parameter archives that IREE reads. It picks the reader by the file's extension. */
enum WeightFormat implements Word {
    IRPA,
    SAFETENSORS,
    GGUF;

    /** The format that the first bytes show. */
    static WeightFormat of(InputStream in, String name) throws IOException {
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
}
