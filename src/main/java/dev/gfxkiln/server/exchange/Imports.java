package dev.gfxkiln.server.exchange;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import dev.gfxkiln.api.access.Role;
import dev.gfxkiln.api.access.Token;
import dev.gfxkiln.api.bundle.TagMove;
import dev.gfxkiln.api.bundle.VerificationKey;
import dev.gfxkiln.api.distribution.BundleIndex;
import dev.gfxkiln.api.distribution.ImportRequest;
import dev.gfxkiln.distribution.ExportedModel;
import dev.gfxkiln.document.Texts;
import dev.gfxkiln.failure.Failure;
import dev.gfxkiln.provenance.Attested;
import dev.gfxkiln.provenance.TrustedKeys;
import dev.gfxkiln.server.build.BuildActions;
import dev.gfxkiln.server.bundle.Signer;
import dev.gfxkiln.server.bundle.Tags;
import dev.gfxkiln.server.database.Sql;
import dev.gfxkiln.server.pipeline.Reconciler;
import dev.gfxkiln.server.settings.ServerSettings;
import io.quarkus.runtime.Startup;
import jakarta.inject.Singleton;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** Decides whether an export is believed, and applies what its index says. Call it outside a transaction. */
@Singleton
@Startup
class Imports {
    private static final String KEYS_SETTING = "GFXKILN_IMPORT_KEYS";

    private final Sql sql;
    private final ImportedBundles bundles;
    private final BuildActions actions;
    private final Reconciler reconciler;
    private final Tags tags;
    private final TrustedKeys trusted;

    Imports(
            Sql sql,
            ImportedBundles bundles,
            BuildActions actions,
            Reconciler reconciler,
            Tags tags,
            Signer signer,
            ServerSettings settings) {
        this.sql = sql;
        this.bundles = bundles;
        this.actions = actions;
        this.reconciler = reconciler;
        this.tags = tags;
        trusted = new TrustedKeys(
                Stream.concat(
                                signer.publicKeys().stream().map(VerificationKey::publicKey),
                                settings.importKeys().orElse(List.of()).stream().map(String::strip))
                        .toList(),
                KEYS_SETTING);
    }

    ImportRequest.Answer take(ImportRequest request, Token actor) throws IOException {
        TrustedKeys keys = keys(request, actor);
        BundleIndex index = keys.openIndex(request.index().envelope())
                .orElseThrow(() -> new Failure(
                        Failure.Kind.FORBIDDEN,
                        "The export's index is not signed by a key that this service trusts: it was changed, or its key is new here. It says that its key is "
                                + request.index().keys().stream()
                                        .limit(2)
                                        .map(key -> Texts.start(key.publicKey(), 44))
                                        .collect(joining(" or "))
                                + ". If its exporter confirms that, add it to " + KEYS_SETTING
                                + ", or as an admin pass it with --trust."));
        ExportedModel.requireCurrent(index, "the export", sql.now());
        requireNewest(index);
        if (request.manifest() == null) {
            return new ImportRequest.Answer(
                    null,
                    Stream.concat(revoke(index, actor).stream(), moveTags(index, request.versions(), actor).stream())
                            .toList());
        }
        Attested attested = Attested.check(request.manifest().getBytes(UTF_8), request.attestations(), keys);
        BundleIndex.Entry entry = index.bundles().stream()
                .filter(listed -> listed.manifestSha256().equals(attested.manifestSha256())
                        && listed.state().servable())
                .findFirst()
                .orElseThrow(() -> Failure.failed("The export's index does not serve this bundle."));
        String build = bundles.add(entry, request.manifest(), attested, actor.name());
        reconciler.reconcile(build);
        return new ImportRequest.Answer(build, List.of());
    }

    /** A key that a trusted one has endorsed counts too, so that the exporter can rotate its own. */
    private TrustedKeys keys(ImportRequest request, Token actor) {
        if (!request.trust().isEmpty()) {
            actor.requireAny(List.of(Role.ADMIN));
        }
        TrustedKeys named = new TrustedKeys(
                Stream.concat(trusted.keys().stream(), request.trust().stream().map(String::strip))
                        .toList(),
                "--trust");
        return new TrustedKeys(
                Stream.concat(
                                named.keys().stream(),
                                named.rotatedTo(request.index().keys()).keys().stream())
                        .toList(),
                KEYS_SETTING);
    }

    private void requireNewest(BundleIndex index) {
        if (sql.update("""
                INSERT INTO imported_index AS seen VALUES (?, ?, ?) ON CONFLICT (series) DO UPDATE SET number = excluded.number, issued = excluded.issued
                WHERE excluded.number >= seen.number OR excluded.issued > seen.issued\
                """, index.series(), index.number(), index.issued()) == 0) {
            throw Failure.failed(
                    "The index of " + index.name() + " is number " + index.number()
                            + ", and a newer one has been imported. An older index may hide a revocation, so it is refused. Bring the copy up to date.");
        }
    }

    /** Only bundles that came by an import: what was built here is this service's own to withdraw. */
    private List<String> revoke(BundleIndex index, Token actor) {
        List<String> notes = new ArrayList<>();
        for (BundleIndex.Entry entry :
                index.bundles().stream().filter(listed -> listed.state().lost()).toList()) {
            record Served(long id, boolean imported) {}
            sql.first(Served.class, """
                    SELECT id, NOT EXISTS (SELECT 1 FROM target JOIN build ON build.id = build_id WHERE bundle_id = bundle.id AND NOT from_export) AS imported
                    FROM bundle WHERE name = ? AND version = ? AND manifest_sha256 = ? AND NOT replaced AND state IN ('HELD', 'VALIDATING', 'PUBLISHED')\
                    """, index.name(), entry.version(), entry.manifestSha256())
                    .ifPresent(bundle -> {
                        String why = "Its exporter has it as " + entry.state().word()
                                + (entry.reason() == null ? "" : ": " + entry.reason());
                        if (bundle.imported()) {
                            actions.revoke(bundle.id(), why, actor.name());
                        }
                        notes.add(index.name() + ":" + entry.version() + " for " + entry.chip()
                                + (bundle.imported()
                                        ? " is revoked. "
                                        : " was built here, and is still served. `gfxkiln revoke` withdraws it. ")
                                + Texts.sentence(why));
                    });
        }
        return notes;
    }

    /** A tag that points to a version which was built here stays, so that an export which comes back moves nothing. */
    private List<String> moveTags(BundleIndex index, List<String> versions, Token actor) {
        List<String> notes = new ArrayList<>();
        index.tags().forEach((tag, version) -> {
            if (versions.contains(version)
                    && !sql.exists(
                            "SELECT 1 FROM tag WHERE name = ? AND tag = ? AND (version = ? OR EXISTS (SELECT 1 FROM build WHERE name = tag.name AND version = tag.version AND NOT from_export))",
                            index.name(),
                            tag,
                            version)) {
                try {
                    notes.add(
                            tags.moveByHand(index.name(), tag, new TagMove.Request(version, false, "An import"), actor)
                                    .tagOutcome()
                                    .describe(index.name()));
                } catch (Failure refusal) {
                    notes.add(refusal.message());
                }
            }
        });
        return notes;
    }
}
