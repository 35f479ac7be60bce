"""Downloaded bytes, by digest. A file has its final name only once its digest was checked."""

import hashlib
import logging
import os
import re
import shutil
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

from filelock import FileLock

from gfxkiln._errors import GfxkilnError, IntegrityError, UnavailableError
from gfxkiln._files import short_name, write

_log = logging.getLogger("gfxkiln")
_LARGE_BYTES = 1 << 20
_TRIES_WITHOUT_PROGRESS = 3
_UNSAFE_NAME = re.compile(r"[\x00-\x1f\\:]|(^|/)\.{0,2}(/|$)")


@dataclass(frozen=True)
class Blob:
    name: str
    sha256: str
    size: int

    def __post_init__(self) -> None:
        if _UNSAFE_NAME.search(self.name) or not re.fullmatch(
            "[0-9a-f]{64}", self.sha256
        ):
            raise IntegrityError(
                f"The bundle names a file {self.name!r}, which is not a path within its folder."
            )

    @staticmethod
    def of(entry: Any) -> "Blob":
        return Blob(entry["name"], entry["sha256"], entry["size"])


Download = Callable[[Blob, int], Iterator[bytes]]
"""A blob's bytes from an offset on."""


class BlobCache:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def place(self, blob: Blob, bundle: Path, download: Download | None) -> None:
        """Puts the blob in a bundle's folder. With no download, only the cache is tried."""
        target = bundle / blob.name
        file = self._folder / "blobs" / blob.sha256
        file.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(file.with_suffix(".lock")):
            if self._holds(target, blob):
                return
            if not self._holds(file, blob):
                if download is None:
                    raise UnavailableError(
                        f"The cache has no intact copy of {blob.name}. Fetch once with the service."
                    )
                _download(blob, download, file)
                self._remember(file, blob)
            # The lock covers this name, so what a killed process left under it is replaced and never piles up.
            draft = file.with_suffix(".copy")
            draft.unlink(missing_ok=True)
            target.parent.mkdir(parents=True, exist_ok=True)
            try:
                os.link(file, draft)
            except OSError:
                # FAT and some network drives have no links.
                shutil.copyfile(file, draft)
            draft.replace(target)

    def _holds(self, file: Path, blob: Blob) -> bool:
        if not file.is_file() or file.stat().st_size != blob.size:
            return False
        if blob.size >= _LARGE_BYTES and self._note(file, blob).exists():
            return True
        intact = digest_of(file) == blob.sha256
        if intact:
            self._remember(file, blob)
        return intact

    def _remember(self, file: Path, blob: Blob) -> None:
        if blob.size >= _LARGE_BYTES:
            write(self._note(file, blob), b"")

    def _note(self, file: Path, blob: Blob) -> Path:
        """Exists if the file had the blob's digest and has not been written to since. Links to a file share it."""
        status = file.stat()
        return (
            self._folder
            / "hashed"
            / short_name(
                f"{blob.sha256} {status.st_dev} {status.st_ino} {status.st_mtime_ns}"
            )
        )


def digest_of(file: Path) -> str:
    with file.open("rb") as content:
        return _digest(content).hexdigest()


def _digest(content: BinaryIO) -> "hashlib._Hash":
    digest = hashlib.sha256()
    while chunk := content.read(_LARGE_BYTES):
        digest.update(chunk)
    return digest


def _download(blob: Blob, download: Download, file: Path) -> None:
    _log.info("Downloading %s (%d bytes)", blob.name, blob.size)
    part = file.with_suffix(".part")
    # A second, whole download tells a bad leftover or an ignored Range from a store that has wrong bytes.
    for _ in range(2):
        with part.open("a+b") as content:
            digest = _complete(blob, download, content)
            content.flush()
            os.fsync(content.fileno())
        if digest == blob.sha256:
            part.replace(file)
            return
        part.unlink()
    raise IntegrityError(
        f"{blob.name} came twice with other bytes than those of its digest, {blob.sha256}, and was not kept."
        " The store, or a proxy before it, has a damaged copy: tell its operator."
    )


def _complete(blob: Blob, download: Download, content: BinaryIO) -> str:
    """Appends what is missing, over as many connections as it takes, and returns the digest of the whole."""
    content.seek(0)
    digest = _digest(content)
    fruitless = 0
    while (before := content.tell()) < blob.size:
        stop: GfxkilnError = IntegrityError(
            "The store's copy is cut short: tell its operator."
        )
        try:
            for chunk in download(blob, before):
                content.write(chunk)
                digest.update(chunk)
                if content.tell() > blob.size:
                    break
        except UnavailableError as error:
            stop = error
        fruitless = 0 if content.tell() > before else fruitless + 1
        if fruitless == _TRIES_WITHOUT_PROGRESS:
            raise type(stop)(
                f"{blob.name} stopped after {before} of {blob.size} bytes. {stop}"
            )
        time.sleep(fruitless / 4)
    return digest.hexdigest()
