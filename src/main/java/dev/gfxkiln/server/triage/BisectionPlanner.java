package dev.gfxkiln.server.triage;

import dev.gfxkiln.api.build.BuildRequest;
import dev.gfxkiln.api.build.CompilePlan;
import dev.gfxkiln.api.build.ModuleRequest;
import dev.gfxkiln.api.triage.BisectOutcome;
import dev.gfxkiln.api.work.Job;
import dev.gfxkiln.blob.Blob;
import dev.gfxkiln.failure.Failure;
import dev.gfxkiln.server.database.BackgroundLoops;
import dev.gfxkiln.server.database.Sql;
import dev.gfxkiln.server.profile.Planner;
import dev.gfxkiln.server.search.BisectionSearch;
import dev.gfxkiln.server.search.Search;
import dev.gfxkiln.server.search.Searches;
import dev.gfxkiln.server.storage.BlobOwner;
import dev.gfxkiln.server.storage.Blobs;
import io.quarkus.runtime.StartupEvent;
import jakarta.enterprise.event.Observes;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/** Resolves a bisection's request for each other toolchain. That may install one, so it runs in the background. */
@Singleton
class BisectionPlanner {
    static final String TOPIC = "bisections";

    private final Sql sql;
    private final Searches searches;
    private final Planner planner;
    private final Blobs blobs;

    BisectionPlanner(Sql sql, Searches searches, Planner planner, Blobs blobs) {
        this.sql = sql;
        this.searches = searches;
        this.planner = planner;
        this.blobs = blobs;
    }

    private record Queued(long id, long targetId, String buildId, Search request) {}

    void start(@Observes StartupEvent event, BackgroundLoops loops) {
        loops.start(
                TOPIC,
                Duration.ofSeconds(5),
                () -> sql
                        .list(
                                Queued.class,
                                "SELECT id, target_id, build_id, request FROM search WHERE kind = 'bisect' AND state = 'QUEUED' ORDER BY id")
                        .stream()
                        .map(this::planOne)
                        .reduce(false, Boolean::logicalOr));
    }

    /** Returns whether it had a toolchain left to plan. */
    private boolean planOne(Queued queued) {
        BisectionSearch search = (BisectionSearch) queued.request();
        if (search.unplanned().isEmpty()) {
            return false;
        }
        String version = search.unplanned().get(0);
        List<Job.Compile> others = new ArrayList<>(search.others());
        List<BisectOutcome.ToolchainTrial> skipped = new ArrayList<>(search.skipped());
        try {
            others.add(resolve(queued, version));
        } catch (Failure e) {
            skipped.add(new BisectOutcome.ToolchainTrial(version, BisectOutcome.Result.UNTRIED, e.message()));
        }
        BisectionSearch planned = new BisectionSearch(
                search.failing(),
                others,
                search.maxCompiles(),
                search.maxSeconds(),
                skipped,
                search.unplanned().stream().skip(1).toList());
        sql.inTransaction(() -> {
            if (searches.lock(queued.id())
                    .filter(row -> row.request().equals(search))
                    .isPresent()) {
                blobs.retain(BlobOwner.BUILD, queued.buildId(), Blob.within(planned));
                searches.amend(queued.id(), planned);
            }
        });
        return true;
    }

    private Job.Compile resolve(Queued queued, String version) {
        FailedCompile failed = FailedCompile.ofBuild(sql, queued.buildId(), queued.targetId());
        BuildRequest build = sql.first(BuildRequest.class, "SELECT request FROM build WHERE id = ?", queued.buildId())
                .orElseThrow();
        ModuleRequest module = build.modules().stream()
                .filter(one -> one.name().equals(failed.module()))
                .findFirst()
                .orElseThrow();
        CompilePlan plan = planner.plan(build, module, failed.chip(), version);
        // An ONNX model is not imported again: each release gets the MLIR that the failing one made of it.
        Blob source =
                plan.source().equals(failed.plan().source()) ? failed.job().source() : plan.source();
        return Job.Compile.of(plan, source);
    }
}
