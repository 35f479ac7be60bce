"""The way from a model's name to checked files."""

import hashlib
import json
import logging
import os
import re
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from functools import partial
from pathlib import Path
from typing import Any

from gfxkiln._answers import KeptAnswer, ask
from gfxkiln._bundle import Bundle, Level
from gfxkiln._cache import BlobCache, Download
from gfxkiln._errors import BadInputError, NoFitError, UnavailableError
from gfxkiln._exports import Export
from gfxkiln._files import default_home, setting, write, write_json
from gfxkiln._folder import bundle_in, contents
from gfxkiln._limit import CacheLimit, hold
from gfxkiln._machine import (
    device_report,
    installed_runtime,
    operating_system,
    own_chip,
    spelled_out,
)
from gfxkiln._match import LEVELS, require_match
from gfxkiln._oci import image_source
from gfxkiln._revocations import Revocations
from gfxkiln._service import Service
from gfxkiln._signatures import fixed_keys
from gfxkiln._trust import Locked, Trust

_log = logging.getLogger("gfxkiln")
NAME = r"[A-Za-z0-9][A-Za-z0-9._+-]{0,99}"
_PARALLEL_DOWNLOADS = 4
_UNIT_SECONDS = {"": 1, "s": 1, "m": 60, "h": 3600, "d": 86400}


def fetch(
    model: str,
    *,
    source: str | os.PathLike[str] | None = None,
    chip: str | None = None,
    report: str | None = None,
    runtime: str | None = None,
    variant: str = "default",
    accept: Level = "loaded",
    lock_file: str | os.PathLike[str] | None = None,
    offline: bool = False,
    max_stale: str | float | timedelta | None = None,
    url: str | None = None,
    token: str | None = None,
    public_key: str | None = None,
    home: str | os.PathLike[str] | None = None,
) -> Bundle:
    """Downloads the bundle of ``NAME``, ``NAME:VERSION`` or ``NAME:TAG`` that fits this machine, and checks it.

    The machine is ``chip``, or a GPU tool's output in ``report``, or else what its own tools say. ``runtime`` defaults
    to the IREE in this Python, and the last four to GFXKILN_URL, GFXKILN_TOKEN, GFXKILN_PUBLIC_KEY and GFXKILN_HOME.

    ``source`` is an export in place of the service: ``oci://REGISTRY/REPOSITORY``, a URL or a folder.

    The last answer to the same request is used only when asked for. ``offline`` asks no service. ``max_stale``, such as
    ``"12h"``, a number of seconds or a timedelta, allows an answer up to that old when the service cannot be reached.
    Neither gives a bundle that this machine has since heard is revoked.
    """
    reference = re.fullmatch(f"({NAME})(?::({NAME}))?", model.strip())
    if reference is None:
        raise BadInputError(
            f"'{model}' does not name a model. Write NAME, NAME:VERSION or NAME:TAG."
        )
    if accept not in LEVELS:
        raise BadInputError(f"accept is '{accept}', not one of {', '.join(LEVELS)}.")
    if chip is not None and report is not None:
        raise BadInputError("chip and report both name the machine's chip. Keep one.")
    max_age = None if max_stale is None else _seconds(max_stale)
    origin = connect(url, token) if source is None else image_source(source)
    if source is not None and chip is None:
        if report is not None:
            raise BadInputError(
                "Only a service reads a report. With source, name the chip that `gfxkiln detect` gives for it."
            )
        chip = own_chip()
    locked = (
        None
        if lock_file is None
        else Locked.read(Path(lock_file), reference[1], reference[2], variant)
    )
    request = {
        "name": reference[1],
        "version": locked.version if locked else reference[2],
        "variant": variant,
        "chip": chip and ",".join(spelled_out(one) for one in chip.split(",")),
        "report": device_report() if chip is None and report is None else report,
        "runtime": runtime or installed_runtime(),
        "accept": accept,
        "operatingSystem": operating_system(),
        "manifests": locked.manifests if locked else (),
    }
    folder = (default_home() if home is None else Path(home)).absolute()
    address = origin.url if isinstance(origin, Service) else origin.address
    trust = Trust(folder, address, locked.keys if locked else fixed_keys(public_key))
    asking = (
        partial(ask, origin)
        if isinstance(origin, Service)
        else Export(origin, trust, folder).ask
    )
    return _Fetch(asking, address, trust, folder, request).run(offline, max_age)


