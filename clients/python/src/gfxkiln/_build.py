"""Builds a model on a service."""

import os
import re
import sys
import time
import urllib.parse
import uuid
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

from gfxkiln import _models, _spec
from gfxkiln._bundle import Level
from gfxkiln._errors import BadInputError, BuildError
from gfxkiln._fetch import NAME, connect
from gfxkiln._machine import host_cpu
from gfxkiln._service import Service


def _to_standard_error(line: str) -> None:
    print(line, file=sys.stderr, flush=True)


def build(
    model: Any,
    example_inputs: Any = None,
    *,
    chips: Sequence[str] = (),
    name: str | None = None,
    version: str | None = None,
    task: str | None = None,
    dtype: Literal["f32", "f16", "bf16"] | None = None,
    dimensions: Mapping[str, int] | None = None,
    toolchains: Sequence[str] = (),
    flags: Sequence[str] = (),
    accept: Level = "loaded",
    repair: bool = True,
    timeout: float = 7200,
    progress: Callable[[str], None] = _to_standard_error,
    url: str | None = None,
    token: str | None = None,
) -> dict[str, Any]:
    """Builds a model for each chip, and returns the build as the REST API gives it.

    ``model`` is a ``torch.nn.Module``, which is exported in this process. Or it is what ``gfxkiln build`` takes: a spec,
    ``hf://owner/repo``, a model's folder, or a .pt2, ONNX or MLIR file. Arguments take the place of a spec's own values.
    ``example_inputs`` is for a module: a tensor, a tuple of tensors, or tensors by name. Give a list of such examples,
    and each axis in which they differ stays dynamic.

    Raises ExportError, or BuildError unless every target reaches the level ``accept`` within ``timeout`` seconds.
    """
    deadline = time.monotonic() + timeout
    service = connect(url, token)
    named = isinstance(model, (str, os.PathLike))
    if dtype not in (None, "f32", "f16", "bf16"):
        raise BadInputError(f"dtype is '{dtype}', not one of f32, f16 and bf16.")
    if named != (example_inputs is None) or (
        not named and (task or dimensions or not name)
    ):
        raise BadInputError(
            "A module needs example_inputs and a name. task and dimensions are for a model that is named instead."
        )
    spec, folder = _spec.read(service, os.fspath(model)) if named else ({}, Path())
    name = name or spec["name"]
    if not re.fullmatch(NAME, name):
        raise BadInputError(
            f"'{name}' cannot name a model. Pass a name of letters, digits, '.', '_' and '-'."
        )
    wanted = _chips(service, chips or spec.get("chips", []))
    options = {
        "task": task or spec.get("task"),
        "dtype": dtype or spec.get("dtype"),
        "dimensions": spec.get("dimensions", {}) | dict(dimensions or {}),
    }
    own = _spec.Request(service, spec, folder).members
    exported: dict[str, Any] = {"modules": [], "files": []}
    if not named:
        examples = (
            example_inputs if isinstance(example_inputs, list) else [example_inputs]
        )
        exported = _models.of_module(service, model, examples, dtype or "f32", progress)
    elif source := spec.get("model"):
        source = source if source.startswith("hf://") else str(folder / source)
        exported = _models.of_name(service, source, options, deadline, progress)
    elif any(options.values()):
        raise BadInputError(
            f"task, dtype and dimensions are for the export of a PyTorch model, and {model} names none."
        )
    request = {
        **exported,
        **own,
        "modules": exported["modules"] + own["modules"],
        "files": exported["files"] + own["files"],
        "name": name,
        "version": version or spec.get("version"),
        "variant": spec.get("variant"),
        "chips": wanted,
        "toolchains": _words(toolchains or spec.get("toolchains", [])),
        "flags": [*own["flags"], *flags],
        "accept": accept,
        "noRepair": not repair,
        "requestId": str(uuid.uuid4()),
    }
    return _follow(service, service.call("/builds", request), deadline, progress)


def _chips(service: Service, chips: Sequence[str]) -> list[str]:
    if isinstance(chips, str) or not chips:
        raise BadInputError(
            "chips is a list, such as ['gfx1100', 'cpu']. gfxkiln never assumes a chip."
        )
    wanted = [
        host_cpu() if chip.lower() == "cpu:host" else chip for chip in _words(chips)
    ]
    # Before the export, which can take minutes.
    for chip in wanted:
        service.call("/chips/" + urllib.parse.quote(chip, safe=""))
    return wanted


def _words(entries: Sequence[str]) -> list[str]:
    return ",".join(entries).replace(",", " ").split()


def _follow(
    service: Service,
    current: dict[str, Any],
    deadline: float,
    say: Callable[[str], None],
) -> dict[str, Any]:
    say(f"Build {current['id']} of {current['name']}:{current['version']}")
    shown: dict[int, str] = {}
    while True:
        for target in current["targets"]:
            if shown.get(target["id"]) != target["state"]:
                shown[target["id"]] = target["state"]
                say(f"{target['module']} on {target['chip']}: {target['state']}")
        if current["state"] != "running" or time.monotonic() > deadline:
            break
        time.sleep(0.5)
        current = service.call(f"/builds/{current['id']}")
    for target in current["targets"]:
        for flag in (target["repair"] or {}).get("addedFlags", []):
            say(f"{target['module']} on {target['chip']} was repaired with {flag}")
    if current["state"] != "succeeded":
        raise BuildError(current)
    return current
