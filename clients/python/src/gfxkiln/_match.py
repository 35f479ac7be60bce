"""Holds a signed bundle against the request, so that a true statement about another bundle is not taken."""

import hashlib
import json
import re
from typing import Any

from gfxkiln._errors import BadInputError, IntegrityError
from gfxkiln._machine import cpu_runs

LEVELS = ("inspected", "loaded", "verified")
SERVABLE = ("held", "validating", "published")


def require_match(request: Any, answer: Any, proof: Any) -> None:
    manifest = json.loads(answer["manifest"])
    if manifest["formatVersion"] != 1:
        raise BadInputError(
            "The bundle's manifest has a newer format than this client reads. Upgrade the client."
        )
    digest = hashlib.sha256(answer["manifest"].encode()).hexdigest()
    devices = (request["chip"] or answer["deviceChip"]).lower().split(",")
    conditions = [
        (manifest["name"] == request["name"], f"it is the model {manifest['name']}"),
        (
            answer["viaTag"] or request["version"] in (None, manifest["version"]),
            f"it is version {manifest['version']}",
        ),
        (
            manifest["variant"] == request["variant"],
            f"it is the variant {manifest['variant']}",
        ),
        (
            not request["manifests"] or digest in request["manifests"],
            "it is not in the lock file",
        ),
        (
            any(_fits(manifest, device.strip()) for device in devices),
            f"it is for {manifest['chip']}",
        ),
        (
            request["runtime"] is None
            or _same(request["runtime"], manifest["runtime"]),
            f"it needs the IREE runtime {manifest['runtime']}",
        ),
        (proof["state"] in SERVABLE, f"it is {proof['state']}"),
        (
            proof["level"] in LEVELS[LEVELS.index(request["accept"]) :],
            f"its level is {proof['level']}",
        ),
    ]
    for met, difference in conditions:
        if not met:
            raise IntegrityError(
                f"Refused the bundle that was served for {request['name']}: by its signed statements, {difference}."
                " Tell the service's operator."
            )


def _fits(manifest: Any, device: str) -> bool:
    """As much of the fit rule as needs no catalogue. Which chip a card has or a generic target covers, and an unstated feature, are the server's word."""
    backend, processor = str(manifest["backend"]), str(manifest["processor"])
    head, *rest = device.removeprefix("amdgcn-amd-amdhsa--").split(":")
    if head == "cpu":
        return cpu_runs(device, manifest["chip"])
    if head == "vulkan":
        return backend == "vulkan" and (not processor or rest == [processor])
    if head.startswith("sm_"):
        return backend == "cuda" and _numbers(processor) <= _numbers(head)
    target = str(manifest["chip"]).split(":")[0]
    stated = {feature[:-1]: feature for feature in rest}
    if backend != "hip" or any(
        stated.get(needed[:-1], needed) != needed for needed in manifest["features"]
    ):
        return False
    return target == head or (
        target == processor
        and (not head.startswith("gfx") or target.endswith("-generic"))
    )


def _same(left: str, right: str) -> bool:
    return left.removeprefix("v").removesuffix(".0") == right.removeprefix(
        "v"
    ).removesuffix(".0")


def _numbers(text: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", text)]
