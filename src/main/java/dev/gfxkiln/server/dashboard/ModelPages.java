package dev.gfxkiln.server.dashboard;

import com.google.common.collect.ListMultimap;
import com.google.common.collect.Multimaps;
import dev.gfxkiln.api.Names;
import dev.gfxkiln.api.Page;
import dev.gfxkiln.api.access.Role;
import dev.gfxkiln.api.bundle.Model;
import dev.gfxkiln.api.bundle.TagMove;
import dev.gfxkiln.api.bundle.TagRules;
import dev.gfxkiln.server.auth.Caller;
import dev.gfxkiln.server.auth.Requires;
import dev.gfxkiln.server.bundle.Models;
import dev.gfxkiln.server.bundle.TagProtections;
import dev.gfxkiln.server.bundle.Tags;
import dev.gfxkiln.server.database.Sql;
import dev.gfxkiln.server.http.Paging;
import dev.gfxkiln.server.tune.TuningViews;
import jakarta.ws.rs.DefaultValue;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.POST;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.PathParam;
import jakarta.ws.rs.Produces;
import jakarta.ws.rs.QueryParam;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

@Path(Routes.HOME + "/models")
@Produces(Views.HTML)
public class ModelPages {
    private static final int PAGE = 25;

    private static final int MAX_TAGS = 20;
    private static final int MAX_MOVES = 10;

    private final Views views;
    private final Sql sql;
    private final Models models;
    private final BuildRows builds;
    private final TuningViews tunings;
    private final Tags tags;
    private final TagProtections protections;
    private final Caller caller;

    ModelPages(
            Views views,
            Sql sql,
            Models models,
            BuildRows builds,
            TuningViews tunings,
            Tags tags,
            TagProtections protections,
            Caller caller) {
        this.tunings = tunings;
        this.views = views;
        this.sql = sql;
        this.models = models;
        this.builds = builds;
        this.tags = tags;
        this.protections = protections;
        this.caller = caller;
    }

    /** @param back where a rollback would go; null if nowhere */
    public record Tag(
            String name,
            String version,
            List<TagRules> rules,
            List<TagMove> history,
            @Nullable String back) {}

    /** Each model has a row for its newest build, and one for its latest tag where that is another version. */
    @GET
    @Requires(Role.READ)
    public String list(
            @QueryParam("q") @DefaultValue("") String search, @QueryParam("cursor") @Nullable String cursor) {
        Paging paging = new Paging(cursor, PAGE);
        Page<String> names = paging.page(
                sql.strings(
                        "SELECT name FROM model WHERE name > ? AND strpos(lower(name), lower(?)) > 0 ORDER BY name"
                                + " LIMIT ?",
                        paging.after(),
                        search.strip(),
                        paging.fetch()),
                name -> name,
                name -> name);
        List<ChipMatrix.Version> versions = sql.list(ChipMatrix.Version.class, """
                SELECT page.name, version FROM unnest(?) page (name), LATERAL (
                    (SELECT version, 1 AS place FROM build WHERE name BETWEEN page.name AND page.name AND NOT trial ORDER BY name DESC, number DESC LIMIT 1)
                    UNION ALL SELECT version, 2 FROM tag WHERE name = page.name AND tag = ?) shown
                ORDER BY page.name, place\
                """, names.items(), Names.LATEST);
        return views.of("models")
                .data("search", search)
                .data("byId", builds.withId(search))
                .data("matrix", ChipMatrix.of(sql, versions))
                .data("next", names.next())
                .render();
    }

    @GET
    @Path("/{name}")
    @Requires(Role.READ)
    public String show(@PathParam("name") String name, @QueryParam("cursor") @Nullable String cursor) {
        Model model = models.get(name);
        Page<BuildRows.Row> page = builds.list(name, null, new Paging(cursor, PAGE));
        return views.of("model")
                .data("model", model)
                .data("tags", tagsOf(model))
                .data("builds", page)
                .data("tunings", tunings.list(name))
                .data(
                        "matrix",
                        ChipMatrix.of(
                                sql,
                                page.items().stream()
                                        .map(build -> new ChipMatrix.Version(name, build.version()))
                                        .toList()))
                .render();
    }

    @POST
    @Path("/{name}/tags/{tag}/rollback")
    @Requires(Role.BUILD)
    @Produces(Routes.MESSAGE)
    public String rollBack(
            @PathParam("name") String name, @PathParam("tag") String tag, @QueryParam("from") @Nullable String from) {
        return tags.rollBack(name, tag, new TagMove.Rollback(from, false, null), caller.token())
                .tagOutcome()
                .describe(name);
    }

    /** The protected ones first. */
    private List<Tag> tagsOf(Model model) {
        ListMultimap<String, TagRules.Protected> protectedTags =
                Multimaps.index(protections.list(model.name()), TagRules.Protected::tag);
        return model.tags().entrySet().stream()
                .sorted(Comparator.comparing(tag -> !protectedTags.containsKey(tag.getKey())))
                .limit(MAX_TAGS)
                .map(tag -> new Tag(
                        tag.getKey(),
                        tag.getValue(),
                        protectedTags.get(tag.getKey()).stream()
                                .map(TagRules.Protected::rules)
                                .toList(),
                        tags.history(model.name(), tag.getKey(), new Paging(null, MAX_MOVES))
                                .items(),
                        tags.undoable(model.name(), tag.getKey())
                                .map(TagMove::previous)
                                .orElse(null)))
                .toList();
    }
}
