"""The build file of the iree-build baseline. It compiles model.mlir of the working directory."""

from pathlib import Path

from iree import build


def model() -> object:
    url = Path("model.mlir").resolve().as_uri()
    return build.compile(
        name="model", source=build.fetch_http(name="model.mlir", url=url)
    )


model = build.entrypoint(model)
