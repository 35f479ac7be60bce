"""An export as a source of bundles. Only its signed index is believed; all else merely says where bytes are."""

import hashlib
import http.client
import json
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from gzip import BadGzipFile
from pathlib import Path
from typing import Any

from gfxkiln._cache import Blob, Download
from gfxkiln._choice import choose
from gfxkiln._errors import BadInputError, IntegrityError, NoFitError, UnavailableError
from gfxkiln._files import read_json, short_name, write_json
from gfxkiln._oci import Image, ImageSource
from gfxkiln._revocations import Revocations
from gfxkiln._trust import Trust

_MAX_RECORD_BYTES = 16 << 20


class Export:
    def __init__(self, images: ImageSource, trust: Trust, home: Path) -> None:
        self._images = images
        self._trust = trust
        self._seen = home / "indexes"

    def ask(
        self, request: Any, revocations: Revocations
    ) -> tuple[dict[str, Any], Download]:
        with self._explained():
            model = self._model(request["name"])
            signed = json.loads(
                _whole(self._image(model, "index"), "gfxkiln-index.json")
            )
            index = self._admit(signed, request["name"])
            issued = _millis(index["issued"])
            revocations.hear_index(index["bundles"], issued)
            asked = request["version"] or "latest"
            version = self._settle(index, asked)
            bundles = [
                _as_heard(bundle, revocations, issued)
                for bundle in index["bundles"]
                if bundle["version"] == version
            ]
            bundle, warnings = choose(index["fit"], bundles, request, version)
            image = self._image(model, bundle["manifestSha256"])
            manifest = _whole(image, "manifest.json")
            if hashlib.sha256(manifest).hexdigest() != bundle["manifestSha256"]:
                raise IntegrityError(
                    f"A manifest.json in {self._images.address} is not the one that its index names."
                )
            answer = {
                "manifest": manifest.decode(),
                "attestations": json.loads(_whole(image, "attestations.json"))[
                    "attestations"
                ],
                "keys": signed["keys"],
                "viaTag": asked != version,
                "deviceChip": request["chip"],
                "warnings": warnings,
                "received": time.time(),
                "lifted": revocations.lifted_before(issued / 1000, manifest.decode()),
            }

        def download(blob: Blob, offset: int) -> Iterator[bytes]:
            with self._explained():
                yield from image.stream(blob.name, offset)

        return answer, download

    @contextmanager
    def _explained(self) -> Iterator[None]:
        address = self._images.address
        try:
            yield
        except (
            ValueError,
            LookupError,
            TypeError,
            AttributeError,
            BadGzipFile,
            zlib.error,
        ) as error:
            raise IntegrityError(
                f"{address} is damaged, or is not an export ({error!r}). Copy or export it again."
            ) from error
        except (OSError, EOFError, http.client.HTTPException) as error:
            raise UnavailableError(f"Cannot read {address}: {error}.") from error

    def _model(self, name: str) -> Any:
        """Under its own tag, or else under the one that a copy or an odd name gave it."""
        others = []
        for tag in self._tags_to_try(name):
            document = self._images.tagged(tag) or {}
            holds = document.get("annotations", {}).get("dev.gfxkiln.model")
            if holds == name:
                return document
            others += [holds] if holds else []
        raise NoFitError(
            f"{self._images.address} has no model named '{name}'. It has {', '.join(others) or 'no export at all'}."
        )

    def _tags_to_try(self, name: str) -> Iterator[str]:
        if "+" not in name:
            yield name
        yield from (tag for tag in self._images.tags() if "--" not in tag)

    def _image(self, model: Any, holding: str) -> Image:
        for image in model["manifests"]:
            if image["annotations"]["dev.gfxkiln.holds"] == holding:
                return Image(self._images, image)
        raise IntegrityError(
            f"{self._images.address} lacks an image. Copy all of them, as with `skopeo copy --all`."
        )

    def _admit(self, signed: Any, name: str) -> Any:
        """The index, if it is signed, has not expired, and is not older than one that this machine has seen."""
        address = self._images.address
        index = self._trust.keys(signed["keys"]).index(signed["envelope"], address)
        if index["name"] != name:
            raise IntegrityError(
                f"The index that {address} has for {name} is that of {index['name']}."
            )
        if index["expires"] and _millis(index["expires"]) < time.time() * 1000:
            raise IntegrityError(
                f"The index of {name} in {address} expired at {index['expires'][:19]}Z, so it may not know of a revocation."
                " Have it exported again, or check this machine's clock."
            )
        number, issued = index["number"], _millis(index["issued"])
        for key in (f"series {index['series']}", f"source {address} {name}"):
            file = self._seen / f"{short_name(key)}.json"
            with suppress(BadInputError):
                before = read_json(file)
                if number < before["number"] and issued <= before["issuedMillis"]:
                    raise IntegrityError(
                        f"The index of {name} in {address} is number {number}, and this machine has seen number {before['number']}."
                        " An older index may hide a revocation, so it is refused. Bring the copy up to date."
                    )
            write_json(file, number=number, issuedMillis=issued)
        return index

    def _settle(self, index: Any, asked: str) -> str:
        version = str(index["tags"].get(asked, asked))
        if version not in index["versions"]:
            known = ", ".join([*index["tags"], *index["versions"][:8]])
            raise NoFitError(
                f"{self._images.address} has no version or tag '{asked}' of {index['name']}. It has {known}."
            )
        return version


def _as_heard(bundle: Any, revocations: Revocations, issued: int) -> Any:
    """What this machine has heard since the index was written counts for more than the index."""
    state = bundle["level"] and revocations.not_before(issued, bundle["manifestSha256"])
    reason = "this machine has heard so since the index was written"
    return bundle | {"state": state, "reason": reason} if state else bundle


def _whole(image: Image, name: str) -> bytes:
    content = bytearray()
    for chunk in image.stream(name):
        content += chunk
        if len(content) > _MAX_RECORD_BYTES:
            raise ValueError(f"{name} is too large")
    return bytes(content)


def _millis(instant: str) -> int:
    seconds, _, fraction = instant.removesuffix("Z").partition(".")
    whole = datetime.fromisoformat(seconds).replace(tzinfo=UTC)
    return int(whole.timestamp()) * 1000 + int(fraction[:3].ljust(3, "0"))
