"""Finds and uploads the files that a request names."""

import os
import re
from pathlib import Path, PurePosixPath
from typing import Any

from gfxkiln._errors import BadInputError
from gfxkiln._models import inside, optional
from gfxkiln._service import Service
from gfxkiln._upload import upload

Blob = dict[str, Any]
_HUB_FILE = re.compile(r"hf://(\w[\w.-]*/\w[\w.-]*)(?:@([^/]+))?/(.+)")
_STORED = re.compile(r"(?i)sha256: *([0-9a-f]{64}) *")


def is_hub_file(reference: str) -> bool:
    return _HUB_FILE.fullmatch(reference) is not None


class Sources:
    """A reference is a path from ``folder``, or a file on the hub."""

    def __init__(self, service: Service, folder: Path) -> None:
        self._service = service
        self._folder = folder

    def path(self, reference: str) -> Path:
        if hub_file := _HUB_FILE.fullmatch(reference):
            hub = optional("huggingface_hub", "hub")
            repository, revision, name = hub_file.groups()
            try:
                return Path(hub.hf_hub_download(repository, name, revision=revision))
            except hub.errors.HfHubHTTPError as error:
                raise BadInputError(
                    f"The hub refused {reference}. Check its spelling, and HF_TOKEN for a private repository."
                ) from error
        written = PurePosixPath(reference.replace("\\", "/"))
        named = Path(os.path.normpath(self._folder.resolve() / written))
        # Only the spec's own words may lead out of its folder, and no link may.
        root = self._folder.resolve()
        if written.is_absolute():
            found = named.resolve()
        else:
            start = (
                root
                if named.is_relative_to(root)
                else Path(os.path.commonpath([root, named]))
            )
            found = inside(start, str(named.relative_to(start)))
        if not found.exists():
            raise BadInputError(f"{self._folder / written} does not exist.")
        return found

    def blob(self, reference: str, name: str | None = None) -> Blob:
        file = self.path(reference)
        if not file.is_file():
            raise BadInputError(f"{file} is not a regular file.")
        with file.open("rb") as content:
            if content.read(23) == b"version https://git-lfs":
                raise BadInputError(
                    f"{file} is a Git LFS pointer, not the file itself. Run `git lfs pull`."
                )
        return upload(self._service, file, name or _last(reference))

    def external_data(self, reference: str, model: Blob) -> list[Blob]:
        blobs = []
        for location in self._service.call("/specs/external-data", model):
            name = PurePosixPath(location.replace("\\", "/"))
            if name.is_absolute() or ".." in name.parts:
                raise BadInputError(
                    f"{reference} keeps its tensors in '{location}', which is outside its folder."
                )
            beside = reference.removesuffix(_last(reference)) + str(name)
            blobs.append(self.blob(beside, str(name)))
        return blobs

    def weights(self, reference: str) -> Blob:
        """IREE picks an archive's reader by its name, so the name gets the extension that its first bytes show."""
        if _STORED.fullmatch(reference):
            raise BadInputError(
                f"Name the weights {reference} by their path. They are not sent again."
            )
        with self.path(reference).open("rb") as content:
            head = content.read(4)
        extension = {b"IRPA": ".irpa", b"GGUF": ".gguf"}.get(head, ".safetensors")
        return self.blob(
            reference, _last(reference).removesuffix(extension) + extension
        )

    def side_files(self, reference: str) -> list[Blob]:
        """What lies within the spec's folder keeps its path there."""
        found = self.path(reference)
        root = self._folder.resolve()
        top = (
            found.relative_to(root)
            if found.is_relative_to(root)
            else Path(_last(reference))
        )
        if not found.is_dir():
            return [self.blob(reference, top.as_posix())]
        below = [
            each.relative_to(found)
            for each in sorted(found.rglob("*"))
            if each.is_file()
        ]
        return [
            self.blob(f"{reference}/{each.as_posix()}", (top / each).as_posix())
            for each in below
            if not any(part.startswith(".") for part in each.parts)
        ]


def _last(reference: str) -> str:
    return re.split(r"[/\\]", reference)[-1]
