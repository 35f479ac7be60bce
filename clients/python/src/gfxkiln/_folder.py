"""A bundle as a folder holds it."""

import hashlib
import json
import os
from pathlib import Path, PurePosixPath
from typing import Any

from gfxkiln._bundle import Bundle, Module
from gfxkiln._cache import Blob, digest_of
from gfxkiln._errors import BadInputError, IntegrityError
from gfxkiln._files import default_home, read_json
from gfxkiln._revocations import Revocations
from gfxkiln._signatures import fixed_keys
from gfxkiln._trust import keys_for_folder


def open_folder(
    folder: str | os.PathLike[str],
    *,
    public_key: str | None = None,
    home: str | os.PathLike[str] | None = None,
) -> Bundle:
    """Checks the signature and every file of a folder that ``gfxkiln fetch`` wrote, or of a mounted image.

    It reaches no network and writes nothing. The key is ``public_key`` or GFXKILN_PUBLIC_KEY, or else any that this
    machine has pinned.
    """
    path = Path(folder).absolute()
    for name in ("manifest.json", "attestations.json"):
        if not (path / name).is_file():
            withdrawn = (path / "WITHDRAWN").is_file()
            raise (
                IntegrityError(
                    f"The bundle of the image at {path} has been revoked, or is no longer exported."
                )
                if withdrawn
                else BadInputError(
                    f"{path} has no {name}. Name a folder that `gfxkiln fetch` wrote, or give an export to fetch(source=...)."
                )
            )
    own = default_home() if home is None else Path(home)
    text = (path / "manifest.json").read_bytes()
    signed = read_json(path / "attestations.json")
    try:
        keys = fixed_keys(public_key) or keys_for_folder(own, signed["keys"])
        proof = keys.proof(text, signed["attestations"])
    except (KeyError, TypeError) as error:
        raise IntegrityError(
            f"{path / 'attestations.json'} is damaged ({error!r}). Fetch the bundle again."
        ) from error
    manifest = json.loads(text)
    if manifest["formatVersion"] != 1:
        raise BadInputError(
            "The bundle's manifest has a newer format than this client reads. Upgrade the client."
        )
    written = int((path / "attestations.json").stat().st_mtime * 1000)
    if state := Revocations(own).not_before(written, hashlib.sha256(text).hexdigest()):
        raise IntegrityError(
            f"The bundle in {path} has been {state} since it was fetched. Fetch again."
        )
    for blob in contents(manifest, proof):
        if (
            not (path / blob.name).is_file()
            or digest_of(path / blob.name) != blob.sha256
        ):
            raise IntegrityError(
                f"{path / blob.name} is missing, or is not the file that was signed. Fetch the bundle again."
            )
    return bundle_in(path, text, proof, offline=True)


def bundle_in(folder: Path, text: bytes, proof: Any, *, offline: bool) -> Bundle:
    """``text`` is its manifest, which has been checked."""
    manifest = json.loads(text)
    return Bundle(
        name=manifest["name"],
        version=manifest["version"],
        variant=manifest["variant"],
        chip=manifest["chip"],
        backend=manifest["backend"],
        runtime=manifest["runtime"],
        level=proof["level"],
        manifest_sha256=hashlib.sha256(text).hexdigest(),
        directory=folder,
        modules={
            module["name"]: _module(folder, module) for module in manifest["modules"]
        },
        files={file["name"]: folder / file["name"] for file in manifest["files"]},
        offline=offline,
    )


def _module(folder: Path, entry: Any) -> Module:
    weights = {
        scope: tuple(folder / shard["name"] for shard in shards)
        for scope, shards in entry["weights"].items()
    }
    return Module(folder / entry["vmfb"]["name"], weights)


def contents(manifest: Any, proof: Any) -> list[Blob]:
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
