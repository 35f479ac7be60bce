package dev.gfxkiln.client.spec;

import static java.util.Objects.requireNonNull;

import dev.gfxkiln.failure.Failure;
import java.io.IOException;
import java.nio.file.FileSystemLoopException;
import java.nio.file.FileVisitOption;
import java.nio.file.FileVisitResult;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.SimpleFileVisitor;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Keeps a symbolic link from bringing a file from elsewhere into a build. Whoever reads a spec sees where its paths
 * lead, but not where a link that came with a checkout or an archive does.
 */
public final class SymbolicLinks {
    private SymbolicLinks() {}

    /**
     * Resolves a path that a spec or a profile in {@code folder} writes. No link on a relative path may lead out of the
     * folder, or out of the highest one that the path climbs to. An absolute path is about this machine, links and all.
     */
    public static Path resolve(Path folder, String written) throws IOException {
        return resolve(folder, written, true);
    }

    /** @param mayBeHidden false where any bytes would be published, so that no link brings in .env or .git/config */
    static Path resolve(Path folder, String written, boolean mayBeHidden) throws IOException {
        Path path = folder.resolve(written).normalize();
        if (!Path.of(written).isAbsolute()) {
            Path boundary = folder.normalize();
            while (!path.startsWith(boundary)) {
                boundary = requireNonNull(boundary.getParent());
            }
            requireWithin(boundary, path, mayBeHidden);
        }
        return path;
    }

    /** How a spec in the folder names a file that the user chose: relative to it, unless {@link #resolve} would refuse that. */
    public static String write(Path folder, Path file) throws IOException {
        String relative = folder.relativize(file).toString();
        try {
            resolve(folder, relative);
            return relative;
        } catch (Failure linked) {
            return file.toAbsolutePath().toString();
        }
    }

    /** The files in a folder and below it, in order, without the hidden ones. No link may lead out of it. */
    static List<Path> filesIn(Path folder) throws IOException {
        List<Path> files = new ArrayList<>();
        Files.walkFileTree(folder, Set.of(FileVisitOption.FOLLOW_LINKS), Integer.MAX_VALUE, new SimpleFileVisitor<>() {
            @Override
            public FileVisitResult preVisitDirectory(Path directory, BasicFileAttributes attributes)
                    throws IOException {
                return admit(directory) ? FileVisitResult.CONTINUE : FileVisitResult.SKIP_SUBTREE;
            }

            @Override
            public FileVisitResult visitFile(Path file, BasicFileAttributes attributes) throws IOException {
                if (admit(file) && attributes.isRegularFile()) {
                    files.add(file);
                }
                return FileVisitResult.CONTINUE;
            }

            @Override
            public FileVisitResult visitFileFailed(Path file, IOException cause) throws IOException {
                if (!admit(file)) {
                    return FileVisitResult.CONTINUE;
                }
                if (cause instanceof FileSystemLoopException) {
                    throw Failure.badInput(file + " is a symbolic link to a folder that it lies in. Remove it.");
                }
                throw cause;
            }

            private boolean admit(Path entry) throws IOException {
                if (hidden(folder, entry)) {
                    return false;
                }
                requireWithin(folder, entry, false);
                return true;
            }
        });
        return files.stream().sorted().toList();
    }

    private static void requireWithin(Path folder, Path path, boolean mayBeHidden) throws IOException {
        for (Path step : steps(folder, path)) {
            if (!Files.isSymbolicLink(step)) {
                continue;
            }
            if (!Files.exists(step)) {
                throw Failure.badInput(step + " is a symbolic link to " + Files.readSymbolicLink(step)
                        + ", which leads to no file. Restore the file, or remove the link.");
            }
            Path target = step.toRealPath();
            Path boundary = folder.toRealPath();
            boolean inside = target.startsWith(boundary);
            if (!(inside && (mayBeHidden || !hidden(boundary, target))) && !isBlobOfItsSnapshot(step, target)) {
                throw Failure.badInput(step + " is a symbolic link to " + target + ", which is "
                        + (inside ? "hidden" : "outside " + folder)
                        + ". If that is meant to be published, put a copy in the link's place, or write the file's own"
                        + " path in the spec.");
            }
        }
    }

    /** Each path on the way from the folder down to {@code path}, without the folder itself. */
    private static List<Path> steps(Path folder, Path path) {
        return Stream.iterate(folder.getNameCount() + 1, count -> count <= path.getNameCount(), count -> count + 1)
                .map(count -> folder.resolve(path.subpath(folder.getNameCount(), count)))
                .toList();
    }

    private static boolean hidden(Path folder, Path path) {
        return steps(folder, path).stream()
                .anyMatch(step -> String.valueOf(step.getFileName()).startsWith("."));
    }

    /**
     * Hugging Face's cache has each file as REPOSITORY/snapshots/REVISION/PATH, a link into REPOSITORY/blobs. A blob
     * there may in turn be a link into the marked store that all the cache's repositories share, blobs/PREFIX/HASH.
     */
    private static boolean isBlobOfItsSnapshot(Path link, Path target) throws IOException {
        Path holder = target.getParent();
        return holder != null
                && Files.isRegularFile(target)
                && Stream.iterate(requireNonNull(link.getParent()).toRealPath(), Objects::nonNull, Path::getParent)
                        .filter(above -> above.endsWith("snapshots"))
                        .anyMatch(snapshots -> {
                            Path shared = snapshots.resolve("../../blobs").normalize();
                            return holder.equals(snapshots.resolveSibling("blobs"))
                                    || (shared.equals(holder.getParent())
                                            && Files.exists(shared.resolve(".huggingface-shared-blobs")));
                        });
    }
}
