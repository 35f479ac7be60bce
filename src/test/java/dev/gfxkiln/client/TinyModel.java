package dev.gfxkiln.client;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.gfxkiln.testing.Cli;
import dev.gfxkiln.testing.Service;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Random;
import java.util.UUID;

/** A model that adds its weights to its input, with a side file large enough for a download to be cut. */
public final class TinyModel {
    public static final String RUNTIME = "3.14.0";
    public static final String LARGE_FILE = "vocabulary.bin";
    private static String shared;

    private TinyModel() {}

    /** The name of one on the shared service: version 1 for cpu, gfx1100 and gfx942, and version 2, the latest, for cpu. */
    public static synchronized String shared(Path scratch) throws IOException {
        if (shared == null) {
            Cli cli = Service.shared().cli().in(scratch);
            String name = write(scratch);
            cli.run("build", "--version", "1", "--chip", "cpu,gfx1100,gfx942", "--accept", "inspected")
                    .exits(0);
            cli.run("build", "--version", "1", "--accept", "verified").exits(0);
            cli.run("build", "--version", "2", "--accept", "verified").exits(0);
            cli.run("build", "--version", "1", "--name", name + "-other", "--accept", "verified")
                    .exits(0);
            cli.run("build", "--version", "1", "--variant", "tuned", "--accept", "verified", "--no-tag")
                    .exits(0);
            shared = name;
        }
        return shared;
    }

    /** Writes its spec and files, and returns the unique name that the spec gives it. */
    public static String write(Path folder) throws IOException {
        String name = "tiny-" + UUID.randomUUID().toString().substring(0, 8);
        Files.writeString(folder.resolve("add.mlir"), """
            module @tiny {
              util.global private @bias = #stream.parameter.named<"model"::"bias"> : tensor<4xf32>
              func.func @main(%x: tensor<4xf32>) -> tensor<4xf32> {
                %bias = util.global.load @bias : tensor<4xf32>
                %sum = arith.addf %x, %bias : tensor<4xf32>
                return %sum : tensor<4xf32>
              }
            }
            """);
        byte[] header = "%-64s"
                .formatted("{\"bias\":{\"dtype\":\"F32\",\"shape\":[4],\"data_offsets\":[0,16]}}")
                .getBytes(UTF_8);
        ByteBuffer weights = ByteBuffer.allocate(8 + header.length + 16).order(ByteOrder.LITTLE_ENDIAN);
        Files.write(
                folder.resolve("bias.safetensors"),
                weights.putLong(header.length)
                        .put(header)
                        .putFloat(10)
                        .putFloat(20)
                        .putFloat(30)
                        .putFloat(40)
                        .array());
        byte[] vocabulary = new byte[3 << 20];
        new Random(1).nextBytes(vocabulary);
        Files.write(folder.resolve(LARGE_FILE), vocabulary);
        Files.writeString(folder.resolve("gfxkiln.yaml"), """
            name: %s
            chips: [cpu]
            files: [vocabulary.bin]
            modules:
              - name: add
                source: add.mlir
                weights: {model: bias.safetensors}
                checks:
                  - {function: main, inputs: ["4xf32=1 2 3 4"], expect: ["4xf32=11 22 33 44"], repeats: 1}
            """.formatted(name));
        return name;
    }
}
