package dev.gfxkiln.cli;

import dev.gfxkiln.api.bundle.ResolveRequest;
import dev.gfxkiln.chip.report.Detection;
import dev.gfxkiln.client.Connection;
import dev.gfxkiln.client.fetch.Fetcher;
import dev.gfxkiln.client.fetch.InstalledRuntime;
import dev.gfxkiln.client.fetch.LockFile;
import dev.gfxkiln.client.fetch.RequestedMachine;
import dev.gfxkiln.failure.Failure;
import dev.gfxkiln.provenance.TrustedKeys;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** How {@code fetch} and {@code run} get the bundle for a machine. */
final class FetchOptions {
    @Mixin
    BundleOptions wanted = new BundleOptions();

    @Option(names = "--chip", paramLabel = "CHIP", description = "The machine's chip; by default it is detected.")
    private @Nullable String chip;

    @Option(
            names = "--report",
            paramLabel = "FILE",
            description = "Another machine's rocminfo or the like; - for standard input.")
    private @Nullable String report;

    @Option(
            names = "--runtime",
            paramLabel = "VERSION",
            description = "The IREE runtime; by default that on PATH or in the active Python.")
    private @Nullable String runtime;

    @Option(names = "--locked", description = "Take only what the lock file pins, signed by its keys.")
    private boolean locked;

    @Option(names = "--offline", description = "Ask no service, and take what the cache has.")
    private boolean offline;

    @Option(
            names = "--max-stale",
            paramLabel = "TIME",
            description = "When the service cannot be reached, take a cached answer up to this old, such as 12h or 7d.")
    private @Nullable String maxStale;

    /** A request, and the means to answer it. */
    record Prepared(
            ResolveRequest request,
            Fetcher fetcher,
            boolean offline,
            @Nullable Duration maxAge) {
        Fetcher.Checked fetch(ResolveRequest asked) throws IOException, InterruptedException {
            return offline ? fetcher.cached(asked, maxAge) : fetcher.fetchOrCached(asked, maxAge);
        }
    }

    /** The option that rules out a bundle which does not exist yet, if any does. */
    Optional<String> takingOnlyWhatExists() {
        return Optional.ofNullable(
                locked() ? "--locked" : offline ? "--offline" : wanted.from != null ? "--from" : null);
    }

    boolean namesRuntime() {
        return runtime != null;
    }

    Prepared prepare(Terminal terminal, Connection service, Consumer<String> notes)
            throws IOException, InterruptedException {
        Duration maxAge = maxStale == null ? null : WaitOptions.duration("--max-stale", maxStale);
        Path lockFile = wanted.lockFile(terminal);
        Optional<LockFile.Entry> lock = locked()
                ? Optional.of(LockFile.read(lockFile).require(lockFile, wanted.model(), wanted.variant()))
                : Optional.empty();
        Optional<TrustedKeys> lockedKeys = lock.map(entry -> entry.trusted(lockFile));
        return new Prepared(
                request(terminal, lock),
                new Fetcher(
                        wanted.source(terminal, service),
                        terminal.home(),
                        BundleOptions.pins(terminal),
                        keys -> lockedKeys,
                        notes),
                offline,
                maxAge);
    }

    private boolean locked() {
        return locked || wanted.lockFile != null;
    }

    private ResolveRequest request(Terminal terminal, Optional<LockFile.Entry> lock)
            throws IOException, InterruptedException {
        if (runtime != null && !runtime.matches("\\w[\\w.+-]{0,99}")) {
            throw Failure.badInput("--runtime: '" + runtime + "' is not an IREE version, such as 3.14.0.");
        }
        return new ResolveRequest(
                wanted.model().name(),
                lock.isPresent() ? lock.get().version() : wanted.model().version(),
                wanted.variant(),
                device(terminal),
                null,
                runtime != null
                        ? runtime
                        : InstalledRuntime.find(terminal.environment()).orElse(null),
                wanted.accept(),
                RequestedMachine.operatingSystem(),
                lock.map(LockFile.Entry::manifests).orElse(List.of()));
    }

    private String device(Terminal terminal) throws IOException {
        if (chip != null && report != null) {
            throw Failure.badInput("--chip and --report both name the machine's chip. Keep one.");
        }
        if (chip != null) {
            return RequestedMachine.named(chip);
        }
        Detection detection = DetectCommand.detect(terminal, report);
        detection.notes().forEach(note -> terminal.err().println(BuildProgress.plain(note)));
        return RequestedMachine.detected(detection);
    }
}
