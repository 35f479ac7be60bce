package dev.gfxkiln.server.bundle;

import static java.util.Objects.requireNonNull;

import dev.gfxkiln.api.bundle.Resolution;
import dev.gfxkiln.api.bundle.ResolveRequest;
import dev.gfxkiln.chip.Chip;
import dev.gfxkiln.chip.ChipCatalog;
import dev.gfxkiln.chip.report.Detection;
import dev.gfxkiln.failure.Failure;
import dev.gfxkiln.selection.BundleSelection;
import jakarta.inject.Singleton;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** Finds the best bundle for a machine. It settles the version first, and never looks at another. */
@Singleton
public class Resolver {
    private final Candidates candidates;
    private final Models models;
    private final Signer signer;
    private final MissCounter misses;

    Resolver(Candidates candidates, Models models, Signer signer, MissCounter misses) {
        this.candidates = candidates;
        this.models = models;
        this.signer = signer;
        this.misses = misses;
    }

    /** @param stamps those of the {@link Candidates} from which it was chosen */
    record Stamped(Resolution resolution, List<String> stamps) {}

    public Resolution resolve(ResolveRequest request) {
        return stamped(request).resolution();
    }

    Stamped stamped(ResolveRequest request) {
        return choose(request, devices(request), 0);
    }

    /** @param chosen the id of the bundle that an earlier read found best but left without its statements, or 0 */
    private Stamped choose(ResolveRequest request, List<Chip> devices, long chosen) {
        List<StoredCandidate> found = candidates.read(request, devices.get(0).id(), chosen);
        BundleSelection selection = new BundleSelection(
                request, devices, found.stream().map(StoredCandidate::candidate).toList());
        long best = selection
                .best()
                .orElseThrow(() -> {
                    String version = found.isEmpty()
                            ? version(request)
                            : found.get(0).bundle().version();
                    misses.count(request, version, devices.get(0));
                    return selection.miss(version);
                })
                .bundle()
                .id();
        Signer.Statements statements = found.stream()
                .filter(one -> one.bundle().id() == best)
                .findFirst()
                .orElseThrow()
                .statements();
        if (statements == null && best != chosen) {
            return choose(request, devices, best);
        }
        return new Stamped(
                selection.resolution(signer.attest(best, requireNonNull(statements))),
                found.stream().map(StoredCandidate::stamp).toList());
    }

    /** The machine's chip, and after it the same GPU through Vulkan where the report shows that too. */
    public static List<Chip> devices(ResolveRequest request) {
        if ((request.chip() == null) == (request.report() == null)) {
            throw Failure.badInput("Give either chip or report. gfxkiln never guesses a chip.");
        }
        if (request.report() != null) {
            return Detection.read(request.report()).usable();
        }
        return asMiss(() -> Stream.of(requireNonNull(request.chip()).split(",", 4))
                .map(ChipCatalog.standard()::parse)
                .toList());
    }

    public String version(ResolveRequest request) {
        return asMiss(() -> models.settle(request.name(), Candidates.version(request)));
    }

    private static <T> T asMiss(Supplier<T> lookup) {
        try {
            return lookup.get();
        } catch (Failure e) {
            throw new Failure(Failure.Kind.NO_FIT, e.message(), e).with("rejected", List.of());
        }
    }
}
