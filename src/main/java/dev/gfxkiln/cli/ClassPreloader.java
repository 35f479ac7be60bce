package dev.gfxkiln.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.gfxkiln.blob.Sha256;
import dev.gfxkiln.chip.ChipCatalog;
import dev.gfxkiln.document.Json;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.PrintStream;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;

/** Loads what commands load, so that the launcher can have the JVM archive it. It reaches no service. */
public final class ClassPreloader {
    private ClassPreloader() {}

    public static void main(String[] arguments) throws IOException, ClassNotFoundException {
        PrintStream nowhere = new PrintStream(OutputStream.nullOutputStream(), true, UTF_8);
        Terminal terminal = new Terminal(
                Map.of("GFXKILN_TOKEN", "with no URL, so that no service starts"),
                Path.of("/nonexistent"),
                InputStream.nullInputStream(),
                nowhere,
                nowhere,
                false);
        for (String line : List.of("--help", "chips --json", "inspect model.vmfb --json", "build model.mlir --json")) {
            Main.run(terminal, line.split(" "));
        }
        // Those commands end early, for want of a file or a service.
        ChipCatalog.standard();
        Sha256.of(Json.bytes(Json.MAPPER.readTree("{}")));
        WarmUp.run();
        List<String> classPath = List.of(System.getProperty("java.class.path").split(":"));
        for (String jar : classPath) {
            if (jar.equals(classPath.get(0))
                    || jar.matches(
                            ".*/(com\\.fasterxml\\.jackson|com\\.google\\.flatbuffers|org\\.msgpack|org\\.yaml|info\\.picocli)[^/]*")) {
                loadAll(jar);
            }
        }
    }

    /** These use libraries that the launcher's class path lacks. */
    static boolean needsTheServer(String entry) {
        return entry.startsWith("dev/gfxkiln/server/") || entry.startsWith("db/");
    }

    private static void loadAll(String jar) throws IOException, ClassNotFoundException {
        try (ZipFile zip = new ZipFile(jar)) {
            for (String entry : zip.stream().map(ZipEntry::getName).toList()) {
                if (entry.endsWith(".class") && !entry.contains("-") && !needsTheServer(entry)) {
                    Class.forName(
                            entry.replace(".class", "").replace('/', '.'),
                            false,
                            ClassPreloader.class.getClassLoader());
                }
            }
        }
    }
}
