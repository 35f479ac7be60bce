package dev.gfxkiln.server.dashboard;

import dev.gfxkiln.api.access.Role;
import dev.gfxkiln.api.triage.FailureGroup;
import dev.gfxkiln.diagnosis.Owner;
import dev.gfxkiln.document.Word;
import dev.gfxkiln.server.auth.Caller;
import dev.gfxkiln.server.auth.Requires;
import dev.gfxkiln.server.http.Paging;
import dev.gfxkiln.server.toolchain.Toolchains;
import dev.gfxkiln.server.triage.Bisections;
import dev.gfxkiln.server.triage.FailureFilter;
import dev.gfxkiln.server.triage.FailureGroups;
import dev.gfxkiln.server.triage.Reductions;
import jakarta.ws.rs.Consumes;
import jakarta.ws.rs.DefaultValue;
import jakarta.ws.rs.FormParam;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.POST;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.PathParam;
import jakarta.ws.rs.Produces;
import jakarta.ws.rs.QueryParam;
import jakarta.ws.rs.core.MediaType;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

@Path(Routes.HOME + "/failures")
@Produces(Views.HTML)
@Requires(Role.BUILD)
public class FailurePages {
    private static final int PAGE = 25;

    private final Views views;
    private final FailureGroups groups;
    private final Reductions reductions;
    private final Bisections bisections;
    private final Toolchains toolchains;
    private final Caller caller;
    private final StaleActions stale;

    FailurePages(
            Views views,
            FailureGroups groups,
            Reductions reductions,
            Bisections bisections,
            Toolchains toolchains,
            Caller caller,
            StaleActions stale) {
        this.views = views;
        this.groups = groups;
        this.reductions = reductions;
        this.bisections = bisections;
        this.toolchains = toolchains;
        this.caller = caller;
        this.stale = stale;
    }

    /** One filter. A value that came in the URL is offered too, or the page would not show what it is filtered by. */
    public record Choice(String name, String label, String chosen, List<String> options) {
        public Choice {
            options = Stream.concat(options.stream(), Stream.of(chosen))
                    .filter(option -> !option.isBlank())
                    .distinct()
                    .toList();
        }
    }

    @GET
    public String list(
            @QueryParam("chip") @DefaultValue("") String chip,
            @QueryParam("toolchain") @DefaultValue("") String toolchain,
            @QueryParam("owner") @DefaultValue("") String owner,
            @QueryParam("state") @DefaultValue("") String state,
            @QueryParam("since") @DefaultValue("") String since,
            @QueryParam("cursor") @Nullable String cursor) {
        List<String> owners = new ArrayList<>(Word.words(Owner.class));
        owners.remove(Owner.NONE.word());
        List<Choice> choices = List.of(
                new Choice("chip", "Chip", chip, groups.chips()),
                new Choice("toolchain", "Toolchain", toolchain, toolchains.versions()),
                new Choice("owner", "Owner", owner, owners),
                new Choice("state", "State", state, Word.words(FailureGroup.State.class)),
                new Choice("since", "Seen within", since, List.of("1h", "24h", "7d", "30d")));
        FailureFilter filter = FailureFilter.parse(chip, toolchain, owner, state, since, null);
        boolean filtered = choices.stream().anyMatch(choice -> !choice.chosen().isBlank());
        return views.of("failures")
                .data("groups", groups.list(filter, new Paging(cursor, PAGE)))
                .data("choices", choices)
                .data("filtered", filtered)
                .render();
    }

    @GET
    @Path("/{signature}")
    public String show(@PathParam("signature") String signature, @QueryParam("cursor") @Nullable String cursor) {
        FailureGroup group = groups.get(signature);
        FailureGroup.Occurrence latest = group.latest();
        return views.of("failure")
                .data("group", group)
                .data("occurrences", groups.occurrences(signature, new Paging(cursor, PAGE)))
                .data(
                        "reduction",
                        latest == null
                                ? null
                                : reductions.get(latest.targetId()).orElse(null))
                .data("compiled", latest != null && reductions.ran(latest.targetId()))
                .data("reproducible", latest != null && reductions.reproducible(latest.targetId()))
                .data("history", groups.history(signature))
                .data("bisection", bisections.ofGroup(signature).orElse(null))
                .data("bisected", bisections.lastResult(0, signature).orElse(null))
                .data("bisectionLog", null)
                .render();
    }

    @POST
    @Path("/{signature}/state")
    @Consumes(MediaType.APPLICATION_FORM_URLENCODED)
    @Produces(Routes.MESSAGE)
    public String change(
            @PathParam("signature") String signature,
            @FormParam("state") @DefaultValue("") String state,
            @FormParam("note") @Nullable String note) {
        stale.refuse("failure", groups.get(signature).signature());
        FailureGroup.State wanted = state.isEmpty() ? null : Word.parse(FailureGroup.State.class, state);
        groups.change(signature, new FailureGroup.Change(wanted, Routes.given(note)), caller.name());
        return wanted == null ? "The note is added." : "The group is " + wanted.word() + ".";
    }
}
