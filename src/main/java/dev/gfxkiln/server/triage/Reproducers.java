package dev.gfxkiln.server.triage;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.gfxkiln.api.work.Job;
import dev.gfxkiln.blob.Blob;
import dev.gfxkiln.compile.Compiler;
import dev.gfxkiln.mlir.ModelText;
import dev.gfxkiln.server.storage.Blobs;
import jakarta.inject.Singleton;
import jakarta.ws.rs.core.HttpHeaders;
import jakarta.ws.rs.core.Response;
import jakarta.ws.rs.core.StreamingOutput;
import java.io.InputStream;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.TreeMap;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;

/** Packs a failed compile, or a wrong result, for somebody who has no gfxkiln. */
@Singleton
public class Reproducers {
    private final Blobs blobs;
    private final Bisections bisections;
    private final Reductions reductions;

    Reproducers(Blobs blobs, Bisections bisections, Reductions reductions) {
        this.blobs = blobs;
        this.bisections = bisections;
        this.reductions = reductions;
    }

    /** Markdown for IREE's issue tracker. */
    public String bugReport(long targetId, boolean whole) {
        return BugReport.of(reductions.of(targetId, whole), bisections.ofTarget(targetId));
    }

    /** The ZIP archive as a download. Whatever can be refused is refused before its first byte. */
    public Response download(long targetId, boolean whole) {
        Reductions.Case failure = reductions.of(targetId, whole);
        Job.Compile job = failure.compile();
        Map<String, Blob> sources = new LinkedHashMap<>(Map.of(Compiler.INPUT, job.source()));
        job.attachments().forEach(attachment -> sources.putIfAbsent(attachment.name(), attachment));
        Map<String, Blob> files = new LinkedHashMap<>(sources);
        files.putAll(ReproducerRun.of(failure).map(ReproducerRun::files).orElse(Map.of()));
        files.values().forEach(blobs::require);
        Map<String, String> texts = new TreeMap<>(Map.of(
                ReproducerScript.NAME,
                ReproducerScript.of(failure),
                "bug-report.md",
                BugReport.of(failure, bisections.ofTarget(targetId))));
        String folder = "reproducer-" + targetId;
        StreamingOutput archive = out -> {
            // It is closed only when whole: an archive that breaks off must not get a valid ending.
            ZipOutputStream zip = new ZipOutputStream(out);
            zip.setLevel(java.util.zip.Deflater.BEST_SPEED);
            for (Map.Entry<String, String> text : texts.entrySet()) {
                zip.putNextEntry(new ZipEntry(folder + "/" + text.getKey()));
                zip.write(text.getValue().getBytes(UTF_8));
            }
            for (Map.Entry<String, Blob> file : files.entrySet()) {
                zip.putNextEntry(new ZipEntry(folder + "/" + file.getKey()));
                try (InputStream in = blobs.open(file.getValue().sha256(), 0)) {
                    if (sources.containsKey(file.getKey())) {
                        ModelText.copy(in, zip);
                    } else {
                        in.transferTo(zip);
                    }
                }
            }
            zip.close();
        };
        return Response.ok(archive, "application/zip")
                .header(HttpHeaders.CONTENT_DISPOSITION, "attachment; filename=\"" + folder + ".zip\"")
                .build();
    }
}
