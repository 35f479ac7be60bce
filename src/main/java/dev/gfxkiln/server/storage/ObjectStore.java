package dev.gfxkiln.server.storage;

import dev.gfxkiln.failure.Failure;
import dev.gfxkiln.server.limit.WatchedSockets;
import io.minio.BucketExistsArgs;
import io.minio.Checksum;
import io.minio.GetObjectArgs;
import io.minio.GetPresignedObjectUrlArgs;
import io.minio.Http;
import io.minio.ListObjectsArgs;
import io.minio.MakeBucketArgs;
import io.minio.MinioAsyncClient;
import io.minio.MinioClient;
import io.minio.PutObjectAPIArgs;
import io.minio.PutObjectArgs;
import io.minio.RemoveObjectArgs;
import io.minio.Result;
import io.minio.StatObjectArgs;
import io.minio.UploadObjectArgs;
import io.minio.errors.ErrorResponseException;
import io.minio.errors.MinioException;
import io.minio.messages.Item;
import jakarta.inject.Singleton;
import java.io.IOException;
import java.io.InputStream;
import java.io.RandomAccessFile;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.function.BiFunction;
import okhttp3.ConnectionPool;
import okhttp3.Dispatcher;
import okhttp3.MediaType;
import okhttp3.OkHttpClient;
import org.eclipse.microprofile.config.Config;

/** One S3 bucket. An object appears whole or not at all. A store that does not answer is a failure of kind UNAVAILABLE. */
@Singleton
public class ObjectStore {
    /** Up to this size a file passes through the heap. */
    private static final long SMALL_BYTES = 64 << 10;

    private static final long MIN_PART_BYTES = 8 << 20;
    private static final long MAX_PARTS = 9000;

    /** S3 takes 5 GB in one request. */
    private static final long MAX_WHOLE_BYTES = 4L << 30;

    /** Each upload in parts holds one of them in the heap. */
    private final Semaphore uploadsInParts = new Semaphore(2, true);

    private final WatchedSockets sockets = new WatchedSockets("The object store", bytes -> {});
    private final MinioClient client;
    private final MinioClient parts;
    private final MinioAsyncClient wholeFiles;
    private final MinioClient probe;
    private final Duration hang;
    private final Optional<MinioClient> presigner;
    private final String bucket;
    private volatile boolean bucketSeen;

    public ObjectStore(Config config) {
        String endpoint = config.getValue("gfxkiln.s3-endpoint", String.class);
        String region =
                config.getOptionalValue("gfxkiln.s3-region", String.class).orElse("us-east-1");
        String user = config.getValue("gfxkiln.s3-access-key", String.class);
        String secret = config.getValue("gfxkiln.s3-secret-key", String.class);
        hang = Duration.ofSeconds(config.getOptionalValue(WatchedSockets.HANG_SECONDS, Integer.class)
                .orElse(WatchedSockets.DEFAULT_HANG_SECONDS));
        BiFunction<String, OkHttpClient, MinioClient> connect = (url, http) -> MinioClient.builder()
                .endpoint(url)
                .region(region)
                .credentials(user, secret)
                .httpClient(http)
                .build();
        OkHttpClient plain = Http.newDefaultClient();
        // The timeouts are on silence, never on a whole transfer. They end a call that hangs while the store answers
        // others. The store may take minutes to put a large object on its disks before it answers.
        OkHttpClient quick = watched(plain, hang.multipliedBy(3));
        OkHttpClient patient = watched(plain, hang.multipliedBy(30));
        client = connect.apply(endpoint, quick);
        parts = connect.apply(endpoint, patient);
        wholeFiles = MinioAsyncClient.builder()
                .endpoint(endpoint)
                .region(region)
                .credentials(user, secret)
                .httpClient(patient)
                .build();
        probe = connect.apply(endpoint, plain.newBuilder().callTimeout(hang).build());
        presigner = config.getOptionalValue("gfxkiln.s3-public-endpoint", String.class)
                .map(url -> connect.apply(url, plain));
        bucket = config.getOptionalValue("gfxkiln.s3-bucket", String.class).orElse("gfxkiln");
    }

    private OkHttpClient watched(OkHttpClient plain, Duration silence) {
        // By default OkHttp runs five calls to a host at once, and the others wait with no timeout. The callers'
        // threads are limit enough.
        Dispatcher dispatcher = new Dispatcher();
        dispatcher.setMaxRequests(Integer.MAX_VALUE);
        dispatcher.setMaxRequestsPerHost(Integer.MAX_VALUE);
        return plain.newBuilder()
                .dispatcher(dispatcher)
                .connectionPool(new ConnectionPool())
                .socketFactory(sockets)
                .connectTimeout(Duration.ofSeconds(5))
                .readTimeout(silence)
                .writeTimeout(silence)
                .build();
    }

    /** Finds out whether the store hangs. It asks only while somebody waits for the store, since requests may be billed. */
    void checkForHang() {
        if (!sockets.awaited() && !sockets.hung()) {
            return;
        }
        long start = System.nanoTime();
        try {
            probe.bucketExists(BucketExistsArgs.builder().bucket(bucket).build());
        } catch (MinioException | IllegalStateException e) {
            // The client keeps only an error's root cause, which for a timeout is the socket that it closed.
            if (System.nanoTime() - start >= hang.toNanos()) {
                sockets.probeTimedOut();
                return;
            }
        }
        sockets.probeAnswered();
    }

