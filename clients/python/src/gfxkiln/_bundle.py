"""A fetched bundle, and loading it into IREE's runtime."""

import importlib
import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from gfxkiln import _hip
from gfxkiln._errors import BadInputError, NoFitError
from gfxkiln._loaded import SIGNATURE_FILE, LoadedModule
from gfxkiln._machine import cpu_runs, host_cpu, installed_runtime

Level = Literal["inspected", "loaded", "verified"]

_DRIVERS = {"hip": "hip", "cuda": "cuda", "vulkan": "vulkan", "cpu": "local-task"}


@dataclass(frozen=True)
class Module:
    """One vmfb, with the shards of each of its parameter scopes."""

    vmfb: Path
    weights: Mapping[str, tuple[Path, ...]]


@dataclass(frozen=True)
class Bundle:
    """A bundle whose signature and digests were checked. Its files belong to the cache: read them, never write them."""

    name: str
    version: str
    variant: str
    chip: str
    backend: str
    runtime: str
    level: Level
    manifest_sha256: str
    directory: Path
    modules: Mapping[str, Module]
    files: Mapping[str, Path]
    offline: bool

    def load(self, device: str | None = None) -> dict[str, Any]:
        """Each module in iree.runtime with its weights, by name: ``bundle.load()["encoder"].main(x)``.

        A module that gfxkiln exported is a LoadedModule, which can also be called with NumPy arrays by name.

        ``device`` is an IREE device URI such as ``hip://1``. Without it, the first device of the bundle's own driver
        that accepts the code is used. No other driver is ever tried.
        """
        installed = installed_runtime()
        if installed != self.runtime:
            package = (
                "iree-runtime"
                if re.match(r"\d{8}\.", self.runtime)
                else "iree-base-runtime"
            )
            raise NoFitError(
                f"{self.name} needs the IREE runtime {self.runtime}, and this Python has {installed or 'none'}."
                f" Run: pip install {package}=={self.runtime}"
            )
        if self.backend == "cpu" and not cpu_runs(host_cpu(), self.chip):
            raise NoFitError(
                f"{self.name} was built for {self.chip}, and this machine is {host_cpu()}. Fetch it with chip='cpu:host'."
            )
        driver = _DRIVERS[self.backend]
        if (
            device is not None
            and self.backend != "cpu"
            and device.split("://")[0] != driver
        ):
            raise BadInputError(
                f"{self.name} was built for {self.chip}, so its device starts with {driver}://, not {device}."
            )
        if driver == "hip":
            _hip.prepare()
        # Imported late, and by name, because fetching needs no runtime.
        iree = importlib.import_module("iree.runtime")
        described = self.files.get(SIGNATURE_FILE)
        signatures = json.loads(described.read_bytes())["modules"] if described else {}
        refusals = []
        for uri in [device] if device else _devices(iree, driver):
            try:
                config = iree.Config(device=iree.get_device(uri))
                loaded = {
                    name: _load(iree, config, module)
                    for name, module in self.modules.items()
                }
                return loaded | {
                    name: LoadedModule(name, loaded[name], signature)
                    for name, signature in signatures.items()
                }
            except (RuntimeError, ValueError) as error:
                refusals.append(f"\n  {uri}: {error}")
        raise NoFitError(
            f"No {driver} device here loads {self.name}, which was built for {self.chip}.{''.join(refusals)}"
        )


def _devices(iree: Any, driver: str) -> list[str]:
    try:
        found = iree.get_driver(driver).query_available_devices()
    except (RuntimeError, ValueError) as error:
        raise NoFitError(
            f"IREE's {driver} driver does not start here: {error}. `gfxkiln doctor` gives advice."
        ) from error
    paths = [device["path"] for device in found]
    # GPUs with no serial number all report one UUID, which reaches only the first of them.
    return [
        f"{driver}://{index if paths.count(path) > 1 else path}" if path else driver
        for index, path in enumerate(paths)
    ]


def _load(iree: Any, config: Any, module: Module) -> Any:
    providers = []
    for scope, shards in module.weights.items():
        index = iree.ParameterIndex()
        for shard in shards:
            index.load(str(shard))
        providers.append(index.create_provider(scope=scope))
    parameters = (
        [iree.create_io_parameters_module(config.vm_instance, *providers)]
        if providers
        else []
    )
    program = iree.VmModule.mmap(config.vm_instance, str(module.vmfb))
    return iree.load_vm_modules(*parameters, program, config=config)[-1]
