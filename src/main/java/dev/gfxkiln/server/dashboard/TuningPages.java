package dev.gfxkiln.server.dashboard;

import static java.util.stream.Collectors.joining;

import dev.gfxkiln.api.access.Role;
import dev.gfxkiln.api.tune.Tuning;
import dev.gfxkiln.server.auth.Caller;
import dev.gfxkiln.server.auth.Requires;
import dev.gfxkiln.server.tune.TuningViews;
import dev.gfxkiln.server.tune.Tunings;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.POST;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.PathParam;
import jakarta.ws.rs.Produces;
import java.util.List;
import java.util.Locale;
import java.util.stream.IntStream;

@Path(Routes.HOME + "/tunings")
@Produces(Views.HTML)
@Requires(Role.BUILD)
public class TuningPages {
    private static final int KERNELS_SHOWN = 15;

    private final Views views;
    private final TuningViews tunings;
    private final Tunings actions;
    private final Caller caller;

    TuningPages(Views views, TuningViews tunings, Tunings actions, Caller caller) {
        this.views = views;
        this.tunings = tunings;
        this.actions = actions;
        this.caller = caller;
    }

    /** @param width in percent of the longest */
    public record Bar(Tuning.KernelTime kernel, double width) {}

    @GET
    @Path("/{id}")
    public String show(@PathParam("id") long id) {
        Tuning tuning = tunings.get(id);
        List<Tuning.KernelTime> kernels = tuning.kernels();
        return views.of("tuning")
                .data("tuning", tuning)
                .data(
                        "bars",
                        kernels.stream()
                                .limit(KERNELS_SHOWN)
                                .map(kernel -> new Bar(
                                        kernel,
                                        100 * kernel.millis() / kernels.get(0).millis()))
                                .toList())
                .data("steps", steps(tuning))
                .render();
    }

    @POST
    @Path("/{id}/stop")
    @Produces(Routes.MESSAGE)
    public String stop(@PathParam("id") long id) {
        actions.stop(id, caller.name());
        return "The tuning tries nothing more.";
    }

    /** The best time against the trials, as an SVG path in a box of 100 by 100 whose bottom is 0 ms. */
    private static String steps(Tuning tuning) {
        List<Tuning.Trial> trials = tuning.history();
        return IntStream.range(0, trials.size())
                .mapToObj(i -> String.format(
                        Locale.ROOT,
                        "H%.2f V%.2f",
                        100.0 * (i + 1) / trials.size(),
                        100 - 100 * trials.get(i).bestShare()))
                .collect(joining(" ", "M0 0 ", ""));
    }
}
