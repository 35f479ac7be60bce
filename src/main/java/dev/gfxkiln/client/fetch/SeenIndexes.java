package dev.gfxkiln.client.fetch;

import dev.gfxkiln.api.distribution.BundleIndex;
import dev.gfxkiln.blob.Sha256;
import dev.gfxkiln.client.StoredJson;
import dev.gfxkiln.document.Json;
import dev.gfxkiln.failure.Failure;
import dev.gfxkiln.files.AtomicWrite;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/**
 * The newest index that this machine has seen in each series, and at each address. The first catches an old copy wherever it
 * lies, and the second an old index of another export in the place of this one's. The Python client shares these files.
 */
final class SeenIndexes {
    private final Path folder;

    record Seen(int formatVersion, long number, long issuedMillis) {}

    /** Not in the cache, which may be emptied. */
    SeenIndexes(Path home) {
        folder = home.resolve("indexes");
    }

    /** Refuses an index that is older than one before it, and otherwise remembers it. */
    void admit(BundleIndex index, String address) throws IOException {
        Seen now = new Seen(1, index.number(), index.issued().toEpochMilli());
        for (String key : List.of("series " + index.series(), "source " + address + " " + index.name())) {
            Path file = folder.resolve(Sha256.of(key).substring(0, 16) + ".json");
            Optional<Seen> before = StoredJson.readCached(file, Seen.class);
            // A service that was restored from a backup may count from a lower number, but its clock has gone on.
            if (before.isPresent()
                    && now.number() < before.get().number()
                    && now.issuedMillis() <= before.get().issuedMillis()) {
                throw Failure.failed("The index of " + index.name() + " in " + address + " is number " + now.number()
                        + ", and this machine has seen number " + before.get().number()
                        + ". An older index may hide a revocation, so it is refused. Bring the copy up to date.");
            }
            if (!before.equals(Optional.of(now))) {
                AtomicWrite.text(file, Json.write(now));
            }
        }
    }
}
