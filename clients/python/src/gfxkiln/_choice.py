"""Chooses among an export's bundles. Which chip fits which device, and which bundle is better, is the index's word."""

from collections.abc import Sequence
from typing import Any

from gfxkiln._errors import NoFitError, Rejected
from gfxkiln._match import LEVELS, SERVABLE


def choose(
    fit: Any, bundles: Sequence[Any], request: Any, version: str
) -> tuple[Any, list[str]]:
    """The first bundle that nothing speaks against, with its warnings."""
    devices = [_canonical(device) for device in request["chip"].split(",")]
    rejected = []
    for bundle in bundles:
        verdicts = [_verdict(fit[bundle["chip"]], device) for device in devices]
        fitting = [verdict for verdict in verdicts if not verdict["objection"]]
        objection = (
            _objection(bundle, request)
            if fitting
            else verdicts[0]["objection"].replace("{device}", devices[0])
        )
        if not objection:
            return bundle, _warnings(bundle, fitting[0], request["operatingSystem"])
        rejected.append(
            Rejected(
                bundle["chip"],
                bundle["toolchain"],
                objection,
                bundle["state"],
                bundle["manifestSha256"],
            )
        )
    runtime = f" with IREE runtime {request['runtime']}" if request["runtime"] else ""
    reasons = "".join(
        f"\n  {one.chip}, IREE {one.toolchain}: {one.reason}" for one in rejected
    )
    raise NoFitError(
        f"No bundle of {request['name']}:{version} fits {devices[0]}{runtime}.{reasons}\nHave a bundle for it built and exported.",
        rejected,
    )


def _canonical(device: str) -> str:
    head, *features = device.removeprefix("amdgcn-amd-amdhsa--").split(":")
    return ":".join([head, *sorted(set(features))])


def _verdict(verdicts: Sequence[Any], device: str) -> Any:
    for verdict in verdicts:
        if device in verdict["devices"]:
            return verdict
    raise NoFitError(
        f"Unknown chip '{device}': the service that made this export does not list it. `gfxkiln chips` lists them."
    )


def _objection(bundle: Any, request: Any) -> str | None:
    if bundle["variant"] != request["variant"]:
        return f"another variant: {bundle['variant']}"
    if request["runtime"] not in (None, bundle["toolchain"]):
        return f"needs runtime {bundle['toolchain']}"
    if bundle["state"] not in SERVABLE:
        return ": ".join(filter(None, [bundle["state"], bundle["reason"]]))
    if request["manifests"] and bundle["manifestSha256"] not in request["manifests"]:
        return "not in the lock file"
    if LEVELS.index(bundle["level"]) < LEVELS.index(request["accept"]):
        return f"{bundle['state']} at {bundle['level']}, below {request['accept']}; --accept {bundle['level']} takes it"
    return None


def _warnings(bundle: Any, verdict: Any, system: str) -> list[str]:
    warnings = [verdict["warning"]] if verdict["warning"] else []
    if bundle["level"] == "inspected":
        warnings.append(
            f"This bundle has only been inspected: no {bundle['chip']} device has loaded it."
        )
    if bundle["provedOn"] and system not in bundle["provedOn"]:
        warnings.append(
            f"This bundle was proved on {bundle['provedOn']}, not on {system}. `gfxkiln verify` proves it on your machine."
        )
    return warnings
