package dev.gfxkiln.server.storage;

import static java.util.Objects.requireNonNullElse;

import jakarta.inject.Singleton;
import jakarta.ws.rs.core.HttpHeaders;
import jakarta.ws.rs.core.MediaType;
import jakarta.ws.rs.core.Response;
import jakarta.ws.rs.core.StreamingOutput;
import java.io.InputStream;
import java.net.URI;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Answers a request for a blob: by a redirect to the store where clients can reach it, or else by streaming it. */
@Singleton
public class Downloads {
    private static final Pattern RANGE = Pattern.compile("bytes=(\\d{0,18})-(\\d{0,18})");

    private final Blobs blobs;
    private final ObjectStore store;

    Downloads(Blobs blobs, ObjectStore store) {
        this.blobs = blobs;
        this.store = store;
    }

    /** @param range the request's Range header; one of several ranges is answered with the whole, as HTTP allows */
    public Response.ResponseBuilder respond(String sha256, @Nullable String range) {
        long size = blobs.recordedSize(sha256).orElseThrow(() -> Blobs.missing(sha256));
        Optional<URI> direct = store.presign(Blobs.key(sha256));
        if (direct.isPresent()) {
            return Response.temporaryRedirect(direct.get());
        }
        Matcher asked = RANGE.matcher(requireNonNullElse(range, ""));
        if (!asked.matches() || (asked.group(1) + asked.group(2)).isEmpty()) {
            return stream(Response.ok(), sha256, 0, size);
        }
        boolean suffix = asked.group(1).isEmpty();
        long first = suffix ? Math.max(0, size - Long.parseLong(asked.group(2))) : Long.parseLong(asked.group(1));
        long last = suffix || asked.group(2).isEmpty() ? size - 1 : Math.min(size - 1, Long.parseLong(asked.group(2)));
        if (first > last) {
            return Response.status(416).header("Content-Range", "bytes */" + size);
        }
        return stream(
                Response.status(206).header("Content-Range", "bytes " + first + "-" + last + "/" + size),
                sha256,
                first,
                last - first + 1);
    }

    private Response.ResponseBuilder stream(Response.ResponseBuilder response, String sha256, long first, long length) {
        // Asked before the status is sent, so that a lost object is a 404 and not a cut 200.
        if (store.size(Blobs.key(sha256)).isEmpty()) {
            throw Blobs.missing(sha256);
        }
        StreamingOutput body = out -> {
            try (InputStream in = blobs.open(sha256, first)) {
                byte[] buffer = new byte[(int) Math.min(length, 1 << 17)];
                for (long left = length; left > 0; left -= buffer.length) {
                    int wanted = (int) Math.min(left, buffer.length);
                    if (in.readNBytes(buffer, 0, wanted) < wanted) {
                        throw new java.io.EOFException("The stored object " + sha256 + " is cut short");
                    }
                    out.write(buffer, 0, wanted);
                }
            }
        };
        return response.entity(body)
                .type(MediaType.APPLICATION_OCTET_STREAM)
                .header(HttpHeaders.CONTENT_LENGTH, length)
                .header("Accept-Ranges", "bytes")
                .header("X-Content-Type-Options", "nosniff")
                .header(HttpHeaders.ETAG, '"' + sha256 + '"');
    }
}
