"""Describes this machine. What its GPU tools print goes to the server as it is, and the server tells the chip."""

import importlib.metadata
import os
import platform
import shutil
import subprocess
from pathlib import Path

from gfxkiln._errors import NoFitError
from gfxkiln._files import setting

_TOOL_SECONDS = 20
_KERNEL_NODES = Path("/sys/class/kfd/kfd/topology/nodes")
_OVERRIDE = "HSA_OVERRIDE_GFX_VERSION"
_VISIBILITY = ("ROCR_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES")
_AMD_TOOLS = (
    "rocminfo",
    "hipInfo",
    "amd-smi static --json",
    "rocm-smi --showproductname",
    "amdgpu-arch",
)
_NVIDIA_TOOL = "nvidia-smi --query-gpu=name,compute_cap,memory.total,driver_version,uuid --format=csv"


def installed_runtime() -> str | None:
    """The version of the IREE runtime in this Python."""
    for package in ("iree-base-runtime", "iree-runtime"):
        try:
            return importlib.metadata.version(package)
        except importlib.metadata.PackageNotFoundError:
            continue
    return None


def operating_system() -> str:
    return platform.system().lower().replace("darwin", "macos")


def spelled_out(chip: str) -> str:
    """The chip in lower case, and a CPU with its architecture: a bare cpu is this machine's, not the server's."""
    chip = chip.strip().lower()
    if chip.split(":")[0] != "cpu":
        return chip
    name = chip[4:] or platform.machine().lower()
    return "cpu:" + {
        "amd64": "x86_64",
        "x86-64": "x86_64",
        "x64": "x86_64",
        "arm64": "aarch64",
    }.get(name, name)


def device_report() -> str:
    """What the kernel and the installed tools say of this machine's GPUs. Where all tools fail, it is their complaints."""
    complaints: list[str] = []
    narrowed = any(setting(name) for name in _VISIBILITY)
    # rocminfo also knows the card's name, but does not obey HIP_VISIBLE_DEVICES.
    amd = _kernel() if narrowed else ""
    for tool in _AMD_TOOLS:
        amd = amd or _run(tool.split(), complaints)
    cuda = setting("CUDA_VISIBLE_DEVICES")
    parts = [
        amd or _kernel(),
        _run(_NVIDIA_TOOL.split() + ([f"--id={cuda}"] if cuda else []), complaints),
        _run(["vulkaninfo", "--summary"], complaints),
    ]
    report = "\n".join(part for part in parts if part) or "\n".join(complaints)
    if not report:
        raise NoFitError(
            "No GPU was found: no driver lists one, and none of rocminfo, hipInfo, nvidia-smi and vulkaninfo is"
            ' installed. Name the chip, as in chip="gfx1100" or chip="cpu".'
        )
    override = setting(_OVERRIDE)
    return f"{_OVERRIDE}={override}\n{report}" if override else report


def _kernel() -> str:
    gpus = []
    for node in sorted(_KERNEL_NODES.glob("[0-9]*"), key=lambda node: int(node.name)):
        try:
            properties = (node / "properties").read_text(encoding="ascii")
        except OSError:
            # A container may not read the nodes of GPUs that it was not given.
            continue
        if "simd_count 0" not in properties.splitlines():
            gpus.append(properties)
    for name in _VISIBILITY:
        if gpus and (listed := setting(name)):
            indexes = [index.strip() for index in listed.split(",")]
            if not all(
                index.isdecimal() and int(index) < len(gpus) for index in indexes
            ):
                raise NoFitError(
                    f'{name} is "{listed}", which is not a list of GPU numbers. Name the chip with chip=.'
                )
            gpus = [gpus[int(index)] for index in indexes]
    return "\n".join(gpus)


def _run(command: list[str], complaints: list[str]) -> str:
    """The tool's output; empty when it is not installed or fails."""
    folders = [
        str(Path(root, "bin"))
        for root in (setting("HIP_PATH"), setting("ROCM_PATH"), "/opt/rocm")
        if root
    ]
    program = shutil.which(
        command[0], path=os.pathsep.join([*os.get_exec_path(), *folders])
    )
    if program is None:
        return ""
    try:
        done = subprocess.run(
            [program, *command[1:]],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            # With the override set, a tool would report the chip that it names, not the real one.
            env={
                name: value
                for name, value in os.environ.items()
                if not name.startswith(_OVERRIDE)
            },
            encoding="utf-8",
            errors="replace",
            timeout=_TOOL_SECONDS,
            check=False,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        complaints.append(f"{command[0]}: {error}")
        return ""
    if done.returncode != 0:
        complaints.append(done.stdout)
        return ""
    return done.stdout
