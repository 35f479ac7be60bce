package dev.gfxkiln.server.artifact;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.gfxkiln.api.Bundle;
import dev.gfxkiln.api.Level;
import dev.gfxkiln.api.Names;
import dev.gfxkiln.api.Resolution;
import dev.gfxkiln.api.ResolveRequest;
import dev.gfxkiln.api.TargetState;
import dev.gfxkiln.chip.Backend;
import dev.gfxkiln.chip.Chip;
import dev.gfxkiln.chip.ChipCatalog;
import dev.gfxkiln.chip.report.Detection;
import dev.gfxkiln.failure.Failure;
import dev.gfxkiln.profile.Versions;
import dev.gfxkiln.server.database.Sql;
import jakarta.inject.Singleton;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Finds the best bundle for a machine. It settles the version first, and never looks at another. */
@Singleton
public class Resolver {
    /** A native back end beats Vulkan. Then the newest toolchain, a card's own build, and the closest processor. */
    private static final Comparator<Candidate> PREFERENCE = Comparator.<Candidate, Boolean>comparing(
                    candidate -> candidate.chip().backend() != Backend.VULKAN)
            .thenComparing(Candidate::toolchain, Versions::compare)
            .thenComparing(candidate -> candidate.chip().card() != null)
            .thenComparing(candidate -> !candidate.chip().processor().contains("generic"))
            .thenComparing(candidate -> candidate.chip().processor().length())
            .thenComparing(candidate -> candidate.chip().processor())
            .thenComparing(candidate -> candidate.chip().features().size());

    /** A name is a tag or a version and never both, so one statement settles it. Takes {@link #nameAndVersion}. */
    static final String BUNDLES_OF_THE_VERSION = """
        FROM bundle
        WHERE name = ? AND version = coalesce((SELECT version FROM tag WHERE name = ? AND tag = ?), ?) AND NOT replaced\
        """;

    private static final String CANDIDATES =
            "SELECT id, variant, chip, toolchain, state, level, reason, manifest_sha256, version "
                    + BUNDLES_OF_THE_VERSION + " ORDER BY variant, chip, toolchain";

    private final Sql sql;
    private final Models models;
    private final Signer signer;

    Resolver(Sql sql, Models models, Signer signer) {
        this.sql = sql;
        this.models = models;
        this.signer = signer;
    }

    private record Candidate(
            long id,
            String version,
            String variant,
            Chip chip,
            String toolchain,
            TargetState state,
            @Nullable Level level,
            @Nullable String reason,
            @Nullable String manifest) {}

    public Resolution resolve(ResolveRequest request) {
        List<Chip> devices = devices(request);
        List<Candidate> candidates = candidates(request);
        List<Candidate> fitting = new ArrayList<>();
        List<Resolution.Rejected> rejected = new ArrayList<>();
        for (Candidate candidate : candidates) {
            objection(candidate, devices, request)
                    .ifPresentOrElse(
                            reason -> rejected.add(new Resolution.Rejected(
                                    candidate.chip().id(), candidate.toolchain(), candidate.variant(), reason)),
                            () -> fitting.add(candidate));
        }
        Chip device = devices.get(0);
        Candidate best = fitting.stream()
                .max(PREFERENCE)
                .orElseThrow(() -> miss(
                        request,
                        candidates.isEmpty()
                                ? version(request)
                                : candidates.get(0).version(),
                        device,
                        rejected));
        Signer.Signed signed = signer.read(best.id());
        if (signed.bundle().attestations().isEmpty()) {
            throw new Failure(
                    Failure.Kind.UNAVAILABLE,
                    "The bundle of " + request.name() + ":" + best.version() + " for "
                            + best.chip().id() + " was withdrawn just now. Ask again.");
        }
        Chip built = best.chip();
        Chip fitted = devices.stream()
                .filter(usable -> built.misfit(usable.presumed()).isEmpty())
                .findFirst()
                .orElseThrow();
        return new Resolution(signed.bundle(), fitted.id(), warnings(signed, built, fitted, request), rejected);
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
        return asMiss(() -> models.settle(request.name(), requireNonNullElse(request.version(), Names.LATEST)));
    }

    private static <T> T asMiss(Supplier<T> lookup) {
        try {
            return lookup.get();
        } catch (Failure e) {
            throw new Failure(Failure.Kind.NO_FIT, e.message(), e).with("rejected", List.of());
        }
    }

