package dev.gfxkiln.client.verify;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.node.NullNode;
import dev.gfxkiln.api.bundle.Manifest;
import dev.gfxkiln.api.check.Device;
import dev.gfxkiln.chip.Chip;
import dev.gfxkiln.chip.ChipCatalog;
import dev.gfxkiln.diagnosis.Diagnosis;
import dev.gfxkiln.diagnosis.Owner;
import dev.gfxkiln.failure.Failure;
import dev.gfxkiln.toolchain.Toolchain;
import dev.gfxkiln.validation.DeviceFit;
import dev.gfxkiln.validation.Devices;
import dev.gfxkiln.validation.Drivers;
import dev.gfxkiln.validation.RunSettings;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Finds the device of this machine that runs a bundle. */
public final class LocalDevice {
    private LocalDevice() {}

    /** A device that is named is tried even if it does not fit, so that its driver's own answer shows. */
    public static Device choose(
            Manifest manifest, @Nullable String deviceId, Toolchain runtime, RunSettings settings, Path scratch)
            throws IOException, InterruptedException {
        Chip chip = ChipCatalog.standard().parse(manifest.chip());
        List<Device> devices = new Devices(settings).list(Drivers.of(chip.backend()), runtime, scratch);
        List<Device> working =
                devices.stream().filter(device -> device.problem() == null).toList();
        if (working.isEmpty()) {
            throw noDevice(chip, requireNonNull(devices.get(0).problem()), devices);
        }
        if (deviceId != null) {
            List<String> ids = working.stream().map(Device::id).toList();
            return working.stream()
                    .filter(device -> device.id().equalsIgnoreCase(deviceId))
                    .findFirst()
                    .orElseThrow(() -> Failure.badInput("--device " + deviceId + " is not among this machine's "
                            + working.get(0).driver() + " devices: " + String.join(", ", ids) + "."));
        }
        Optional<Device> fitting = working.stream()
                .filter(device -> DeviceFit.canRun(device, chip))
                .min(Comparator.comparing(Device::kind));
        if (fitting.isPresent()) {
            return fitting.get();
        }
        String reasons = working.stream()
                .map(device ->
                        device.name() + " (" + DeviceFit.misfit(device, chip).orElse("") + ")")
                .collect(joining("; "));
        String advice = "Fetch the bundle that fits: gfxkiln fetch --chip "
                + working.get(0).chip() + " ...";
        Diagnosis why = Diagnosis.of("wrong-chip", Owner.MISMATCH, "It is a mismatch for " + reasons + ".", advice);
        throw noDevice(chip, why, devices);
    }

    private static Failure noDevice(Chip chip, Diagnosis why, List<Device> devices) {
        return Failure.noFit(
                        "No device here can run this " + chip.id() + " bundle. " + why.summary() + " " + why.advice())
                .with("level", NullNode.getInstance())
                .with("device", NullNode.getInstance())
                .with("diagnosis", why)
                .with("devices", devices);
    }
}
