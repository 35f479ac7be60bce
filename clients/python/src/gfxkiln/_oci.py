"""Reads OCI images from a registry, or from an image layout in a folder or on a web server."""

import gzip
import hashlib
import io
import json
import os
import re
import urllib.error
import urllib.request
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlsplit

from gfxkiln._errors import BadInputError, IntegrityError, UnavailableError
from gfxkiln._registry_http import RegistryHttp

_CHUNK_BYTES = 1 << 20
_MAX_DOCUMENT_BYTES = 4 << 20
_MAX_TAGS = 100_000
_TAG = "org.opencontainers.image.ref.name"
_DOCUMENTS = {
    "Accept": "application/vnd.oci.image.index.v1+json, application/vnd.oci.image.manifest.v1+json"
}
_HOST = r"(?:[\w.-]+|\[[\da-f:.]+])(?::\d{1,5})?"


class ImageSource(ABC):
    """``address`` is spelled as the command line spells it, so that both pin one key for it."""

    address: str

    @abstractmethod
    def tags(self) -> list[str]: ...

    @abstractmethod
    def tagged(self, tag: str) -> Any:
        """The index or the manifest; None when there is no such tag."""

    @abstractmethod
    def open(self, blob: Any, offset: int) -> io.BufferedIOBase:
        """Refuses a blob that has another size than its descriptor."""

    def document(self, descriptor: Any) -> Any:
        return json.loads(self.checked(descriptor, self.open(descriptor, 0)))

    def checked(self, blob: Any, content: io.BufferedIOBase) -> bytes:
        with content:
            whole = content.read(_MAX_DOCUMENT_BYTES + 1)
        if hashlib.sha256(whole).hexdigest() != _sha256(blob):
            raise self.damaged(blob)
        return whole

    def damaged(self, blob: Any) -> IntegrityError:
        return IntegrityError(
            f"The blob {blob['digest']} in {self.address} is missing, changed or cut short. Copy or export it again."
        )

    def _download(
        self, http: RegistryHttp, path: str, blob: Any, offset: int
    ) -> io.BufferedIOBase:
        response = http.get(path, {"Range": f"bytes={offset}-"} if offset else {})
        if response is None:
            raise self.damaged(blob)
        skipped = offset if response.status == 206 else 0
        if response.length is not None and skipped + response.length != blob["size"]:
            response.close()
            raise self.damaged(blob)
        _skip(response, offset - skipped)
        return response


class _Layout(ImageSource):
    @abstractmethod
    def _index(self) -> bytes | None: ...

    def tags(self) -> list[str]:
        return list(self._entries())

    def tagged(self, tag: str) -> Any:
        entry = self._entries().get(tag)
        return entry and self.document(entry)

    def _entries(self) -> dict[str, Any]:
        entries = json.loads(self._index() or "{}").get("manifests", [])
        return {entry.get("annotations", {}).get(_TAG, ""): entry for entry in entries}


class _Folder(_Layout):
    def __init__(self, folder: str) -> None:
        self.address = os.path.abspath(folder)

    def _index(self) -> bytes | None:
        if not Path(self.address).is_dir():
            raise UnavailableError(
                f"{self.address} is not a folder here. Name one that `gfxkiln export` wrote, or a URL."
            )
        file = Path(self.address, "index.json")
        return file.read_bytes() if file.exists() else None

    def open(self, blob: Any, offset: int) -> io.BufferedIOBase:
        file = Path(self.address, "blobs", "sha256", _sha256(blob))
        if not file.is_file() or file.stat().st_size != blob["size"]:
            raise self.damaged(blob)
        content = file.open("rb")
        content.seek(offset)
        return content


class _Site(_Layout):
    def __init__(self, url: str) -> None:
        if not re.fullmatch(rf"(?i)https?://{_HOST}(/[\w.~%+/ -]*)?", url):
            raise BadInputError(
                "source is not the URL of a folder. Write it like https://models.example.com/minilm, with no password."
            )
        self.address = url.removesuffix("/index.json").rstrip("/").replace(" ", "%20")
        self._http = RegistryHttp(self.address + "/")

    def _index(self) -> bytes | None:
        return _read(self._http.get("index.json", {"Cache-Control": "no-cache"}))

    def open(self, blob: Any, offset: int) -> io.BufferedIOBase:
        return self._download(self._http, f"blobs/sha256/{_sha256(blob)}", blob, offset)


