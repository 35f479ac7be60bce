"""Turns a spec, or an ONNX or MLIR file, into a request. The service reads the formats, and this finds the files."""

import re
from pathlib import Path
from typing import Any

from gfxkiln._errors import BadInputError
from gfxkiln._service import Service
from gfxkiln._sources import Blob, Sources, is_hub_file
from gfxkiln._upload import upload

GRAPHS = (".mlir", ".mlirbc", ".onnx")
_SPECS = ("gfxkiln.yaml", "gfxkiln.yml")
_SPEC_FLAG = re.compile(
    r"(--iree-codegen-(?:tuning-spec-path|transform-dialect-library)=)([^@]+)(.*)"
)


def plain_name(name: str) -> str:
    """As the command line names a model or a module after its file."""
    return re.sub(r"[^a-z0-9_.]+", "-", name.lower()).lstrip("-_.").rstrip("-")[:64]


def read(service: Service, named: str) -> tuple[dict[str, Any], Path]:
    """The spec that a path stands for, and the folder that its paths start from."""
    path = Path(named).absolute()
    if path.is_dir():
        specs = [each for each in path.iterdir() if each.name.lower() in _SPECS]
        if len(specs) > 1:
            raise BadInputError(f"{path} has two specs. Name the one to build.")
        path = specs[0] if specs else path
    if path.suffix.lower() in (".yaml", ".yml") and path.is_file():
        return service.call(
            "/specs/read", upload(service, path, path.name)
        ), path.parent
    on_hub = named.startswith("hf://")
    if path.suffix.lower() in GRAPHS and (is_hub_file(named) or not on_hub):
        name = named.split("/")[3].split("@")[0] if on_hub else path.stem
        module = {
            "name": plain_name(path.stem),
            "source": named if on_hub else str(path),
        }
        return {"name": plain_name(name), "modules": [module]}, path.parent
    last = Path(named.split("@")[0] if on_hub else path.resolve()).name
    spec = {"name": plain_name(last.lower().removesuffix(".pt2")), "model": named}
    return spec, Path()


class Request:
    """The members of a build request that a spec's own files give."""

    def __init__(self, service: Service, spec: dict[str, Any], folder: Path) -> None:
        self._service = service
        self._sources = Sources(service, folder)
        self._attachments: list[Blob] = []
        self.members: dict[str, Any] = {
            "modules": [self._module(each) for each in spec.get("modules", [])],
            "files": [
                blob
                for each in spec.get("files", [])
                for blob in self._sources.side_files(each)
            ],
            "flags": self._flags(spec.get("flags", [])),
            **self._profile(spec.get("profile")),
            "attachments": self._attachments,
        }

    def _module(self, module: dict[str, Any]) -> dict[str, Any]:
        source = self._sources.blob(module["source"])
        onnx = module.get("onnx")
        if source["name"].lower().endswith(".onnx"):
            data = self._sources.external_data(module["source"], source)
            onnx = (onnx or {}) | {"externalData": data}
        elif onnx:
            raise BadInputError(
                f"{module['source']} is not an ONNX file. Remove the key onnx."
            )
        return module | {
            "source": source,
            "onnx": onnx,
            "weights": {
                scope: [self._sources.weights(shard) for shard in shards]
                for scope, shards in module.get("weights", {}).items()
            },
            "flags": self._flags(module.get("flags", [])),
            "overrides": [self._override(each) for each in module.get("overrides", [])],
            "checks": [
                check
                | {
                    side: [self._tensor(each) for each in check[side]]
                    for side in ("inputs", "expect")
                }
                for check in module.get("checks", [])
            ],
        }

    def _override(self, override: dict[str, Any]) -> dict[str, Any]:
        files = {
            key: self._sources.blob(override[key])
            for key in ("tuningSpec", "transformLibrary", "source")
            if override[key]
        }
        return override | files | {"flags": self._flags(override["flags"])}

    def _tensor(self, text: str) -> dict[str, Any]:
        kind, raw, file = text.partition("=@")
        if raw:
            return {"file": self._sources.blob(file), "type": kind.strip()}
        if text.lower().endswith(".npy"):
            return {"file": self._sources.blob(text.removeprefix("@"))}
        return {"text": text}

    def _flags(self, flags: list[str]) -> list[str]:
        return [_SPEC_FLAG.sub(self._attach, flag.strip()) for flag in flags]

    def _attach(self, flag: re.Match[str]) -> str:
        blob = self._sources.blob(flag[2])
        # A folder of its own keeps namesakes apart.
        name = f"{blob['sha256'][:12]}/{blob['name']}"
        self._attachments.append(blob | {"name": name})
        return flag[1] + name + flag[3]

    def _profile(self, profile: str | None) -> dict[str, Any]:
        if profile is None or not re.search(r"(?i)[/\\]|\.(ya?ml|json)$", profile):
            return {"profile": profile}
        file = self._service.call("/specs/profile", self._sources.blob(profile))
        beside = Sources(self._service, self._sources.path(profile).parent)
        self._attachments += [
            beside.blob(path, name) for path, name in file["specs"].items()
        ]
        return {"profileYaml": file["yaml"]}
