package dev.gfxkiln.server.build;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.node.NullNode;
import dev.gfxkiln.api.build.BuildRequest;
import dev.gfxkiln.api.build.ModuleRequest;
import dev.gfxkiln.api.build.OnnxOptions;
import dev.gfxkiln.api.export.ExportOptions;
import dev.gfxkiln.chip.Backend;
import dev.gfxkiln.chip.Chip;
import dev.gfxkiln.profile.BuildTable;
import dev.gfxkiln.profile.Profile;
import dev.gfxkiln.profile.Versions;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Lists the changes that are worth trying for a bundle that IREE fails on, the mildest first. It reads nothing.
 *
 * @param request narrowed to the bundle's chip and toolchain
 * @param ran the bundle compiled, and gave wrong numbers
 * @param served its bytes could be fetched, so its slot cannot take others
 * @param releases those that the service has, newest first
 * @param batch the name of the failing module's first dimension, if that is dynamic
 * @param export the options that the model was exported with, if it was
 */
record RequestChanges(
        BuildRequest request,
        Chip chip,
        String toolchain,
        boolean ran,
        boolean served,
        List<String> releases,
        @Nullable String batch,
        @Nullable ExportOptions export) {
    private static final int MAX_SINGLE_FLAGS = 4;
    private static final int MAX_RELEASES = 2;

    List<RequestChange> all() {
        return Stream.of(inAnotherVariant(), withoutFlags(), otherReleases(), otherChips(), fixedBatch(), inF32())
                .flatMap(Function.identity())
                .toList();
    }

    /** Bytes that were served are never repaired in place. Under another name they can be. */
    private Stream<RequestChange> inAnotherVariant() {
        return ran && served ? Stream.of(inSameSlot("Repair it with other flags.", "", Map.of())) : Stream.empty();
    }

    private Stream<RequestChange> withoutFlags() {
        List<String> own = Stream.concat(
                        request.flags().stream(), request.modules().stream().flatMap(module -> module.flags().stream()))
                .distinct()
                .toList();
        List<List<String>> dropped = new ArrayList<>(
                own.size() > MAX_SINGLE_FLAGS
                        ? List.of()
                        : own.stream().map(List::of).toList());
        if (own.size() > 1) {
            dropped.add(own);
        }
        String slower = "It may run slower. ";
        List<RequestChange> changes = new ArrayList<>();
        for (List<String> flags : dropped) {
            changes.add(inSameSlot(
                    flags.size() == 1
                            ? "Leave out " + flags.get(0) + "."
                            : "Leave out all " + flags.size() + " of your flags.",
                    slower,
                    Map.of(
                            "flags",
                            minus(request.flags(), flags),
                            "modules",
                            request.modules().stream()
                                    .map(module -> module.withFlags(minus(module.flags(), flags), module.overrides()))
                                    .toList())));
        }
        if (request.profileYaml() != null
                || !requireNonNullElse(request.profile(), Profile.DEFAULT).equalsIgnoreCase(Profile.DEFAULT)) {
            changes.add(inSameSlot(
                    "Use the default profile.",
                    slower,
                    Map.of("profile", Profile.DEFAULT, "profileYaml", NullNode.getInstance())));
        }
        return changes.stream();
    }

    private RequestChange inSameSlot(String description, String consequence, Map<String, Object> members) {
        if (!served) {
            return new RequestChange(description, consequence.strip(), members);
        }
        String variant = request.variant() == null ? "repaired" : request.variant() + "-repaired";
        Map<String, Object> renamed = new HashMap<>(members);
        renamed.put("variant", variant);
        return new RequestChange(
                description,
                consequence + "Clients must fetch it with --variant " + variant
                        + ", since its first bytes could be fetched.",
                renamed);
    }

    /** The releases of 2024 are tried only in place of each other, since they take little of today's MLIR. */
    private Stream<RequestChange> otherReleases() {
        return releases.stream()
                .filter(version -> !version.equals(toolchain))
                .filter(version -> Versions.within(version, ">=2.9") || Versions.within(toolchain, "<2.9"))
                .filter(version -> BuildTable.standard()
                        .release(version)
                        .flatMap(release -> release.refusal(chip))
                        .isEmpty())
                .limit(MAX_RELEASES)
                .map(version -> new RequestChange(
                        "Build it with IREE " + version + ".",
                        "It then loads only in that release's runtime: `pip install "
                                + Versions.requirement("runtime", version) + "`.",
                        Map.of("toolchains", List.of(version))));
    }

    private Stream<RequestChange> otherChips() {
        if (chip.backend() == Backend.HIP) {
            String vulkan = "vulkan:" + chip.processor();
            return Stream.of(new RequestChange(
                    "Build it for " + vulkan + ".",
                    "It then runs through Vulkan and not HIP, which is often slower, and is fetched with --chip "
                            + vulkan + ".",
                    Map.of("chips", List.of(vulkan), "toolchains", List.of())));
        }
        // Without F16C, IREE's own conversion to f16 turns every subnormal into zero.
        return ran && chip.architecture().equals("x86_64") && chip.cpuLevel() < 3
                ? Stream.of(new RequestChange(
                        "Build it for cpu:x86_64-v3.",
                        "It then needs a CPU with AVX2, and is fetched with --chip cpu:host.",
                        Map.of("chips", List.of("cpu:x86_64-v3"))))
                : Stream.empty();
    }

    private Stream<RequestChange> fixedBatch() {
        String name = batch;
        if (name == null) {
            return Stream.empty();
        }
        String description = "Fix the dimension " + name + " at 1.";
        String consequence = "It then takes no other size there.";
        if (export != null) {
            ExportOptions fixed = new ExportOptions(export.task(), export.dtype(), with(export.dimensions(), name));
            return Stream.of(new RequestChange(description, consequence, Map.of(), fixed, "fixed"));
        }
        List<ModuleRequest> modules = request.modules().stream()
                .map(module -> module.source().extension().equals("onnx")
                        ? module.withOnnx(new OnnxOptions(
                                module.onnxOptions().externalData(),
                                module.onnxOptions().opset(),
                                with(module.onnxOptions().dimensions(), name)))
                        : module)
                .toList();
        return Stream.of(new RequestChange(description, consequence, Map.of("modules", modules), null, "fixed"));
    }

    private Stream<RequestChange> inF32() {
        return export == null || export.dtype() == ExportOptions.Dtype.F32
                ? Stream.empty()
                : Stream.of(new RequestChange(
                        "Export it in f32.",
                        "Its weights are then twice as large, and its inputs and outputs are f32.",
                        Map.of(),
                        new ExportOptions(export.task(), ExportOptions.Dtype.F32, export.dimensions()),
                        "f32"));
    }

    private static Map<String, Long> with(Map<String, Long> dimensions, String name) {
        Map<String, Long> more = new TreeMap<>(dimensions);
        more.put(name, 1L);
        return more;
    }

    private static List<String> minus(List<String> flags, List<String> dropped) {
        return flags.stream().filter(flag -> !dropped.contains(flag)).toList();
    }
}
