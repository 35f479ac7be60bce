"""DSSE envelopes over in-toto statements, and the keys that are trusted to sign them."""

import base64
import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

from gfxkiln._errors import BadInputError, IntegrityError
from gfxkiln._files import setting

_STATEMENT = "application/vnd.in-toto+json"
_ENDORSEMENT = "application/vnd.gfxkiln.key"
_INDEX = "application/vnd.gfxkiln.index+json"
_STATEMENT_TYPE = "https://in-toto.io/Statement/v1"
_PROVENANCE = "https://slsa.dev/provenance/v1"
_VALIDATION = "urn:gfxkiln:validation:v1"


@dataclass(frozen=True)
class TrustedKeys:
    keys: tuple[str, ...]
    origin: str

    def __post_init__(self) -> None:
        if not self.keys or any(len(_decode(key)) != 32 for key in self.keys):
            raise BadInputError(
                f"{self.origin} must hold public keys, each 44 characters of base64 as at /api/v1/keys."
            )

    def rotated_to(self, offered: Sequence[Any]) -> "TrustedKeys":
        """Those of the offered keys that are trusted already or endorsed by one that is; with none, nothing changes."""
        keys = tuple(
            key["publicKey"]
            for key in offered
            if key["publicKey"] in self.keys
            or self._signed(
                _ENDORSEMENT, _decode(key["publicKey"]), key["endorsements"]
            )
        )
        return TrustedKeys(keys, self.origin) if keys else self

    def proof(self, manifest: bytes, envelopes: Sequence[Any]) -> Any:
        """What has been proved of this very manifest."""
        subject = {
            "name": "manifest.json",
            "digest": {"sha256": hashlib.sha256(manifest).hexdigest()},
        }
        predicates = {}
        for envelope in envelopes:
            payload = _decode(envelope["payload"])
            if envelope["payloadType"] != _STATEMENT or not self._signed(
                _STATEMENT, payload, envelope["signatures"]
            ):
                raise IntegrityError(
                    f"The bundle's statements carry no valid signature by a key from {self.origin}: they were changed, or"
                    " another key signed them. Ask the service's operator for its public key, and set GFXKILN_PUBLIC_KEY."
                )
            statement = json.loads(payload)
            if (
                statement["_type"] != _STATEMENT_TYPE
                or statement["subject"][0] != subject
            ):
                raise IntegrityError(
                    "manifest.json is not the one that was signed. Tell the service's operator."
                )
            predicates[statement["predicateType"]] = statement["predicate"]
        if _PROVENANCE not in predicates or _VALIDATION not in predicates:
            raise IntegrityError(
                "The bundle lacks its signed provenance or validation. Tell the service's operator."
            )
        return predicates[_VALIDATION]

    def index(self, envelope: Any, address: str) -> Any:
        """An export's index."""
        payload = _decode(envelope["payload"])
        if envelope["payloadType"] != _INDEX or not self._signed(
            _INDEX, payload, envelope["signatures"]
        ):
            raise IntegrityError(
                f"The index of {address} carries no valid signature by a key from {self.origin}: it was changed, or another"
                " key signed it. Ask its exporter for their public key, and set GFXKILN_PUBLIC_KEY to it."
            )
        index = json.loads(payload)
        if index["formatVersion"] != 1:
            raise BadInputError(
                "The export's index has a newer format than this client reads. Upgrade the client."
            )
        return index

    def _signed(
        self, payload_type: str, payload: bytes, signatures: Sequence[Any]
    ) -> bool:
        message = (
            f"DSSEv1 {len(payload_type)} {payload_type} {len(payload)} ".encode()
            + payload
        )
        return any(
            _verifies(key, message, signature["sig"])
            for signature in signatures
            for key in self.keys
        )


def fixed_keys(public_key: str | None) -> TrustedKeys | None:
    """Those of the argument or of the setting, which replace all pins."""
    keys = public_key or setting("GFXKILN_PUBLIC_KEY")
    origin = "public_key" if public_key else "GFXKILN_PUBLIC_KEY"
    return TrustedKeys(tuple(keys.replace(",", " ").split()), origin) if keys else None


def _verifies(key: str, message: bytes, signature: str) -> bool:
    try:
        Ed25519PublicKey.from_public_bytes(_decode(key)).verify(
            _decode(signature), message
        )
    except InvalidSignature:
        return False
    return True


def _decode(text: str) -> bytes:
    """What is not base64 decodes to nothing, which is no key and no signature."""
    try:
        return base64.b64decode(text, validate=True)
    except ValueError:
        return b""
