"""The bundles that this machine has heard are no longer served. The command line shares these files."""

import hashlib
import re
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from gfxkiln._errors import BadInputError, Rejected
from gfxkiln._files import read_json, write_json

_LOST = ("failed", "rejected", "revoked", "cancelled")


class Revocations:
    """Filed by the manifest's digest alone, so that what one request heard holds for every tag, lock file and address."""

    def __init__(self, home: Path) -> None:
        self._folder = home / "cache" / "revoked"

    def hear(self, bundles: Iterable[Rejected]) -> None:
        for bundle in bundles:
            digest = bundle.manifest_sha256 or ""
            if bundle.state in _LOST and re.fullmatch("[0-9a-f]{64}", digest):
                write_json(
                    self._folder / f"{digest}.json",
                    state=bundle.state,
                    heardMillis=int(time.time() * 1000),
                )

    def hear_index(self, bundles: Iterable[Any], issued_millis: int) -> None:
        """An index says how things stood when it was written, so that is when they count as heard."""
        for bundle in bundles:
            digest = bundle["manifestSha256"]
            if (
                bundle["state"] in _LOST
                and re.fullmatch("[0-9a-f]{64}", digest)
                and not self.not_before(issued_millis, digest)
            ):
                write_json(
                    self._folder / f"{digest}.json",
                    state=bundle["state"],
                    heardMillis=issued_millis,
                )

    def not_before(self, millis: int, digest: str) -> str | None:
        """The state that was heard of a bundle at this time or later."""
        last = self._last_of(digest)
        return last[0] if last and last[1] >= millis else None

    def lifted_before(self, sent: float, manifest: str) -> int | None:
        """The revocation that must have been lifted, given that a request sent at that time was served the bundle."""
        last = self._last(manifest)
        return last[1] if last and last[1] < int(sent * 1000) else None

    def since(self, answer: Any) -> str | None:
        """The state that was heard since the answer. No times are compared, since a clock can be set back."""
        last = self._last(answer["manifest"])
        return last[0] if last and last[1] != answer.get("lifted") else None

    def _last(self, manifest: str) -> tuple[str, int] | None:
        return self._last_of(hashlib.sha256(manifest.encode()).hexdigest())

    def _last_of(self, digest: str) -> tuple[str, int] | None:
        file = self._folder / f"{digest}.json"
        if not file.exists():
            return None
        try:
            note = read_json(file)
            return str(note["state"]), int(note["heardMillis"])
        except (BadInputError, KeyError, TypeError, ValueError):
            # One that cannot be read still says that the bundle was revoked.
            return "revoked", 0
