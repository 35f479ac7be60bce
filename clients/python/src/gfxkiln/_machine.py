"""Describes this machine. What its GPU tools print goes to the server as it is, and the server tells the chip."""

import importlib.metadata
import os
import platform
import re
import shutil
import subprocess
from pathlib import Path

from gfxkiln._errors import NoFitError
from gfxkiln._files import setting

_TOOL_SECONDS = 20
_KERNEL_NODES = Path("/sys/class/kfd/kfd/topology/nodes")
_CPU_INFO = Path("/proc/cpuinfo")
# As in flags-profiles/chips.yaml.
_CPU_LEVELS = {
    "v2": "cx16 lahf_lm pni popcnt sse4_1 sse4_2 ssse3",
    "v3": "abm avx avx2 bmi1 bmi2 f16c fma movbe xsave",
    "v4": "avx512bw avx512cd avx512dq avx512f avx512vl",
}
_OVERRIDE = "HSA_OVERRIDE_GFX_VERSION"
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


def wsl_settings() -> dict[str, str]:
    """Before 7.13, ROCm looks for WSL's GPUs only when it is told to."""
    name = "HSA_ENABLE_DXG_DETECTION"
    return {name: os.environ.get(name, "1")} if os.path.exists("/dev/dxg") else {}


def spelled_out(chip: str) -> str:
    """The chip in lower case, and a CPU with its architecture: a bare cpu is this machine's, not the server's."""
    chip = chip.strip().lower()
    if chip.split(":")[0] != "cpu":
        return chip
    if chip == "cpu:host":
        return host_cpu()
    name = chip[4:] or platform.machine().lower()
    return "cpu:" + {
        "amd64": "x86_64",
        "x86-64": "x86_64",
        "x64": "x86_64",
        "arm64": "aarch64",
    }.get(name, name.replace("x86-64-", "x86_64-"))


def host_cpu() -> str:
    """This machine's highest level. A system that does not list its CPU's flags as Linux does has the portable one."""
    chip = portable = spelled_out("cpu")
    listed = _CPU_INFO.exists() and re.search(r"(?m)^flags.*", _CPU_INFO.read_text())
    flags = set(listed[0].split()) if listed and portable == "cpu:x86_64" else set()
    for level, needed in _CPU_LEVELS.items():
        if not flags.issuperset(needed.split()):
            break
        chip = f"{portable}-{level}"
    return chip


def cpu_runs(device: str, built: str) -> bool:
    """Whether a CPU has the architecture and the level that code was built for. Both are spelled out."""
    (architecture, _, level), (needed, _, least) = (
        device.partition("-v"),
        built.partition("-v"),
    )
    return architecture == needed and level >= least


def device_report() -> str:
    """What the kernel and the installed tools say of this machine's GPUs. Where all tools fail, it is their complaints."""
    complaints: list[str] = []
    kernel, narrowing = _visible_kernel()
    amd = ""
    # rocminfo also knows the card's name, but does not obey HIP's variables.
    for tool in () if narrowing else _AMD_TOOLS:
        amd = amd or _run(tool.split(), complaints)
    nvidia = _nvidia(complaints)
    if narrowing and not kernel and not nvidia:
        raise NoFitError(
            f"{' or '.join(narrowing)} hides every GPU. Unset it, or name the chip with chip=."
        )
    parts = [
        amd or "\n".join(kernel),
        nvidia,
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


def own_chip() -> str:
    """This machine's one kind of GPU, for a fetch with no service to read a report. Anything less than sure is refused."""
    if setting(_OVERRIDE):
        raise NoFitError(
            f"{_OVERRIDE} is set, so this GPU claims another chip than its own. Unset it, or name the chip with chip=."
        )
    kernel, narrowing = _visible_kernel()
    # The kernel writes gfx90a as 90010.
    versions = re.findall(r"gfx_target_version (\d+)(\d\d)(\d\d)\b", "\n".join(kernel))
    chips = {
        f"gfx{major}{int(minor):x}{int(step):x}" for major, minor, step in versions
    }
    if not kernel and not narrowing:
        chips.update(re.findall(r"gcnArchName:\s+(gfx\S+)", _run(["hipInfo"], [])))
    chips.update(
        f"sm_{major}{minor}"
        for major, minor in re.findall(r"(?m)^[^,]+, (\d+)\.(\d),", _nvidia([]))
    )
    if len(chips) != 1:
        found = (
            f"This machine has {' and '.join(sorted(chips))}"
            if chips
            else "No GPU was found"
        )
        raise NoFitError(f'{found}. Name the chip, as in chip="gfx1100" or chip="cpu".')
    return chips.pop()


def _nvidia(complaints: list[str]) -> str:
    cuda = setting("CUDA_VISIBLE_DEVICES")
    return _run(_NVIDIA_TOOL.split() + ([f"--id={cuda}"] if cuda else []), complaints)


def _visible_kernel() -> tuple[list[str], list[str]]:
    """The kernel's GPUs that this process may use, and the variables that have narrowed them."""
    kernel = _kernel()
    # HIP narrows what ROCr shows it, and takes CUDA's variable when its own is not set.
    hip = "HIP" if "HIP_VISIBLE_DEVICES" in os.environ else "CUDA"
    names = [f"{runtime}_VISIBLE_DEVICES" for runtime in ("ROCR", hip)]
    narrowing = [name for name in names if kernel and name in os.environ]
    for name in narrowing:
        kernel = _visible(kernel, os.environ[name])
    return kernel, narrowing


def _kernel() -> list[str]:
    gpus = []
    for node in sorted(_KERNEL_NODES.glob("[0-9]*"), key=lambda node: int(node.name)):
        try:
            properties = (node / "properties").read_text(encoding="ascii")
        except OSError:
            # A container may not read the nodes of GPUs that it was not given.
            continue
        if "simd_count 0" not in properties.splitlines():
            gpus.append(properties)
    return gpus


def _visible(gpus: list[str], listed: str) -> list[str]:
    """The runtimes take an index or the start of a UUID, and stop at the first entry that names no GPU."""
    serials = (re.search(r"(?m)^unique_id ([1-9]\d*)", gpu) for gpu in gpus)
    uuids = [f"gpu-{int(serial[1]):016x}" if serial else "" for serial in serials]
    chosen: dict[int, str] = {}
    for entry in (entry.strip().lower() for entry in listed.split(",")):
        named = [
            index
            for index, uuid in enumerate(uuids)
            if entry == str(index)
            or (len(entry) > len("gpu-") and uuid.startswith(entry))
        ]
        if not named:
            break
        chosen[named[0]] = gpus[named[0]]
    return list(chosen.values())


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
                for name, value in {**os.environ, **wsl_settings()}.items()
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