class _Registry(ImageSource):
    def __init__(self, address: str) -> None:
        parts = re.fullmatch(
            rf"(?i:oci(?:\+(https?))?)://({_HOST})/([a-z0-9][a-z0-9._/-]{{0,254}}?)/*",
            address,
        )
        if parts is None or re.search("[./]{2}", parts[3]):
            raise BadInputError(
                "source does not name a repository. Write it like oci://registry.example.com/team/models: in lower case, with no tag and no password."
            )
        self._scheme, self._host, self._repository = (
            (parts[1] or "").lower(),
            parts[2].lower(),
            parts[3],
        )
        self.address = f"oci{self._scheme and '+' + self._scheme}://{self._host}/{self._repository}"

    @cached_property
    def _http(self) -> RegistryHttp:
        return RegistryHttp(
            f"{self._scheme or self._usual_scheme()}://{self._host}/v2/{self._repository}/"
        )

    def _usual_scheme(self) -> str:
        """Plain HTTP only on this machine, as Docker has it. A port with TLS answers that with a 400."""
        if not re.fullmatch(r"(localhost|127(\.\d+){3}|\[::1])(:\d+)?", self._host):
            return "https"
        try:
            urllib.request.urlopen(f"http://{self._host}/v2/", timeout=10).close()
        except urllib.error.HTTPError as answer:
            with answer:
                return "https" if answer.code == 400 else "http"
        return "http"

    def tags(self) -> list[str]:
        tags: list[str] = []
        page = "tags/list"
        while len(tags) < _MAX_TAGS and (response := self._http.get(page, {})):
            more = re.search(
                r'<([^>]+)>;\s*rel="?next', response.headers.get("Link", "")
            )
            listed = json.loads(_read(response) or "{}").get("tags") or []
            tags += listed
            if not more or not listed:
                break
            page = more[1]
        return tags

    def tagged(self, tag: str) -> Any:
        return json.loads(
            _read(self._http.get(f"manifests/{quote(tag, safe='')}", _DOCUMENTS))
            or "null"
        )

    def document(self, descriptor: Any) -> Any:
        response = self._http.get(f"manifests/sha256:{_sha256(descriptor)}", _DOCUMENTS)
        if response is None:
            raise self.damaged(descriptor)
        return json.loads(self.checked(descriptor, response))

    def open(self, blob: Any, offset: int) -> io.BufferedIOBase:
        return self._download(self._http, f"blobs/sha256:{_sha256(blob)}", blob, offset)


def image_source(source: str | os.PathLike[str]) -> ImageSource:
    address = os.fspath(source).strip()
    scheme = re.match(r"(\w[\w+]+)://", address)
    match scheme[1].lower() if scheme else None:
        case None if address:
            return _Folder(address)
        case "file":
            return _Folder(urllib.request.url2pathname(urlsplit(address).path))
        case "http" | "https":
            return _Site(address)
        case "oci" | "oci+http" | "oci+https":
            return _Registry(address)
    raise BadInputError(
        "source is neither oci://REGISTRY/REPOSITORY, nor an http or https URL, nor a folder."
    )


class Image:
    """An image whose manifest says in which layer each file begins, and where."""

    def __init__(self, source: ImageSource, descriptor: Any) -> None:
        self._source = source
        manifest = source.document(descriptor)
        self._layers = manifest["layers"]
        self._places = json.loads(manifest["annotations"]["dev.gfxkiln.files"])

    def stream(self, name: str, offset: int = 0) -> Iterator[bytes]:
        """The caller checks the file's digest. A small layer's own is checked here."""
        place = self._places[name]
        layer = self._layers[place["layer"]]
        compressed = layer["mediaType"].endswith("gzip")
        if not compressed and not layer["mediaType"].endswith(".tar"):
            raise IntegrityError(
                f"{self._source.address} has a layer of the type {layer['mediaType']}. Copy the export as it is, or with gzip."
            )
        small = layer["size"] <= _MAX_DOCUMENT_BYTES
        start = 0 if compressed or small else place["offset"] + offset
        with ExitStack() as opened:
            content = opened.enter_context(self._source.open(layer, start))
            if small:
                content = io.BytesIO(self._source.checked(layer, content))
            if compressed:
                content = opened.enter_context(gzip.GzipFile(fileobj=content))
            _skip(content, place["offset"] + offset - start)
            yield from _take(content, place["size"] - offset)


def _take(content: io.BufferedIOBase, count: int) -> Iterator[bytes]:
    while count > 0:
        chunk = content.read(min(count, _CHUNK_BYTES))
        if not chunk:
            raise EOFError("it ended early")
        count -= len(chunk)
        yield chunk


def _skip(content: io.BufferedIOBase, count: int) -> None:
    for _ in _take(content, count):
        pass


def _read(response: io.BufferedIOBase | None) -> bytes | None:
    if response is None:
        return None
    with response:
        return response.read(4 * _MAX_DOCUMENT_BYTES)


def _sha256(blob: Any) -> str:
    """It becomes a part of paths and URLs, so it is checked here."""
    digest = re.fullmatch("sha256:([0-9a-f]{64})", blob["digest"])
    if digest is None:
        raise ValueError("a digest is not SHA-256")
    return digest[1]
