package dev.gfxkiln.selection;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.gfxkiln.api.Level;
import dev.gfxkiln.api.Names;
import dev.gfxkiln.api.bundle.Bundle;
import dev.gfxkiln.api.bundle.Envelope;
import dev.gfxkiln.api.bundle.Resolution;
import dev.gfxkiln.api.bundle.ResolveRequest;
import dev.gfxkiln.chip.Backend;
import dev.gfxkiln.chip.Chip;
import dev.gfxkiln.failure.Failure;
import dev.gfxkiln.profile.BuildTable;
import dev.gfxkiln.profile.Versions;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Which of a version's bundles answers a request, and why the others do not. It reads nothing. */
public final class BundleSelection {
    /** Among chips that fit one device: a card's own build, and then the closest processor. */
    static final Comparator<Chip> CLOSEST_CHIP = Comparator.<Chip, Boolean>comparing(chip -> chip.card() != null)
            .thenComparing(chip -> !chip.processor().contains("generic"))
            .thenComparing(chip -> chip.processor().length())
            .thenComparing(Chip::processor)
            .thenComparing(chip -> chip.features().size());

    /** A native back end beats Vulkan. Then comes the newest toolchain, and then the closest chip. */
    public static final Comparator<Candidate> PREFERENCE = Comparator.<Candidate, Boolean>comparing(
                    candidate -> candidate.chip().backend() != Backend.VULKAN)
            .thenComparing(candidate -> candidate.bundle().toolchain(), Versions::compare)
            .thenComparing(Candidate::chip, CLOSEST_CHIP);

    private final ResolveRequest request;
    private final List<Chip> devices;
    private final List<Candidate> fitting = new ArrayList<>();
    private final List<Resolution.Rejected> rejected = new ArrayList<>();
    /** The runtimes of the bundles that are for this machine and variant, but not for its runtime. */
    private final List<String> otherRuntimes = new ArrayList<>();

    /** @param devices the machine's chip, and after it the same GPU through Vulkan */
    public BundleSelection(ResolveRequest request, List<Chip> devices, List<Candidate> candidates) {
        this.request = request;
        this.devices = devices;

        for (Candidate candidate : candidates) {
            Bundle bundle = candidate.bundle();
            Optional<String> objection =
                    whyForOtherChips(candidate.chip(), devices).or(() -> whyAnotherVariant(bundle));
            if (objection.isEmpty()
                    && request.runtime() != null
                    && !request.runtime().strip().equals(bundle.toolchain())) {
                if (bundle.state().servable()) {
                    otherRuntimes.add(bundle.toolchain());
                }
                objection = Optional.of("needs runtime " + bundle.toolchain());
            }
            objection
                    .or(() -> whyNotAccepted(bundle))
                    .ifPresentOrElse(
                            reason -> rejected.add(Resolution.Rejected.of(bundle, reason)),
                            () -> fitting.add(candidate));
        }
    }

    public Optional<Candidate> best() {
        return fitting.stream().max(PREFERENCE);
    }

    /** The answer, when there is a {@link #best}. */
    public Resolution resolution(List<Envelope> attestations) {
        Candidate best = best().orElseThrow();
        Chip fitted = devices.stream()
                .filter(usable -> best.chip().misfit(usable.presumed()).isEmpty())
                .findFirst()
                .orElseThrow();
        return new Resolution(best.bundle().with(attestations), fitted.id(), warnings(best, fitted), rejected);
    }

    /** Why code for this chip is not served to a machine with these devices; empty when it is. */
    static Optional<String> whyForOtherChips(Chip chip, List<Chip> devices) {
        Chip first = devices.get(0).presumed();
        if (devices.stream().allMatch(device -> chip.misfit(device.presumed()).isPresent())) {
            return chip.misfit(first);
        }
        return chip.card() == null || chip.card().equals(first.card())
                ? Optional.empty()
                : Optional.of("built for the card " + chip.card() + " alone");
    }

