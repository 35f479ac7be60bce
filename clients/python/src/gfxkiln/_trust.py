"""Which keys to believe: fixed ones, or else those that the service had on first use."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gfxkiln._errors import BadInputError
from gfxkiln._files import read_json, short_name, write_json
from gfxkiln._signatures import TrustedKeys

_log = logging.getLogger("gfxkiln")


class Trust:
    def __init__(self, home: Path, url: str, fixed: TrustedKeys | None) -> None:
        self._url = url
        self._fixed = fixed
        self._file = home / "keys" / f"{short_name(url)}.json"

    def keys(self, offered: Sequence[Any]) -> TrustedKeys:
        if self._fixed:
            return self._fixed
        if pinned := self._pinned():
            return pinned.rotated_to(offered)
        return TrustedKeys(tuple(key["publicKey"] for key in offered), self._url)

    def remember(self, trusted: TrustedKeys) -> None:
        """Pins keys that have just verified a bundle."""
        if self._fixed or ((pinned := self._pinned()) and pinned.keys == trusted.keys):
            return
        write_json(self._file, service=self._url, keys=trusted.keys)
        _log.warning("Pinned the key of %s: %s", self._url, ", ".join(trusted.keys))

    def _pinned(self) -> TrustedKeys | None:
        if not self._file.exists():
            return None
        return TrustedKeys(
            tuple(read_json(self._file).get("keys", ())), str(self._file)
        )


def keys_for_folder(home: Path, carried: Sequence[str]) -> TrustedKeys:
    """A folder's own keys are taken only by a machine that knows no others."""
    pinned = [
        key
        for file in sorted(home.glob("keys/*.json"))
        for key in read_json(file)["keys"]
    ]
    if pinned:
        return TrustedKeys(tuple(pinned), str(home / "keys"))
    _log.warning(
        "This machine has pinned no key, so the bundle was checked against the key that it carries. That finds"
        " damage, but not forgery. Set GFXKILN_PUBLIC_KEY to the service's public key."
    )
    return TrustedKeys(tuple(carried), "attestations.json")


@dataclass(frozen=True)
class Locked:
    """What a gfxkiln.lock pins of one model."""

    version: str
    keys: TrustedKeys
    manifests: tuple[str, ...]

    @staticmethod
    def read(file: Path, name: str, version: str | None, variant: str) -> "Locked":
        try:
            entries = [
                Locked(
                    model["version"],
                    TrustedKeys(tuple(model["keys"]), str(file)),
                    tuple(
                        bundle["manifestSha256"].lower() for bundle in model["bundles"]
                    ),
                )
                for model in read_json(file)["models"]
                if (model["name"], model["variant"]) == (name, variant)
            ]
        except (KeyError, TypeError, AttributeError) as error:
            raise BadInputError(
                f"{file} is damaged ({error!r}). Write it again with `gfxkiln lock`."
            ) from error
        if len(entries) != 1 or not entries[0].manifests:
            raise BadInputError(
                f"{file} must lock {name} ({variant}) exactly once. Run `gfxkiln lock {name}`."
            )
        if version not in (None, entries[0].version):
            raise BadInputError(
                f"{file} locks {name} at version {entries[0].version}, not {version}. Leave the version out."
            )
        return entries[0]
