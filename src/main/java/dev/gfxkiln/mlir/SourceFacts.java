package dev.gfxkiln.mlir;

import dev.gfxkiln.tensor.Arithmetic;
import dev.gfxkiln.weights.Parameter;
import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.yaml.snakeyaml.reader.UnicodeReader;

/**
 * What a model's MLIR says of its weights and its arithmetic. It is read in one pass with no compiler, and holds none
 * of the model's constants in memory.
 *
 * @param parameters the weights that it declares, by scope
 * @param hasF64 some operation gives f64 values
 */
public record SourceFacts(Map<String, List<Parameter>> parameters, Arithmetic arithmetic, boolean hasF64) {
    public static SourceFacts read(InputStream source) throws IOException {
        SourceScan scan = new SourceScan();
        InputStream in = new BufferedInputStream(source, 1 << 16);
        in.mark(ModelText.BYTECODE_MAGIC.length);
        if (Arrays.equals(in.readNBytes(ModelText.BYTECODE_MAGIC.length), ModelText.BYTECODE_MAGIC)) {
            MlirBytecode.scan(in, scan);
        } else {
            in.reset();
            MlirStatements.scan(new UnicodeReader(in), scan::statement);
        }
        return scan.facts();
    }
}