    /** For code that fits a device only by the features that it is presumed to have. */
    static Optional<String> presumption(Chip built, Chip device) {
        return device.features().containsAll(built.features())
                ? Optional.empty()
                : Optional.of(
                        "This bundle loads only on " + built.id() + ". That is the usual mode of " + device.processor()
                                + ", but nothing says that yours is in it. A report from rocminfo settles it.");
    }

    private Optional<String> whyAnotherVariant(Bundle bundle) {
        return bundle.variant().equals(requireNonNullElse(request.variant(), Names.DEFAULT_VARIANT))
                ? Optional.empty()
                : Optional.of("another variant: " + bundle.variant());
    }

    private Optional<String> whyNotAccepted(Bundle bundle) {
        if (!bundle.state().servable()) {
            return Optional.of(bundle.state().word() + (bundle.reason() == null ? "" : ": " + bundle.reason()));
        }
        if (!request.manifests().isEmpty() && !request.manifests().contains(bundle.manifestSha256())) {
            return Optional.of("not in the lock file");
        }
        Level level = requireNonNull(bundle.level());
        Level accept = requireNonNullElse(request.accept(), Level.LOADED);
        return level.reaches(accept)
                ? Optional.empty()
                : Optional.of(bundle.state().word() + " at " + level.word() + ", below " + accept.word() + "; --accept "
                        + level.word() + " takes it");
    }

    private List<String> warnings(Candidate best, Chip device) {
        Bundle bundle = best.bundle();
        Chip built = best.chip();
        String provedOn = best.provedOn();
        List<String> warnings = new ArrayList<>();
        presumption(built, device).ifPresent(warnings::add);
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

    private Optional<String> installAdvice() {
        return otherRuntimes.stream()
                .max(Versions::compare)
                .map(release ->
                        "Install its runtime with `pip install " + Versions.requirement("runtime", release) + "`");
    }

    /** It names no build that the service would refuse. */
    private String advice(Chip device, @Nullable String runtime) {
        Optional<String> install = installAdvice();
        BuildTable table = BuildTable.standard();
        List<String> builders = table.builders(device);
        boolean refused = runtime == null
                ? builders.isEmpty()
                : table.release(runtime.strip())
                        .flatMap(release -> release.refusal(device))
                        .isPresent();
        if (!refused) {
            return install.map(text -> text + ", or build one").orElse("To build one") + ": gfxkiln build --chip "
                    + device.id() + (runtime == null ? "" : " --toolchain " + runtime)
                    + " ..., or fetch with --build-missing.";
        }
        String cannot = (runtime == null ? "No pinned IREE can" : "IREE " + runtime + " cannot") + " build "
                + device.id() + ". ";
        return cannot
                + install.or(() -> builders.stream()
                                .findFirst()
                                .map(release -> "Build one with `gfxkiln build --chip " + device.id() + " --toolchain "
                                        + release + " ...`, and run it with `pip install "
                                        + Versions.requirement("runtime", release) + "`"))
                        .orElse("`gfxkiln chips` lists those that can be built")
                + ".";
    }

    /** The answer, when there is no {@link #best}. */
    public Failure miss(String version) {
        return miss(version, advice(devices.get(0), request.runtime()));
    }

    /** The same for an export, to which nothing can be added from here. */
    public Failure missInExport(String version) {
        return miss(
                version,
                installAdvice().map(text -> text + ", or have").orElse("Have") + " a bundle for "
                        + devices.get(0).id() + " built and exported.");
    }

    private Failure miss(String version, String advice) {
        Chip device = devices.get(0);
        String runtime = request.runtime();
        StringBuilder message = new StringBuilder(
                        "No bundle of " + request.name() + ":" + version + " fits " + device.id())
                .append(runtime == null ? "." : " with IREE runtime " + runtime + ".");
        rejected.forEach(bundle ->
                message.append("\n  " + bundle.chip() + ", IREE " + bundle.toolchain() + ": " + bundle.reason()));
        message.append('\n').append(advice);
        return Failure.noFit(message.toString())
                .with("rejected", rejected)
                .with("version", version)
                .with("deviceChip", device.id());
    }
}
