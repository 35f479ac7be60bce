package dev.gfxkiln.server.settings;

import io.quarkus.runtime.annotations.StaticInitSafe;
import io.smallrye.config.ConfigMapping;
import io.smallrye.config.WithDefault;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/**
 * The server's own settings, which docs/operations.md explains: {@code leaseSeconds} is GFXKILN_LEASE_SECONDS. Those
 * that Quarkus reads are in application.properties. Request filters need these before Quarkus's run-time phase.
 */
@StaticInitSafe
@ConfigMapping(prefix = "gfxkiln")
public interface ServerSettings {
    Optional<Path> home();

    Optional<String> adminToken();

    Optional<String> workerToken();

    Optional<List<Path>> signingKeyFile();

    Optional<List<String>> importKeys();

    @WithDefault("false")
    boolean anonymousRead();

    @WithDefault("1000")
    int requestsPerSecond();

    @WithDefault("68719476736")
    long maxBlobBytes();

    Optional<Integer> retentionDays();

    Optional<Path> profiles();

    Optional<List<String>> pools();

    @WithDefault("15")
    int leaseSeconds();

    @WithDefault("1440")
    long queueTimeoutMinutes();

    @WithDefault("false")
    boolean revalidateOnNewDriver();

    Optional<String> kafkaBootstrap();

    Optional<Path> kafkaPropertiesFile();

    @WithDefault("gfxkiln.events")
    String kafkaEventsTopic();

    Optional<String> kafkaRequestsTopic();

    /** An operator's own remedies, which are tried before the shipped ones. */
    Optional<Path> remediesFile();
}
