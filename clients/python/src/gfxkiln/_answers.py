"""Asks the service for a bundle, and keeps its last answer to each request for a caller who allows an old one."""

import hashlib
import json
import re
import time
from pathlib import Path
from typing import Any

from gfxkiln._cache import Download
from gfxkiln._errors import BadInputError, IntegrityError, NoFitError, Rejected
from gfxkiln._files import read_json, short_name, write_json
from gfxkiln._revocations import Revocations
from gfxkiln._service import Service


def ask(
    service: Service, request: Any, revocations: Revocations
) -> tuple[dict[str, Any], Download]:
    """All that is needed to check the bundle, now or with no service. None of it is believed yet."""
    sent = time.time()
    try:
        resolution = service.call("/resolve", request)
    except NoFitError as miss:
        revocations.hear(miss.rejected)
        raise
    try:
        bundle = resolution["bundle"]
        revocations.hear(Rejected.all_in(resolution))
        if not re.fullmatch("[0-9a-f]{64}", bundle["manifestSha256"]):
            raise IntegrityError(f"{service.url} named no manifest. Tell its operator.")
        asked = request["version"]
        manifest = service.read(f"/blobs/{bundle['manifestSha256']}").decode(
            errors="replace"
        )
        return {
            "manifest": manifest,
            "attestations": bundle["attestations"],
            "keys": service.call("/keys"),
            "viaTag": asked not in (None, bundle["version"])
            and asked in service.call(f"/models/{request['name']}")["tags"],
            "deviceChip": resolution["deviceChip"],
            "warnings": resolution["warnings"],
            "received": sent,
            "lifted": revocations.lifted_before(sent, manifest),
        }, lambda blob, offset: service.stream(f"/blobs/{blob.sha256}", offset=offset)
    except (KeyError, TypeError) as error:
        raise IntegrityError(
            f"The answer of {service.url} is malformed ({error!r}). Tell its operator."
        ) from error


class KeptAnswer:
    def __init__(self, cache: Path, url: str, request: Any) -> None:
        self._file = (
            cache
            / "answers"
            / f"{short_name(url + json.dumps(request, sort_keys=True))}.json"
        )

    def keep(self, answer: Any) -> None:
        write_json(self._file, **answer)

    def find(self) -> Any:
        return _read(self._file)

    def drop(self) -> None:
        """After a miss, what this request used to get may have been revoked, so no other gets it offline either."""
        if kept := self.find():
            for file in self._file.parent.glob("*.json"):
                if (other := _read(file)) and other["manifest"] == kept["manifest"]:
                    file.unlink(missing_ok=True)


def latest_manifests(cache: Path) -> set[str]:
    """The digests that offline use needs: of the last answer for each service, model, variant, chip and runtime."""
    answers = filter(None, map(_read, (cache / "answers").glob("*.json")))
    latest = {}
    for answer in sorted(answers, key=lambda answer: answer["received"]):
        manifest = json.loads(answer["manifest"])
        subject = [manifest[key] for key in ("name", "variant", "chip", "runtime")]
        # An answer does not name its service, but the service's keys tell it from others.
        latest[json.dumps([answer["keys"], *subject])] = answer["manifest"]
    return {hashlib.sha256(text.encode()).hexdigest() for text in latest.values()}


def _read(file: Path) -> Any:
    try:
        return {"received": file.stat().st_mtime, **read_json(file)}
    except (BadInputError, OSError):
        return None