    @FunctionalInterface
    private interface Call<T> {
        T run() throws MinioException, IOException;
    }

    /** Checks that the store answers, and makes the bucket if it is missing. */
    public void prepare() {
        bucketSeen = call(() -> {
            BucketExistsArgs exists = BucketExistsArgs.builder().bucket(bucket).build();
            if (!client.bucketExists(exists)) {
                try {
                    client.makeBucket(MakeBucketArgs.builder().bucket(bucket).build());
                } catch (ErrorResponseException e) {
                    // Another server may have made it first.
                    if (!client.bucketExists(exists)) {
                        throw e;
                    }
                }
            }
            return true;
        });
    }

    public void put(String key, InputStream bytes, long size, String mediaType, Map<String, String> metadata) {
        if (!bucketSeen) {
            prepare();
        }
        PutObjectArgs object = PutObjectArgs.builder().bucket(bucket).object(key).stream(
                        bytes, size, Math.max(MIN_PART_BYTES, size / MAX_PARTS))
                .parallelUploads(1)
                // The client computes its default, CRC32C, a byte at a time.
                .checksum(Checksum.Algorithm.CRC32)
                .contentType(mediaType)
                .userMetadata(metadata)
                .build();
        if (size <= MIN_PART_BYTES) {
            call(() -> client.putObject(object));
            return;
        }
        uploadsInParts.acquireUninterruptibly();
        try {
            call(() -> parts.putObject(object));
        } finally {
            uploadsInParts.release();
        }
    }

    /** A large file goes in one request, straight from the disk. Parts would wait for each other, and be joined by a copy. */
    public void put(String key, Path file, String mediaType, Map<String, String> metadata) throws IOException {
        long size = Files.size(file);
        if (size <= SMALL_BYTES || size > MAX_WHOLE_BYTES) {
            try (InputStream bytes = Files.newInputStream(file)) {
                put(key, bytes, size, mediaType, metadata);
            }
            return;
        }
        if (!bucketSeen) {
            prepare();
        }
        try (RandomAccessFile bytes = new RandomAccessFile(file.toFile(), "r")) {
            call(() -> {
                UploadObjectArgs object = UploadObjectArgs.builder()
                        .bucket(bucket)
                        .object(key)
                        .filename(file.toString())
                        .userMetadata(metadata)
                        .build();
                return wholeFiles
                        .putObject(new PutObjectAPIArgs(object, bytes, size, MediaType.get(mediaType), checksum(bytes)))
                        .join();
            });
        }
    }

    /** The request's signature covers this, and not the bytes: S3Proxy would hold signed bytes in its heap. */
    private static Http.Headers checksum(RandomAccessFile file) throws MinioException, IOException {
        Map<Checksum.Algorithm, Checksum.Hasher> crc =
                Map.of(Checksum.Algorithm.CRC32, Checksum.Algorithm.CRC32.hasher());
        Checksum.update(crc, file, file.length());
        file.seek(0);
        Http.Headers headers = Checksum.makeHeaders(crc, false, false);
        headers.put(Http.Headers.X_AMZ_CONTENT_SHA256, Checksum.UNSIGNED_PAYLOAD);
        return headers;
    }

    public Optional<Long> size(String key) {
        return unlessMissing(() -> client.statObject(
                        StatObjectArgs.builder().bucket(bucket).object(key).build())
                .size());
    }

    /** The object's bytes from {@code offset} on. */
    public Optional<InputStream> open(String key, long offset) {
        GetObjectArgs.Builder request = GetObjectArgs.builder().bucket(bucket).object(key);
        return unlessMissing(() -> client.getObject((offset == 0 ? request : request.offset(offset)).build()));
    }

    /** A URL that needs no credentials for an hour; empty unless the operator says where clients reach the store. */
    public Optional<URI> presign(String key) {
        return presigner.map(signer ->
                URI.create(call(() -> signer.getPresignedObjectUrl(GetPresignedObjectUrlArgs.builder()
                        .method(Http.Method.GET)
                        .bucket(bucket)
                        .object(key)
                        .expiry(1, TimeUnit.HOURS)
                        .build()))));
    }

    public void delete(String key) {
        call(() -> {
            client.removeObject(
                    RemoveObjectArgs.builder().bucket(bucket).object(key).build());
            return true;
        });
    }

    public List<String> keys(String prefix) {
        return call(() -> {
            List<String> keys = new ArrayList<>();
            for (Result<Item> item : client.listObjects(ListObjectsArgs.builder()
                    .bucket(bucket)
                    .prefix(prefix)
                    .recursive(true)
                    .build())) {
                keys.add(item.get().objectName());
            }
            return keys;
        });
    }

    private <T> Optional<T> unlessMissing(Call<T> call) {
        return call(() -> {
            try {
                return Optional.of(call.run());
            } catch (ErrorResponseException e) {
                if (e.response().code() == 404) {
                    return Optional.empty();
                }
                throw e;
            }
        });
    }

    private <T> T call(Call<T> call) {
        try {
            return call.run();
        } catch (MinioException | IOException | CompletionException | IllegalStateException e) {
            String cause = sockets.hung() ? "is not answering. Try again." : "failed: " + e.getMessage();
            throw new Failure(Failure.Kind.UNAVAILABLE, "The object store (bucket " + bucket + ") " + cause, e);
        }
    }
}