    static Object[] nameAndVersion(ResolveRequest request) {
        String asked = requireNonNullElse(request.version(), Names.LATEST);
        return new Object[] {request.name(), request.name(), asked, asked};
    }

    private List<Candidate> candidates(ResolveRequest request) {
        return sql.list(
                CANDIDATES,
                row -> new Candidate(
                        row.getLong(1),
                        row.getString(9),
                        row.getString(2),
                        ChipCatalog.standard().parse(row.getString(3)),
                        row.getString(4),
                        TargetState.valueOf(row.getString(5)),
                        row.getString(6) == null ? null : Level.valueOf(row.getString(6)),
                        row.getString(7),
                        row.getString(8)),
                nameAndVersion(request));
    }

    private static Optional<String> objection(Candidate candidate, List<Chip> devices, ResolveRequest request) {
        Chip chip = candidate.chip();
        if (devices.stream().allMatch(device -> chip.misfit(device.presumed()).isPresent())) {
            return chip.misfit(devices.get(0).presumed());
        }
        if (chip.card() != null && !chip.card().equals(devices.get(0).card())) {
            return Optional.of("built for the card " + chip.card() + " alone");
        }
        if (!candidate.variant().equals(requireNonNullElse(request.variant(), Names.DEFAULT_VARIANT))) {
            return Optional.of("another variant: " + candidate.variant());
        }
        if (request.runtime() != null && !request.runtime().strip().equals(candidate.toolchain())) {
            return Optional.of("needs runtime " + candidate.toolchain());
        }
        if (!candidate.state().servable()) {
            return Optional.of(
                    candidate.state().word() + (candidate.reason() == null ? "" : ": " + candidate.reason()));
        }
        if (!request.manifests().isEmpty() && !request.manifests().contains(candidate.manifest())) {
            return Optional.of("not in the lock file");
        }
        Level level = requireNonNull(candidate.level());
        Level accept = requireNonNullElse(request.accept(), Level.LOADED);
        return level.reaches(accept)
                ? Optional.empty()
                : Optional.of(candidate.state().word() + " at " + level.word() + ", below " + accept.word()
                        + "; --accept " + level.word() + " takes it");
    }

    private static List<String> warnings(Signer.Signed signed, Chip built, Chip device, ResolveRequest request) {
        Bundle bundle = signed.bundle();
        String provedOn = signed.provedOn();
        List<String> warnings = new ArrayList<>();
        if (!device.features().containsAll(built.features())) {
            warnings.add("This bundle loads only on " + built.id() + ". That is the usual mode of " + device.processor()
                    + ", but nothing says that yours is in it. A report from rocminfo settles it.");
        }
        if (bundle.level() == Level.INSPECTED) {
            warnings.add("This bundle has only been inspected: no " + bundle.chip() + " device has loaded it.");
        }
        String system = request.operatingSystem();
        if (system != null && provedOn != null && !provedOn.contains(system.toLowerCase(Locale.ROOT))) {
            warnings.add("This bundle was proved on " + provedOn + ", not on " + system
                    + ". `gfxkiln verify` proves it on your machine.");
        }
        return warnings;
    }

    private static Failure miss(
            ResolveRequest request, String version, Chip device, List<Resolution.Rejected> rejected) {
        String runtime = request.runtime();
        StringBuilder message = new StringBuilder(
                        "No bundle of " + request.name() + ":" + version + " fits " + device.id())
                .append(runtime == null ? "." : " with IREE runtime " + runtime + ".");
        rejected.forEach(bundle ->
                message.append("\n  " + bundle.chip() + ", IREE " + bundle.toolchain() + ": " + bundle.reason()));
        message.append(rejected.stream()
                        .filter(bundle -> bundle.reason().startsWith("needs runtime"))
                        .map(Resolution.Rejected::toolchain)
                        .max(Versions::compare)
                        .map(release -> "\nInstall its runtime with `pip install "
                                + (Versions.within(release, "<2.9") ? "iree-runtime==" : "iree-base-runtime==")
                                + release + "`, or build one")
                        .orElse("\nTo build one"))
                .append(": gfxkiln build --chip " + device.id() + (runtime == null ? "" : " --toolchain " + runtime)
                        + " ..., or fetch with --build-missing.");
        return new Failure(Failure.Kind.NO_FIT, message.toString())
                .with("rejected", rejected)
                .with("version", version)
                .with("deviceChip", device.id());
    }
}
