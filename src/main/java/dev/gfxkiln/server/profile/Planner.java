package dev.gfxkiln.server.profile;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.gfxkiln.api.Names;
import dev.gfxkiln.api.build.BuildRequest;
import dev.gfxkiln.api.build.CompilePlan;
import dev.gfxkiln.api.build.ModuleOverride;
import dev.gfxkiln.api.build.ModuleRequest;
import dev.gfxkiln.api.profile.FlagsAnswer;
import dev.gfxkiln.api.profile.FlagsRequest;
import dev.gfxkiln.api.toolchain.ToolchainRef;
import dev.gfxkiln.blob.Blob;
import dev.gfxkiln.chip.Chip;
import dev.gfxkiln.chip.ChipCatalog;
import dev.gfxkiln.document.Json;
import dev.gfxkiln.failure.Failure;
import dev.gfxkiln.profile.AllowList;
import dev.gfxkiln.profile.Argument;
import dev.gfxkiln.profile.BuildTable;
import dev.gfxkiln.profile.ChipRefusal;
import dev.gfxkiln.profile.ErrorContext;
import dev.gfxkiln.profile.FlagChange;
import dev.gfxkiln.profile.FlagResolver;
import dev.gfxkiln.profile.FlagRules;
import dev.gfxkiln.profile.FlagSubject;
import dev.gfxkiln.profile.Notes;
import dev.gfxkiln.profile.ProfileChain;
import dev.gfxkiln.profile.ResolvedFlags;
import dev.gfxkiln.profile.SpecFlag;
import dev.gfxkiln.profile.SpecIntrinsics;
import dev.gfxkiln.server.limit.HeapBudget;
import dev.gfxkiln.server.storage.Blobs;
import dev.gfxkiln.server.toolchain.Toolchains;
import jakarta.inject.Singleton;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Settles a target's toolchain, source and flags, and has the very compiler accept them before anything is queued. */
@Singleton
public class Planner {
    private static final int MAX_OVERRIDES = 200;
    private static final long MAX_PLAN_BYTES = 128 << 10;

    /** A build's plans are read together at every look at it. */
    private static final long MAX_BUILD_PLAN_BYTES = 8 << 20;

    /** A spec may be 16 MiB, and every target of a build may name it. */
    private final Cache<Blob, Set<String>> specPrefixes =
            Caffeine.newBuilder().executor(Runnable::run).maximumSize(1000).build();

    private final Profiles profiles;
    private final CompilerFacts compilers;
    private final Toolchains toolchains;
    private final Blobs blobs;

    Planner(Profiles profiles, CompilerFacts compilers, Toolchains toolchains, Blobs blobs) {
        this.profiles = profiles;
        this.compilers = compilers;
        this.toolchains = toolchains;
        this.blobs = blobs;
    }

    /** Refuses what is wrong whatever the chip, also in overrides that no target matches. It installs nothing. */
    public void check(BuildRequest request) {
        profiles.chain(request.profile(), request.profileYaml(), request.attachments());
        AllowList allowList = new AllowList(FlagRules.standard());
        allowList.check(request.flags());
        for (ModuleRequest module : request.modules()) {
            ErrorContext.checking("module " + module.name(), () -> {
                allowList.check(module.flags());
                if (module.overrides().size() > MAX_OVERRIDES) {
                    throw Failure.badInput(
                            module.overrides().size() + " overrides are more than the limit of " + MAX_OVERRIDES + ".");
                }
                for (ModuleOverride override : module.overrides()) {
                    override.when().check();
                    allowList.check(flagsOf(override));
                    override.remove().forEach(Argument::parse);
                }
            });
        }
    }

    /** Refuses a toolchain or a profile that no request could use. It installs the toolchain. */
    public void checkChange(
            @Nullable String toolchain,
            @Nullable String profile,
            @Nullable String profileYaml,
            List<Blob> attachments) {
        profiles.chain(profile, profileYaml, attachments);
        if (toolchain != null) {
            toolchains.require(toolchain);
        }
    }

    /** Why the toolchain does not take the chip at all, if it does not. */
    public Optional<String> whyNotBuilt(String toolchain, Chip chip) {
        return compilers
                .choice()
                .refusal(toolchain, chip)
                .filter(refusal -> !refusal.crash())
                .map(ChipRefusal::reason);
    }

    /** The toolchain depends only on the chip and the profile, so all modules of a chip get the same one. */
    public CompilePlan plan(BuildRequest request, ModuleRequest module, String chip, @Nullable String toolchain) {
        Notes notes = new Notes();
        ProfileChain profile = profiles.chain(request.profile(), request.profileYaml(), request.attachments());
        FlagSubject subject = subject(chip, module.name(), profile, toolchain, notes);
        List<FlagChange> changes = new ArrayList<>(profile.changes(subject));
        changes.add(new FlagChange("module " + module.name(), List.of(), module.flags(), request.attachments()));
        Blob source = module.source();
        for (ModuleOverride override : module.overrides()) {
            if (override.when().matches(subject)) {
                changes.add(change(module, override, request.attachments()));
                source = Objects.requireNonNullElse(override.source(), source);
            }
        }
        changes.add(new FlagChange("request", List.of(), request.flags(), request.attachments()));
        ToolchainRef ref = toolchains.require(subject.toolchain());
        ResolvedFlags resolved = resolve(subject, ref, changes, notes);
        CompilePlan plan = new CompilePlan(
                subject.chip().id(),
                ref,
                source,
                resolved.flags(),
                resolved.attachments(),
                resolved.specMustMatch(),
                profile.name(),
                profile.digest(),
                notes.all(),
                notes.warnings());
        requireWithinLimit(plan, request, module);
        return plan;
    }

