"""Turns what ``build`` is given into the modules and files of a request."""

import importlib
import re
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from gfxkiln._errors import BadInputError, ExportError, UnavailableError
from gfxkiln._service import Service
from gfxkiln._upload import upload

Say = Callable[[str], None]
_PROGRESS = "export: "
_REPOSITORY = re.compile(r"hf://(\w[\w.-]*/\w[\w.-]*)(?:@([^@]+?))?/?")


def of_module(
    service: Service, module: Any, examples: Sequence[Any], dtype: str, say: Say
) -> dict[str, Any]:
    """Exports in this process, with the code that a worker runs."""
    bundle = optional("gfxkiln._export.bundle", "export")
    exporter = optional("gfxkiln._export.from_torch", "export")
    with tempfile.TemporaryDirectory(prefix="gfxkiln-export") as name:
        folder = Path(name)
        try:
            written = bundle.write(
                exporter.of_module(module, examples, dtype), dtype, folder, say
            )
        except bundle.RefusalError as refusal:
            raise ExportError(refusal.fields) from refusal

        def blob(file: str) -> dict[str, Any]:
            return upload(service, folder / file, file)

        def tensors(listed: list[dict[str, str]]) -> list[dict[str, Any]]:
            return [each | {"file": blob(each["file"])} for each in listed]

        modules = [
            {
                "name": graph["name"],
                "source": blob(graph["source"]),
                "onnx": {
                    "externalData": [blob(each) for each in graph["externalData"]]
                },
                "checks": [
                    check
                    | {"function": "main", "fromPytorch": True}
                    | {side: tensors(check[side]) for side in ("inputs", "expect")}
                    for check in graph["checks"]
                ],
            }
            for graph in written["modules"]
        ]
        return {"modules": modules, "files": [blob(each) for each in written["files"]]}


def of_name(
    service: Service, model: str, options: dict[str, Any], deadline: float, say: Say
) -> dict[str, Any]:
    """A worker exports it, so this process needs no PyTorch."""
    repository = _REPOSITORY.fullmatch(model)
    path, origin = Path(model), None
    if repository:
        files, origin = _download(service, repository[1], repository[2], say)
    elif path.is_dir():
        present = [each for pattern in ("*", "*/*") for each in path.glob(pattern)]
        names = _needed(
            service, model, [each.relative_to(path).as_posix() for each in present]
        )
        files = {name: inside(path, name) for name in names}
    elif path.is_file() and path.suffix.lower() == ".pt2":
        files = {"model.pt2": path}
    else:
        raise BadInputError(
            f"'{model}' is not hf://owner/repo, a spec, a model's folder, or a .pt2, .onnx, .mlir or .mlirbc file."
        )
    blobs = [upload(service, file, name) for name, file in files.items()]
    export = _follow(
        service,
        service.call("/exports", {"files": blobs, "options": options}),
        deadline,
        say,
    )
    return {
        "modules": export["modules"],
        "files": export["files"],
        "origin": origin,
        "export": export["id"],
    }


def _download(
    service: Service, repository: str, revision: str | None, say: Say
) -> tuple[dict[str, Path], dict[str, str]]:
    hub = optional("huggingface_hub", "hub")
    try:
        info = hub.model_info(repository, revision=revision)
        names = _needed(
            service, f"hf://{repository}", [each.rfilename for each in info.siblings]
        )
        say(f"Downloading {len(names)} files of {repository}.")
        files = {
            name: Path(hub.hf_hub_download(repository, name, revision=info.sha))
            for name in names
        }
    except hub.errors.HfHubHTTPError as error:
        raise BadInputError(
            f"The hub refused hf://{repository}: {str(error).strip().splitlines()[0]} Check its spelling."
            " A private or gated repository needs `hf auth login` or HF_TOKEN."
        ) from error
    return files, {"uri": f"hf://{repository}", "commit": info.sha}


def _needed(service: Service, model: str, paths: list[str]) -> list[str]:
    """Only what was offered is taken, so that a service cannot ask for any other file."""
    needed = service.call("/exports/needed-files", {"model": model, "paths": paths})
    return [path for path in paths if path in needed]


def inside(folder: Path, name: str) -> Path:
    """A link that came with a checkout must not get another file of this machine published."""
    root, target = folder.resolve(), (folder / name).resolve()
    # The hub's cache links each file to its repository's blobs, or to a marked store that all repositories share.
    shared = root.parent.parent.parent / "blobs"
    in_hub_cache = root.parent.name == "snapshots" and (
        target.parent == root.parent.with_name("blobs")
        or (
            target.parent.parent == shared
            and (shared / ".huggingface-shared-blobs").exists()
        )
    )
    within = target.is_relative_to(root) and not any(
        part.startswith(".") for part in target.relative_to(root).parts
    )
    if not (within or in_hub_cache or target == root / name):
        raise BadInputError(
            f"{folder / name} is a link to {target}. If that is meant to be published, put a copy in its place."
        )
    return target


def _follow(service: Service, export: Any, deadline: float, say: Say) -> Any:
    path, shown, waited = f"/exports/{export['id']}", 0, None
    while export["state"] in ("queued", "running"):
        if time.monotonic() > deadline:
            raise UnavailableError(
                "The time is up, and the model's export has not ended. It goes on: build again."
            )
        time.sleep(0.5)
        export = service.call(path)
        if export["waitingFor"] not in (None, waited):
            waited = export["waitingFor"]
            say(f"The export waits for {waited}.")
        whole, end, _ = service.read(f"{path}/log?offset={shown}").rpartition(b"\n")
        shown += len(whole + end)
        for line in whole.decode(errors="replace").splitlines():
            if line.startswith(_PROGRESS):
                say(line.removeprefix(_PROGRESS))
    if export["state"] != "done":
        raise ExportError(
            export["failure"]
            or {"summary": "The export was cancelled.", "advice": "Build again."}
        )
    return export


def optional(module: str, extra: str) -> Any:
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise BadInputError(
            f"This needs the package {error.name}. Install gfxkiln's client with its extra '{extra}'."
        ) from error
