package dev.gfxkiln.server.storage;

import dev.gfxkiln.failure.Failure;
import io.minio.BucketExistsArgs;
import io.minio.Checksum;
import io.minio.GetObjectArgs;
import io.minio.GetPresignedObjectUrlArgs;
import io.minio.Http;
import io.minio.ListObjectsArgs;
import io.minio.MakeBucketArgs;
import io.minio.MinioClient;
import io.minio.PutObjectArgs;
import io.minio.RemoveObjectArgs;
import io.minio.Result;
import io.minio.StatObjectArgs;
import io.minio.errors.ErrorResponseException;
import io.minio.errors.MinioException;
import io.minio.messages.Item;
import jakarta.inject.Singleton;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.eclipse.microprofile.config.Config;

/** One S3 bucket. An object appears whole or not at all. A store that does not answer is a failure of kind UNAVAILABLE. */
@Singleton
public class ObjectStore {
    private static final long MIN_PART_BYTES = 8 << 20;
    private static final long MAX_PARTS = 9000;

    /** Each upload holds one part in the heap. */
    private final Semaphore uploads = new Semaphore(4, true);

    private final MinioClient client;
    private final Optional<MinioClient> presigner;
    private final String bucket;
    private volatile boolean bucketSeen;

    public ObjectStore(Config config) {
        Function<String, MinioClient> connect = endpoint -> MinioClient.builder()
                .endpoint(endpoint)
                .region(config.getOptionalValue("gfxkiln.s3-region", String.class)
                        .orElse("us-east-1"))
                .credentials(
                        config.getValue("gfxkiln.s3-access-key", String.class),
                        config.getValue("gfxkiln.s3-secret-key", String.class))
                .build();
        client = connect.apply(config.getValue("gfxkiln.s3-endpoint", String.class));
        client.setTimeout(5_000, 120_000, 300_000);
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
