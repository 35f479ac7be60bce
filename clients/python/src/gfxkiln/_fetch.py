"""The way from a model's name to checked files."""

import hashlib
import json
import logging
import os
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path, PurePosixPath
from typing import Any

from gfxkiln._answers import KeptAnswer, ask
from gfxkiln._bundle import Bundle, Level, Module
from gfxkiln._cache import Blob, BlobCache
from gfxkiln._errors import BadInputError, NoFitError, UnavailableError
from gfxkiln._files import default_home, setting, write, write_json
from gfxkiln._machine import (
    device_report,
    installed_runtime,
    operating_system,
    spelled_out,
)
from gfxkiln._match import LEVELS, require_match
from gfxkiln._service import Service
from gfxkiln._signatures import TrustedKeys
from gfxkiln._trust import Locked, Trust

_log = logging.getLogger("gfxkiln")
_NAME = r"[A-Za-z0-9][A-Za-z0-9._+-]{0,99}"
_PARALLEL_DOWNLOADS = 4


def fetch(
    model: str,
    *,
    chip: str | None = None,
    report: str | None = None,
    runtime: str | None = None,
    variant: str = "default",
    accept: Level = "loaded",
    lock_file: str | os.PathLike[str] | None = None,
    offline: bool = False,
    url: str | None = None,
    token: str | None = None,
    public_key: str | None = None,
    home: str | os.PathLike[str] | None = None,
) -> Bundle:
    """Downloads the bundle of ``NAME``, ``NAME:VERSION`` or ``NAME:TAG`` that fits this machine, and checks it.

    The machine is ``chip``, or a GPU tool's output in ``report``, or else what its own tools say. ``runtime`` defaults
    to the IREE in this Python, and the last four to GFXKILN_URL, GFXKILN_TOKEN, GFXKILN_PUBLIC_KEY and GFXKILN_HOME.
    When the service cannot be reached, the last answer to the same request is used, with a warning.
    """
    reference = re.fullmatch(f"({_NAME})(?::({_NAME}))?", model.strip())
    if reference is None:
        raise BadInputError(
            f"'{model}' does not name a model. Write NAME, NAME:VERSION or NAME:TAG."
        )
    if accept not in LEVELS:
        raise BadInputError(f"accept is '{accept}', not one of {', '.join(LEVELS)}.")
    if chip is not None and report is not None:
        raise BadInputError("chip and report both name the machine's chip. Keep one.")
    service = _service(url, token)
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
    trust = Trust(
        folder, service.url, locked.keys if locked else _fixed_keys(public_key)
    )
    return _Fetch(service, trust, folder / "cache" / "python", request).run(offline)


def _service(url: str | None, token: str | None) -> Service:
    url = url or setting("GFXKILN_URL")
    if url is None:
        raise BadInputError(
            'No service is named. Set GFXKILN_URL; for the local one, run: eval "$(gfxkiln up --env)"'
        )
    return Service(url, token or setting("GFXKILN_TOKEN"))


def _fixed_keys(public_key: str | None) -> TrustedKeys | None:
    keys = public_key or setting("GFXKILN_PUBLIC_KEY")
    origin = "public_key" if public_key else "GFXKILN_PUBLIC_KEY"
    return TrustedKeys(tuple(keys.replace(",", " ").split()), origin) if keys else None


class _Fetch:
    def __init__(
        self, service: Service, trust: Trust, cache: Path, request: Any
    ) -> None:
        self._service = service
        self._trust = trust
        self._cache = cache
        self._request = request
        self._kept = KeptAnswer(cache, service.url, request)

    def run(self, offline: bool) -> Bundle:
        if offline:
            if answer := self._kept.find():
                return self._take(answer, None)
            raise NoFitError(
                f"The cache has no bundle of {self._request['name']} for this request. Fetch it once online."
            )
        try:
            answer = ask(self._service, self._request)
            bundle = self._take(answer, self._service)
        except NoFitError:
            self._kept.drop()
            raise
        except UnavailableError as error:
            if not (answer := self._kept.find()):
                raise
            _log.warning(
                "%s Using the cache: a tag may have moved since, or the bundle been revoked.",
                error,
            )
            return self._take(answer, None)
        self._kept.keep(answer)
        return bundle

    def _take(self, answer: Any, service: Service | None) -> Bundle:
        text = answer["manifest"].encode()
        keys = self._trust.keys(answer["keys"])
        proof = keys.proof(text, answer["attestations"])
        require_match(self._request, answer, proof)
        if service:
            self._trust.remember(keys)
        for warning in answer["warnings"]:
            _log.warning("%s", warning)
        manifest = json.loads(text)
        digest = hashlib.sha256(text).hexdigest()
        folder = self._cache / "bundles" / digest[:32]
        blobs = BlobCache(self._cache)
        with ThreadPoolExecutor(_PARALLEL_DOWNLOADS) as threads:
            list(
                threads.map(
                    lambda blob: blobs.place(blob, folder, service),
                    _contents(manifest, proof),
                )
            )
        write_json(
            folder / "attestations.json",
            keys=keys.keys,
            attestations=answer["attestations"],
        )
        write(folder / "manifest.json", text)
        return Bundle(
            name=manifest["name"],
            version=manifest["version"],
            variant=manifest["variant"],
            chip=manifest["chip"],
            backend=manifest["backend"],
            runtime=manifest["runtime"],
            level=proof["level"],
            manifest_sha256=digest,
            directory=folder,
            modules={
                module["name"]: _module(folder, module)
                for module in manifest["modules"]
            },
            files={file["name"]: folder / file["name"] for file in manifest["files"]},
            offline=service is None,
            loads_on=(
                manifest["runtime"],
                self._request["runtime"] or manifest["runtime"],
            ),
        )


def _module(folder: Path, entry: Any) -> Module:
    weights = {
        scope: tuple(folder / shard["name"] for shard in shards)
        for scope, shards in entry["weights"].items()
    }
    return Module(folder / entry["vmfb"]["name"], weights)


def _contents(manifest: Any, proof: Any) -> list[Blob]:
    """The bundle's files, largest first, with those of its checks so that `gfxkiln verify` can run on the folder."""
    entries = list(manifest["files"])
    for module in manifest["modules"]:
        entries += [
            module["vmfb"],
            *(shard for shards in module["weights"].values() for shard in shards),
        ]
    for check in (
        planned["check"] for module in proof["modules"] for planned in module["checks"]
    ):
        for file in filter(
            None, (tensor.get("file") for tensor in check["inputs"] + check["expect"])
        ):
            entries.append(
                {
                    **file,
                    "name": f"checks/{file['sha256']}{PurePosixPath(file['name']).suffix.lower()}",
                }
            )
    return sorted({Blob.of(entry) for entry in entries}, key=lambda blob: -blob.size)
