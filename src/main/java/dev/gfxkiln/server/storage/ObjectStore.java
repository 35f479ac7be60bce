package dev.gfxkiln.server.storage;

import dev.gfxkiln.failure.Failure;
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
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import okhttp3.MediaType;
import org.eclipse.microprofile.config.Config;

/** One S3 bucket. An object appears whole or not at all. A store that does not answer is a failure of kind UNAVAILABLE. */
@Singleton
public class ObjectStore {
    private static final long MIN_PART_BYTES = 8 << 20;
    private static final long MAX_PARTS = 9000;

    /** S3 takes 5 GB in one request. */
    private static final long MAX_WHOLE_BYTES = 4L << 30;

    /** Each upload from a stream holds one part in the heap. */
    private final Semaphore uploads = new Semaphore(4, true);

    private final MinioClient client;
    private final MinioAsyncClient wholeFiles;
    private final Optional<MinioClient> presigner;
    private final String bucket;
    private volatile boolean bucketSeen;

    public ObjectStore(Config config) {
        String endpoint = config.getValue("gfxkiln.s3-endpoint", String.class);
        String region =
                config.getOptionalValue("gfxkiln.s3-region", String.class).orElse("us-east-1");
        String user = config.getValue("gfxkiln.s3-access-key", String.class);
        String secret = config.getValue("gfxkiln.s3-secret-key", String.class);
        Function<String, MinioClient> connect = url -> MinioClient.builder()
                .endpoint(url)
                .region(region)
                .credentials(user, secret)
                .build();
        client = connect.apply(endpoint);
        client.setTimeout(5_000, 120_000, 300_000);
        wholeFiles = MinioAsyncClient.builder()
                .endpoint(endpoint)
                .region(region)
                .credentials(user, secret)
                .build();
        wholeFiles.setTimeout(5_000, 120_000, 300_000);
        presigner = config.getOptionalValue("gfxkiln.s3-public-endpoint", String.class)
                .map(connect);
        bucket = config.getOptionalValue("gfxkiln.s3-bucket", String.class).orElse("gfxkiln");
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
        uploads.acquireUninterruptibly();
        try {
            call(() -> client.putObject(PutObjectArgs.builder().bucket(bucket).object(key).stream(
                            bytes, size, Math.max(MIN_PART_BYTES, size / MAX_PARTS))
                    .parallelUploads(1)
                    // The client computes its default, CRC32C, a byte at a time.
                    .checksum(Checksum.Algorithm.CRC32)
                    .contentType(mediaType)
                    .userMetadata(metadata)
                    .build()));
        } finally {
            uploads.release();
        }
    }

    /** A large file goes in one request, straight from the disk. Parts would wait for each other, and be joined by a copy. */
    public void put(String key, Path file, String mediaType, Map<String, String> metadata) throws IOException {
        long size = Files.size(file);
        if (size <= MIN_PART_BYTES || size > MAX_WHOLE_BYTES) {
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
            throw new Failure(
                    Failure.Kind.UNAVAILABLE, "The object store (bucket " + bucket + ") failed: " + e.getMessage(), e);
        }
    }
}
