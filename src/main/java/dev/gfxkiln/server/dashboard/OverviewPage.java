package dev.gfxkiln.server.dashboard;

import dev.gfxkiln.api.access.Role;
import dev.gfxkiln.api.triage.FailureGroup;
import dev.gfxkiln.document.Word;
import dev.gfxkiln.server.auth.Requires;
import dev.gfxkiln.server.database.Sql;
import dev.gfxkiln.server.exchange.Mirrors;
import dev.gfxkiln.server.metrics.ChartPeriod;
import dev.gfxkiln.server.metrics.History;
import dev.gfxkiln.server.metrics.Measure;
import dev.gfxkiln.server.metrics.Queues;
import dev.gfxkiln.server.metrics.Tallies;
import dev.gfxkiln.server.triage.FailureFilter;
import dev.gfxkiln.server.triage.FailureGroups;
import jakarta.ws.rs.DefaultValue;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.Produces;
import jakarta.ws.rs.QueryParam;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;

@Path(Routes.HOME)
@Produces(Views.HTML)
public class OverviewPage {
    private static final int TOP_GROUPS = 5;

    private final Views views;
    private final Sql sql;
    private final Tallies tallies;
    private final Queues queues;
    private final FailureGroups groups;
    private final Mirrors mirrors;

    OverviewPage(Views views, Sql sql, Tallies tallies, Queues queues, FailureGroups groups, Mirrors mirrors) {
        this.views = views;
        this.sql = sql;
        this.tallies = tallies;
        this.queues = queues;
        this.groups = groups;
        this.mirrors = mirrors;
    }

    @GET
    @Requires(Role.READ)
    public String show(@QueryParam("span") @DefaultValue("day") String spanName) {
        ChartPeriod span = Word.parse(ChartPeriod.class, spanName);
        History history = tallies.history(span);
        Double wait = history.mean(Measure.WAIT, "compile");
        List<Queues.Queue> all = queues.all(tallies.totals());
        List<Queues.Queue> compiling =
                all.stream().filter(queue -> !queue.chip()).toList();
        return views.of("overview")
                .data("span", span)
                .data("spans", List.of(ChartPeriod.values()))
                .data("history", history)
                .data("wait", wait == null ? null : wait * 1000)
                .data("charts", Chart.of(history))
                .data("compiles", history.count(Measure.COMPILE, "compiled", "cached", "failed"))
                .data("failed", history.count(Measure.COMPILE, "failed"))
                .data("cached", history.count(Measure.COMPILE, "cached"))
                .data(
                        "waiting",
                        compiling.stream().mapToLong(Queues.Queue::waiting).sum())
                .data(
                        "running",
                        compiling.stream().mapToLong(Queues.Queue::running).sum())
                .data(
                        "oldest",
                        compiling.stream()
                                .mapToLong(Queues.Queue::oldestMillis)
                                .max()
                                .orElse(0))
                .data(
                        "starved",
                        compiling.stream()
                                .filter(queue -> queue.lacking() != null && queue.waiting() > 0)
                                .toList())
                .data(
                        "held",
                        all.stream()
                                .filter(queue -> queue.held() > 0 && queue.lacking() != null)
                                .sorted(Comparator.comparing(Queues.Queue::held).reversed())
                                .toList())
                .data("groups", topGroups(span))
                .data(
                        "failingMirrors",
                        mirrors.list().stream()
                                .filter(mirror -> mirror.failures() > 0)
                                .count())
                .data("fresh", sql.number("SELECT max(number) FROM build") == 0)
                .render();
    }

    /** Those that are not fixed, the open ones first. */
    private List<FailureGroup> topGroups(ChartPeriod span) {
        Instant since = Instant.now().minus(span.length());
        return Stream.of(FailureGroup.State.OPEN, FailureGroup.State.ACKNOWLEDGED)
                .flatMap(state ->
                        groups.top(new FailureFilter(null, null, null, state, since, null), TOP_GROUPS).stream())
                .limit(TOP_GROUPS)
                .toList();
    }
}