    private static void requireWithinLimit(CompilePlan plan, BuildRequest request, ModuleRequest module) {
        long targets = (long) request.modules().size()
                * request.chips().size()
                * Math.max(1, request.toolchains().size());
        long limit = Math.min(MAX_PLAN_BYTES, MAX_BUILD_PLAN_BYTES / targets);
        long size = Json.size(plan);
        if (size > limit) {
            throw Failure.tooLarge("The flags and notes of " + module.name() + " for " + plan.chip() + " are " + size
                    + " bytes, and the limit in a build of this many targets is " + limit
                    + ". Give fewer flags, or split the build.");
        }
    }

    FlagsAnswer flags(FlagsRequest request) {
        Notes notes = new Notes();
        AllowList allowList = new AllowList(FlagRules.standard());
        allowList.check(request.moduleFlags());
        allowList.check(request.flags());
        String module = request.module() == null ? "" : Names.require("module", request.module());
        ProfileChain profile = profiles.chain(request.profile(), request.profileYaml(), request.attachments());
        FlagSubject subject = subject(request.chip(), module, profile, request.toolchain(), notes);
        List<FlagChange> changes = new ArrayList<>(profile.changes(subject));
        changes.add(
                new FlagChange(("module " + module).strip(), List.of(), request.moduleFlags(), request.attachments()));
        changes.add(new FlagChange("request", List.of(), request.flags(), request.attachments()));
        ResolvedFlags resolved = resolve(subject, toolchains.require(subject.toolchain()), changes, notes);
        return new FlagsAnswer(
                subject.chip().id(),
                subject.toolchain(),
                profile.name(),
                resolved.flags(),
                resolved.attachments(),
                notes.all(),
                notes.warnings());
    }

    private FlagSubject subject(
            String typed, String module, ProfileChain profile, @Nullable String toolchain, Notes notes) {
        Chip chip = ChipCatalog.standard().parse(typed);
        String version = compilers.choice().choose(chip, profile, toolchain == null ? null : toolchain.strip(), notes);
        return new FlagSubject(BuildTable.standard().output(chip, version, notes), module, version);
    }

    private ResolvedFlags resolve(FlagSubject subject, ToolchainRef toolchain, List<FlagChange> changes, Notes notes) {
        ResolvedFlags resolved =
                FlagResolver.resolve(FlagRules.standard(), compilers.options(toolchain), subject, changes, notes);
        resolved.attachments().forEach(spec -> SpecIntrinsics.check(spec, prefixes(spec), subject));
        compilers.requireAccepted(toolchain, resolved.arguments());
        return resolved;
    }

    private Set<String> prefixes(Blob spec) {
        blobs.require(spec);
        // Not computed inside the cache, whose lock would be held while the request waits for room in the heap.
        Set<String> prefixes = specPrefixes.getIfPresent(spec);
        if (prefixes == null) {
            prefixes = SpecIntrinsics.prefixes(spec, text(spec));
            specPrefixes.put(spec, prefixes);
        }
        return prefixes;
    }

    private String text(Blob spec) {
        HeapBudget.reserve(spec.size());
        try (InputStream in = blobs.open(spec.sha256(), 0)) {
            // Bytecode keeps the intrinsics' names as plain bytes, and UTF-16 differs only by its zeros.
            return new String(in.readNBytes(SpecFlag.MAX_BYTES), StandardCharsets.ISO_8859_1)
                    .replace("\0", spec.extension().equals("mlirbc") ? " " : "");
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static FlagChange change(ModuleRequest module, ModuleOverride override, List<Blob> attachments) {
        List<Blob> files = new ArrayList<>();
        Stream.of(override.tuningSpec(), override.transformLibrary())
                .filter(Objects::nonNull)
                .forEach(files::add);
        files.addAll(attachments);
        return new FlagChange(
                "module " + module.name() + " (" + override.when().describe() + ")",
                override.remove(),
                flagsOf(override),
                files);
    }

    private static List<String> flagsOf(ModuleOverride override) {
        List<String> flags = new ArrayList<>(override.flags());
        if (override.tuningSpec() != null) {
            flags.add("--" + SpecFlag.TUNING_SPEC + "=" + override.tuningSpec().name());
        }
        if (override.transformLibrary() != null) {
            flags.add("--" + SpecFlag.TRANSFORM_LIBRARY + "="
                    + override.transformLibrary().name());
        }
        return flags;
    }
}
