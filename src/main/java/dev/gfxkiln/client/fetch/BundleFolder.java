package dev.gfxkiln.client.fetch;

import static java.util.Objects.requireNonNull;

import com.google.common.io.MoreFiles;
import com.google.common.io.RecursiveDeleteOption;
import dev.gfxkiln.api.Manifest;
import dev.gfxkiln.blob.Blob;
import dev.gfxkiln.client.AtomicFile;
import dev.gfxkiln.client.FetchedBundle;
import dev.gfxkiln.client.FileDigests;
import dev.gfxkiln.client.Parallel;
import dev.gfxkiln.client.StoredJson;
import dev.gfxkiln.document.Json;
import dev.gfxkiln.failure.Failure;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/**
 * Writes a fetched bundle. A new folder appears whole. In one that exists, every file is first copied beside its place,
 * and manifest.json is absent while they are renamed into it, so a folder with a manifest is never a mixture.
 */
public final class BundleFolder {
    private final Path folder;
    private final FileDigests digests;

    public BundleFolder(Path folder, FileDigests digests) {
        if (Files.exists(folder) && !Files.isDirectory(folder)) {
            throw Failure.badInput("-o: " + folder + " is a file. Name a folder.");
        }
        this.folder = folder;
        this.digests = digests;
    }

    public void write(Fetcher.Checked bundle) throws IOException, InterruptedException {
        boolean fresh = !Files.exists(folder);
        List<Blob> wanted = new ArrayList<>();
        for (Blob blob : bundle.files().keySet()) {
            if (!digests.holds(folder.resolve(blob.name()), blob)) {
                refuseToReplace(blob.name());
                wanted.add(blob);
            }
        }
        refuseToReplace(Manifest.FILE);
        Path draft = Files.createDirectory(AtomicFile.draftOf(fresh ? folder : folder.resolve(Manifest.FILE)));
        try {
            // Copies, not links: a file that is changed in one folder must not change in the cache and in all the
            // others.
            Parallel.each(
                    wanted,
                    blob -> Files.copy(
                            requireNonNull(bundle.files().get(blob)), withParent(draft.resolve(blob.name()))));
            Files.writeString(draft.resolve(Manifest.FILE), bundle.answer().manifest());
            Files.writeString(
                    draft.resolve(Manifest.ATTESTATIONS_FILE),
                    Json.pretty(new FetchedBundle.Attestations(
                            1, bundle.keys().keys(), bundle.answer().attestations())));
            if (fresh) {
                Files.move(draft, folder, StandardCopyOption.ATOMIC_MOVE);
            } else {
                replace(draft, wanted, bundle.files().keySet());
            }
        } finally {
            if (Files.exists(draft)) {
                MoreFiles.deleteRecursively(draft, RecursiveDeleteOption.ALLOW_INSECURE);
            }
        }
        for (Blob blob : wanted) {
            digests.remember(folder.resolve(blob.name()), blob);
        }
    }

    private void refuseToReplace(String name) {
        Path file = folder.resolve(name);
        if (Files.isDirectory(file)
                || (Files.exists(file) && !Files.exists(folder.resolve(Manifest.ATTESTATIONS_FILE)))) {
            throw Failure.badInput(
                    file + " is in the way, and is not from an earlier fetch. Move it, or fetch to another folder.");
        }
    }

    private void replace(Path draft, List<Blob> changed, Set<Blob> all) throws IOException {
        Path manifest = folder.resolve(Manifest.FILE);
        List<Blob> earlier = StoredJson.readCached(manifest, Manifest.class)
                .map(Manifest::contents)
                .orElse(List.of());
        Files.deleteIfExists(manifest);
        moveIn(draft, Manifest.ATTESTATIONS_FILE);
        for (Blob blob : earlier) {
            // A vmfb that the new bundle lacks must not be taken for part of it. A file that its owner changed is
            // theirs.
            if (!all.contains(blob) && digests.holds(folder.resolve(blob.name()), blob)) {
                Files.delete(folder.resolve(blob.name()));
            }
        }
        for (Blob blob : changed) {
            moveIn(draft, blob.name());
        }
        moveIn(draft, Manifest.FILE);
    }

    private void moveIn(Path draft, String name) throws IOException {
        Files.move(draft.resolve(name), withParent(folder.resolve(name)), StandardCopyOption.ATOMIC_MOVE);
    }

    private static Path withParent(Path file) throws IOException {
        Files.createDirectories(requireNonNull(file.getParent()));
        return file;
    }
}