def _seconds(max_stale: str | float | timedelta) -> float:
    seconds: object = max_stale
    if isinstance(max_stale, timedelta):
        seconds = max_stale.total_seconds()
    elif isinstance(max_stale, str) and (
        parts := re.fullmatch(r"(\d{1,9}) ?([smhd]?)", max_stale.strip().lower())
    ):
        seconds = int(parts[1]) * _UNIT_SECONDS[parts[2]]
    if (
        isinstance(seconds, int | float)
        and not isinstance(seconds, bool)
        and seconds >= 0
    ):
        return seconds
    raise BadInputError(
        f"max_stale is {max_stale!r}, which is not a time. Write it like '90s', '30m', '2h' or '7d'."
    )


def connect(url: str | None, token: str | None) -> Service:
    url = url or setting("GFXKILN_URL")
    if url is None:
        raise BadInputError(
            'No service is named. Set GFXKILN_URL; for the local one, run: eval "$(gfxkiln up --env)"'
        )
    return Service(url, token or setting("GFXKILN_TOKEN"))


class _Fetch:
    def __init__(
        self,
        asking: Callable[[Any, Revocations], tuple[Any, Download]],
        address: str,
        trust: Trust,
        home: Path,
        request: Any,
    ) -> None:
        self._ask = asking
        self._trust = trust
        self._cache = home / "cache" / "python"
        self._limit = CacheLimit(self._cache)
        self._request = request
        self._kept = KeptAnswer(self._cache, address, request)
        self._revocations = Revocations(home)

    def run(self, offline: bool, max_age: float | None) -> Bundle:
        if offline:
            return self._take(self._cached(max_age), None)
        try:
            answer, download = self._ask(self._request, self._revocations)
            bundle = self._take(answer, download)
        except NoFitError:
            self._kept.drop()
            raise
        except UnavailableError as outage:
            return self._fall_back(outage, max_age)
        self._kept.keep(answer)
        self._limit.enforce()
        return bundle

    def _fall_back(self, outage: UnavailableError, max_age: float | None) -> Bundle:
        if max_age is None:
            raise UnavailableError(
                f"{outage} An earlier answer from the cache is used only with max_stale or offline."
            ) from outage
        try:
            answer = self._cached(max_age)
        except NoFitError as miss:
            raise UnavailableError(f"{outage} {miss}") from outage
        bundle = self._take(answer, None)
        _log.warning(
            "%s This is the answer of %s from the cache: a tag may have moved since, or the bundle been revoked.",
            outage,
            _received(answer),
        )
        return bundle

    def _cached(self, max_age: float | None) -> Any:
        subject = f"{self._request['name']} for this request"
        if not (answer := self._kept.find()):
            cause = f"The cache has no bundle of {subject}."
        elif state := self._revocations.since(answer):
            cause = f"The cached bundle of {subject} has since been {state}."
        # An answer from the future means that the clock was set back, so its age is unknown.
        elif (
            max_age is not None and not 0 <= time.time() - answer["received"] <= max_age
        ):
            cause = f"The cached bundle of {subject} is from {_received(answer)}, which is not within max_stale."
        else:
            return answer
        raise NoFitError(f"{cause} Run the same fetch when the service can be reached.")

    def _take(self, answer: Any, download: Download | None) -> Bundle:
        text = answer["manifest"].encode()
        keys = self._trust.keys(answer["keys"])
        proof = keys.proof(text, answer["attestations"])
        require_match(self._request, answer, proof)
        if download:
            self._trust.remember(keys)
        for warning in answer["warnings"]:
            _log.warning("%s", warning)
        manifest = json.loads(text)
        digest = hashlib.sha256(text).hexdigest()
        folder = self._cache / "bundles" / digest[:32]
        hold(folder)
        blobs = BlobCache(self._cache)
        with ThreadPoolExecutor(_PARALLEL_DOWNLOADS) as threads:
            list(
                threads.map(
                    lambda blob: blobs.place(blob, folder, download),
                    contents(manifest, proof),
                )
            )
        write_json(
            folder / "attestations.json",
            keys=keys.keys,
            attestations=answer["attestations"],
        )
        write(folder / "manifest.json", text)
        return bundle_in(folder, text, proof, offline=download is None)


def _received(answer: Any) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(answer["received"]))
