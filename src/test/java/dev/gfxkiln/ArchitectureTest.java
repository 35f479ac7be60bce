package dev.gfxkiln;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import dev.gfxkiln.api.work.Job;
import dev.gfxkiln.server.queue.Requester;
import dev.gfxkiln.server.queue.Tasks;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class ArchitectureTest {
    /** A package may use those before it. */
    private static final List<String> LAYERS = List.of(
            "failure",
            "network",
            "document",
            "files",
            "blob",
            "chip",
            "vmfb",
            "tensor",
            "weights",
            "profile",
            "diagnosis",
            "api",
            "selection",
            "provenance",
            "oci",
            "distribution",
            "sandbox",
            "toolchain",
            "mlir",
            "compile",
            "signature",
            "onnx",
            "export",
            "validation",
            "tuning",
            "bisect",
            "client",
            "worker",
            "server",
            "local",
            "cli");

    /** The same within the server. So the queue knows nothing of builds, and events nothing of what causes them. */
    private static final List<String> SERVER_LAYERS = Stream.of(
                    "settings",
                    "limit",
                    "database",
                    "http",
                    "auth",
                    "storage",
                    "event",
                    "toolchain",
                    "profile",
                    "queue",
                    "bundle",
                    "state",
                    "verdict",
                    "fleet",
                    "step",
                    "search",
                    "pipeline",
                    "build",
                    "triage",
                    "tune",
                    "compare",
                    "exchange",
                    "metrics",
                    "lifecycle",
                    "dashboard")
            .map(name -> "server." + name)
            .toList();

    private static final JavaClasses PRODUCT = new ClassFileImporter()
            .withImportOption(new ImportOption.DoNotIncludeTests())
            .importPackages("dev.gfxkiln");

    @Test
    void importsPointUpTheLayers() {
        requireLayers("dev.gfxkiln..", LAYERS);
        requireLayers("dev.gfxkiln.server..", SERVER_LAYERS);
    }

    @Test
    void theSubjectsOfTheApiHaveNoCycle() {
        slices().matching("dev.gfxkiln.api.(*)..").should().beFreeOfCycles().check(PRODUCT);
    }

    @Test
    void onlyTheReconcilerAsksForTasksAndStepsTouchNoTable() {
        noClasses()
                .that()
                .doNotHaveSimpleName("Follower")
                .should()
                .callMethod(Tasks.class, "ensure", Job.class, Requester.class)
                .check(PRODUCT);
        forbid(List.of("server.step"), List.of("server.database", "server.storage"));
    }

    @Test
    void serverAndWorkerMeetOnlyOverHttp() {
        forbid(List.of("server"), List.of("worker"));
        forbid(List.of("worker", "local", "cli"), List.of("server"));
    }

    /** Keep these in step with the class path in src/main/package/bin/gfxkiln. */
    @Test
    void allButTheServerRunsOnTheLaunchersClassPath() {
        classes()
                .that()
                .resideOutsideOfPackage("dev.gfxkiln.server..")
                .should()
                .onlyDependOnClassesThat()
                .resideInAnyPackage(
                        "dev.gfxkiln..",
                        "java..",
                        "javax..",
                        "com.sun.management..",
                        "picocli..",
                        "dev.failsafe..",
                        "com.fasterxml.jackson..",
                        "org.yaml.snakeyaml..",
                        "org.jspecify..",
                        "com.google.flatbuffers..",
                        "com.google.protobuf..",
                        "com.google.common..",
                        "org.msgpack..",
                        "org.apache.commons..",
                        "org.tukaani.xz..")
                .check(PRODUCT);
    }

    private static void requireLayers(String within, List<String> layers) {
        classes()
                .that()
                .resideInAPackage(within)
                .should()
                .resideInAnyPackage(packages(layers))
                .check(PRODUCT);
        for (int layer = 1; layer < layers.size(); layer++) {
            forbid(layers.subList(0, layer), List.of(layers.get(layer)));
        }
    }

    private static void forbid(List<String> from, List<String> to) {
        noClasses()
                .that()
                .resideInAnyPackage(packages(from))
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage(packages(to))
                .check(PRODUCT);
    }

    private static String[] packages(List<String> layers) {
        return layers.stream().map(layer -> "dev.gfxkiln." + layer + "..").toArray(String[]::new);
    }
}
