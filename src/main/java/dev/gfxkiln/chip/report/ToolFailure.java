package dev.gfxkiln.chip.report;

import java.util.List;
import java.util.Locale;
import java.util.Optional;

/** The ways in which the tools say that they could not look. */
enum ToolFailure {
    NO_PERMISSION(
            "This user may not open the GPU. Add it to the render and video groups and log in again; a container needs"
                    + " /dev/kfd and /dev/dri.",
            "permission denied",
            "operation not permitted",
            "is not member of",
            "permission needed",
            "insufficient permissions"),
    NO_AMD_DRIVER(
            "The amdgpu kernel driver is not loaded, or this container has no /dev/kfd. Load it with `modprobe"
                    + " amdgpu`, or pass the device in.",
            "rock module is not loaded",
            "unable to open /dev/kfd",
            "driver not initialized",
            "amdgpu not found in modules",
            "drivers not loaded",
            "driver not loaded"),
    NO_NVIDIA_DRIVER(
            "NVIDIA's driver is not running. Install or reload it.",
            "nvidia-smi has failed",
            "failed to initialize nvml"),
    NO_LIBRARY(
            "The tool could not load the GPU's runtime library. Install ROCm or the HIP SDK, and put it on the library"
                    + " path.",
            "cannot open shared object file",
            "failed to load libamdhip64",
            "failed to load amdhip64",
            "failed to 'dlopen'"),
    NO_TOOL(
            "The tool is not installed. Install it, or use another tool's output or the card's name.",
            "command not found",
            "is not recognized as",
            ": not found",
            "' not found, but can be installed"),
    NO_DEVICE(
            "The driver found no GPU that it supports. Check that this release of it covers the card, and that no"
                    + " VISIBLE_DEVICES setting hides it.",
            "no rocm-capable device",
            "hiperrornodevice",
            "hsa_status_error",
            "failed to get device count",
            "no amd gpus specified",
            "no devices were found",
            "error_incompatible_driver",
            "error_initialization_failed",
            "found no drivers");

    private final String explanation;

    @SuppressWarnings("ImmutableEnumChecker") // List.of is immutable.
    private final List<String> phrases;

    ToolFailure(String explanation, String... phrases) {
        this.explanation = explanation;
        this.phrases = List.of(phrases);
    }

    /** The tool's own line, and what to do about it. */
    static Optional<String> find(Report report) {
        for (ToolFailure failure : values()) {
            for (String line : report.lines()) {
                if (failure.phrases.stream().anyMatch(line.toLowerCase(Locale.ROOT)::contains)) {
                    return Optional.of("The tool failed: \"" + line + "\". " + failure.explanation);
                }
            }
        }
        return Optional.empty();
    }
}
