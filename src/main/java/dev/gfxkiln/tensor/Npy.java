package dev.gfxkiln.tensor;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.stream.Collectors.joining;

import dev.gfxkiln.document.Texts;
import dev.gfxkiln.failure.Failure;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads and writes NumPy's .npy files, of either byte order and either element order. */
public final class Npy {
    private static final byte[] MAGIC = "\u0093NUMPY".getBytes(ISO_8859_1);
    private static final int MAX_HEADER = 1 << 16;
    private static final Pattern ELEMENT = Pattern.compile("['\"]descr['\"]\\s*+:\\s*+['\"]([<>|=]?)(\\w++)['\"]");
    private static final Pattern COLUMN_MAJOR = Pattern.compile("['\"]fortran_order['\"]\\s*+:\\s*+True");
    private static final Pattern SHAPE = Pattern.compile("['\"]shape['\"]\\s*+:\\s*+\\(([\\d,\\sL]{0,999}+)\\)");

    private Npy() {}

    /**
     * Copies a file's array to {@code raw}.
     *
     * @param name what messages call the file
     */
    public static Tensor read(Path file, String name, Path raw) throws IOException {
        try (FileChannel in = FileChannel.open(file)) {
            ByteBuffer start = in.map(FileChannel.MapMode.READ_ONLY, 0, Math.min(in.size(), MAX_HEADER))
                    .order(ByteOrder.LITTLE_ENDIAN);
            if (start.limit() < 12 || !start.slice(0, MAGIC.length).equals(ByteBuffer.wrap(MAGIC))) {
                throw Failure.badInput(name + " is not a .npy file. Write it with numpy.save, or give its type, such as"
                        + " 4xbf16, if it holds raw elements.");
            }
            int from = start.get(6) == 1 ? 10 : 12;
            int length = from == 10 ? Short.toUnsignedInt(start.getShort(8)) : start.getInt(8);
            if (length < 0 || length > start.limit() - from) {
                throw Failure.badInput(name + " is cut off in its header. Save it again.");
            }
            String header = ISO_8859_1.decode(start.slice(from, length)).toString();
            Matcher element = ELEMENT.matcher(header);
            TensorType type = type(name, header, element.find() ? element.group(2) : "");
            long offset = (long) from + length;
            if (in.size() - offset != type.bytes()) {
                throw Failure.badInput(name + " has " + (in.size() - offset) + " bytes of data, but its " + type
                        + " takes " + type.bytes() + ": it is cut off, or holds several arrays. Save it again.");
            }
            boolean bigEndian = element.group(1).equals(">");
            boolean columnMajor = COLUMN_MAJOR.matcher(header).find();
            if (!bigEndian && !columnMajor) {
                try (InputStream data = Files.newInputStream(file)) {
                    data.skipNBytes(offset);
                    Files.copy(data, raw, StandardCopyOption.REPLACE_EXISTING);
                }
                return new Tensor(type, raw);
            }
            if (type.bytes() > Integer.MAX_VALUE) {
                throw Failure.badInput(name + " is over 2 GiB, and big-endian or in Fortran order. Save"
                        + " numpy.ascontiguousarray of it, little-endian.");
            }
            ByteBuffer data = in.map(FileChannel.MapMode.READ_ONLY, offset, type.bytes())
                    .order(bigEndian ? ByteOrder.BIG_ENDIAN : ByteOrder.LITTLE_ENDIAN);
            return Tensor.write(type, raw, position -> {
                long source = columnMajor ? columnMajorPosition(type, position) : position;
                return type.element()
                        .bits(data.position((int) source * type.element().bytes()));
            });
        }
    }

    public static boolean canHold(ElementType element) {
        return !element.numpy().isEmpty();
    }

    /** In version 1.0 of the format. */
    public static void write(Tensor tensor, Path file) throws IOException {
        String header = "{'descr': '<" + tensor.type().element().numpy() + "', 'fortran_order': False, 'shape': ("
                + tensor.type().shape().stream().map(size -> size + ",").collect(joining()) + "), }";
        int before = MAGIC.length + 4;
        byte[] padded =
                (header + " ".repeat(Math.floorMod(-(before + header.length() + 1), 64)) + "\n").getBytes(ISO_8859_1);
        try (OutputStream out = Files.newOutputStream(file)) {
            out.write(ByteBuffer.allocate(before)
                    .order(ByteOrder.LITTLE_ENDIAN)
                    .put(MAGIC)
                    .put((byte) 1)
                    .put((byte) 0)
                    .putShort((short) padded.length)
                    .array());
            out.write(padded);
            Files.copy(tensor.file(), out);
        }
    }

    private static TensorType type(String name, String header, String code) {
        Matcher shape = SHAPE.matcher(header);
        Optional<ElementType> element = ElementType.ofNumpy(code);
        if (element.isEmpty() || !shape.find()) {
            throw Failure.badInput(name + " is not a plain array of booleans, integers or floats: its header is "
                    + Texts.start(header.strip(), 60) + ". Save other types raw, with tofile, and give the type.");
        }
        return TensorType.parse(Arrays.stream(shape.group(1).split("[,\\sL]+"))
                        .filter(size -> !size.isEmpty())
                        .map(size -> size + "x")
                        .collect(joining())
                + element.get());
    }

    private static long columnMajorPosition(TensorType type, long rowMajor) {
        List<Long> coordinates = type.coordinates(rowMajor);
        long position = 0;
        for (int axis = coordinates.size() - 1; axis >= 0; axis--) {
            position = position * type.shape().get(axis) + coordinates.get(axis);
        }
        return position;
    }
}
