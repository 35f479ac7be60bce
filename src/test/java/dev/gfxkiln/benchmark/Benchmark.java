package dev.gfxkiln.benchmark;

import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Assumptions;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;

/**
 * Measures gfxkiln against its baselines: {@code mvn verify -Pbenchmark}, as docs/performance.md describes. A wrong
 * result fails it, and a slow one does not.
 */
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class Benchmark {
    private static final Figures FIGURES = new Figures(Path.of("target/benchmark.md"));
    private static Rig rig;

    @BeforeAll
    static void startAService() throws Exception {
        rig = Rig.start();
    }

    @Test
    @Order(1)
    @Tag("dispatch")
    void dispatch() throws Exception {
        new DispatchDelay(rig).measure(FIGURES);
    }

    @Test
    @Order(2)
    @Tag("inspect")
    void inspect() throws Exception {
        new InspectStart(rig).measure(FIGURES);
    }

    @Test
    @Order(3)
    @Tag("minilm")
    void minilm() throws Exception {
        new MinilmBuilds(rig).measure(FIGURES);
    }

    @Test
    @Order(4)
    @Tag("unet")
    void unet() throws Exception {
        new DiffusionBuilds(rig, graphs("SD 2.1 unet")).oneTarget(FIGURES);
    }

    @Test
    @Order(5)
    @Tag("sd21")
    void sd21() throws Exception {
        new DiffusionBuilds(rig, graphs("SD 2.1 on 3 chips")).askedAgain(FIGURES);
    }

    @Test
    @Order(6)
    @Tag("large")
    void largeModels() throws Exception {
        LargeModel small = new LargeModel(rig, "small", 200);
        LargeModel large = new LargeModel(rig, "large", 2000);
        new Heaps(rig).compare(small, large, FIGURES);
        new FetchSpeed(rig).measure(large, FIGURES);
    }

    @Test
    @Order(7)
    @Tag("export")
    void export() throws Exception {
        LargeModel model = new LargeModel(rig, "exported", 2000);
        model.build();
        new ExportSpeed(rig).measure(model, FIGURES);
    }

    /** This and the next leave made-up rows behind, so they come after all real work. */
    @Test
    @Order(8)
    @Tag("claim")
    void claim() throws Exception {
        new ClaimLoad(rig).measure(FIGURES);
    }

    @Test
    @Order(9)
    @Tag("history")
    void history() throws Exception {
        new History(rig).measure(FIGURES);
    }

    @AfterAll
    static void nothingRanOutOfMemory() throws Exception {
        new Heaps(rig).limits(FIGURES);
    }

    private static Path graphs(String work) throws IOException {
        String folder = System.getProperty("sd21");
        if (folder == null) {
            FIGURES.notRun(work, "it needs -Dsd21=FOLDER");
            Assumptions.abort("Needs -Dsd21=FOLDER");
        }
        return Path.of(folder);
    }
}
