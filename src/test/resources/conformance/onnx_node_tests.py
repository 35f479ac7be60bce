"""Builds ONNX's own node tests on a gfxkiln service, and judges each verdict by the suite's outputs.

The service gets each case's model and inputs, and never its outputs. This script then runs the same vmfb itself, and
holds the results to the suite's outputs with the suite's tolerance. It exits 1 if a wrong case was served or a right
one was not. docs/validation.md has the command.
"""

import argparse
import hashlib
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import onnx

CASES = Path(onnx.__file__).parent / "backend/test/data/node"
DRIVERS = {"cpu": "local-task", "vulkan": "vulkan"}
ELEMENTS = {
    "bool": "i1",
    "bfloat16": "bf16",
    "float8_e4m3fn": "f8E4M3FN",
    "float8_e4m3fnuz": "f8E4M3FNUZ",
    "float8_e5m2": "f8E5M2",
    "float8_e5m2fnuz": "f8E5M2FNUZ",
    **{
        f"{sign}int{bits}": f"i{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)
    },
    **{f"float{bits}": f"f{bits}" for bits in (16, 32, 64)},
}
# The suite's outputs for these are one draw of numpy's generator.
RANDOM = re.compile(r"bernoulli|training_dropout(?!_zero_ratio)")
RUN_SECONDS = 20

UNWRITABLE = "has a type that a check cannot hold"
WRONG_SERVED = "wrong, and published"
RIGHT_REFUSED = "right, and not published"


@dataclass
class Service:
    url: str
    token: str

    def call(self, method: str, path: str, body: bytes | None = None) -> bytes:
        kind = "application/octet-stream" if method == "PUT" else "application/json"
        headers = {"Authorization": f"Bearer {self.token}", "Content-Type": kind}
        request = urllib.request.Request(
            f"{self.url}/api/v1{path}", body, headers, method=method
        )
        with urllib.request.urlopen(request, timeout=600) as response:
            return bytes(response.read())

    def get(self, path: str) -> Any:
        return json.loads(self.call("GET", path))

    def upload(self, name: str, content: bytes) -> dict[str, object]:
        digest = hashlib.sha256(content).hexdigest()
        self.call("PUT", f"/blobs/{digest}", content)
        return {"name": name, "sha256": digest, "size": len(content)}

    def download(self, digest: str, file: Path) -> Path:
        file.write_bytes(self.call("GET", f"/blobs/{digest}"))
        return file


def tensors(case: Path, kind: str, values: Any) -> list[Any] | None:
    """None unless all are plain tensors."""
    arrays = []
    for index, value in enumerate(values):
        if not value.type.HasField("tensor_type"):
            return None
        file = case / "test_data_set_0" / f"{kind}_{index}.pb"
        arrays.append(onnx.numpy_helper.to_array(onnx.load_tensor(str(file))))
    return arrays if all(array.dtype.name in ELEMENTS for array in arrays) else None


def spelt(array: Any) -> str:
    return "x".join([*map(str, array.shape), ELEMENTS[array.dtype.name]])


def build(
    service: Service, case: Path, function: str, inputs: list[Any], chip: str
) -> Any:
    check = {
        "function": function,
        "inputs": [
            {"file": service.upload("input.bin", array.tobytes()), "type": spelt(array)}
            for array in inputs
        ],
        "repeats": 2,
    }
    source = service.upload("model.onnx", (case / "model.onnx").read_bytes())
    request = {
        "name": case.name[:100],
        "chips": [chip],
        "modules": [{"name": "model", "source": source, "checks": [check]}],
    }
    state = json.loads(service.call("POST", "/builds", json.dumps(request).encode()))
    while state["state"] == "running":
        time.sleep(0.5)
        state = service.get(f"/builds/{state['id']}")
    return state["targets"][0]


def stage(service: Service, target: Any, folder: Path) -> list[str]:
    """The arguments that name the target's vmfb and its weights."""
    arguments = [
        f"--module={service.download(target['sha256'], folder / 'model.vmfb')}"
    ]
    manifest = service.get(f"/bundles/{target['bundleId']}")["manifestSha256"]
    weights = (
        service.get(f"/blobs/{manifest}")["modules"][0]["weights"] if manifest else {}
    )
    for scope, (shard,) in weights.items():
        file = service.download(shard["sha256"], folder / f"{scope}.irpa")
        arguments.append(f"--parameters={scope}={file}")
    return arguments


def fault(
    command: list[str], inputs: list[Any], outputs: list[Any], folder: Path
) -> str | None:
    """How the vmfb's results differ from the suite's; None when they do not."""
    for index, array in enumerate(inputs):
        (folder / f"in{index}.bin").write_bytes(array.tobytes())
        command = [*command, f"--input={spelt(array)}=@in{index}.bin"]
    saving = [f"--output=@out{index}.bin" for index in range(len(outputs))]
    try:
        for more in (saving, ["--output_max_element_count=0"]):
            printed = subprocess.run(
                command + more,
                cwd=folder,
                capture_output=True,
                text=True,
                timeout=RUN_SECONDS,
                check=True,
            ).stdout
    except subprocess.SubprocessError as error:
        return type(error).__name__
    shapes = re.findall(r"(?m)^((?:\d+x)*)[a-z]\w*=", printed)
    for index, expected in enumerate(outputs):
        if shapes[index] != "".join(f"{size}x" for size in expected.shape):
            return f"result {index} has the shape {shapes[index]}"
        actual = np.fromfile(folder / f"out{index}.bin", expected.dtype)
        if actual.size != expected.size:
            return f"result {index} has another element type"
        got, wanted = actual.astype(np.float64), expected.ravel().astype(np.float64)
        off = ~np.isclose(got, wanted, rtol=1e-3, atol=1e-7, equal_nan=True)
        if off.any():
            return f"{off.sum()} of {off.size} elements of result {index}, such as {got[off][0]} for {wanted[off][0]}"
    return None


def judge(service: Service, runner: str, chip: str, case: Path) -> tuple[str, str]:
    graph = onnx.load(case / "model.onnx").graph
    inputs, outputs = (
        tensors(case, "input", graph.input),
        tensors(case, "output", graph.output),
    )
    if inputs is None or outputs is None:
        return UNWRITABLE, ""
    if RANDOM.search(case.name):
        return "draws random numbers", ""
    target = build(service, case, graph.name, inputs, chip)
    said = (target["diagnosis"] or {}).get("summary") or target["waitingFor"] or ""
    if target["state"] == "failed":
        return "does not import or compile", said
    with tempfile.TemporaryDirectory() as scratch:
        command = [runner, f"--device={DRIVERS[chip]}", f"--function={graph.name}"]
        wrong = fault(
            command + stage(service, target, Path(scratch)),
            inputs,
            outputs,
            Path(scratch),
        )
    if target["state"] != "published":
        return (
            "wrong, and not published" if wrong else RIGHT_REFUSED
        ), f"{target['state']}: {said}"
    standing = f"{target['level']} against {target['reference']}: {' '.join(target['evidence'][-1]['notes'])}"
    if wrong:
        return WRONG_SERVED, f"{wrong}; {standing}"
    return f"right, and published as {target['level']}", standing


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--chip", choices=sorted(DRIVERS), default="cpu")
    parser.add_argument("--every", type=int, default=1, help="take every nth case")
    parser.add_argument(
        "--only", default="", help="a pattern in the names of the cases"
    )
    parser.add_argument("--jobs", type=int, default=6, help="builds at once")
    options = parser.parse_args()
    runner = shutil.which("iree-run-module")
    if runner is None:
        parser.error("iree-run-module is not on PATH")
    service = Service(
        os.environ["GFXKILN_URL"].rstrip("/"), os.environ["GFXKILN_TOKEN"]
    )
    cases = [
        case for case in sorted(CASES.iterdir()) if re.search(options.only, case.name)
    ][:: options.every]

    counts: Counter[str] = Counter()
    with ThreadPoolExecutor(options.jobs) as pool:
        verdicts = pool.map(
            lambda case: judge(service, runner, options.chip, case), cases
        )
        for case, (outcome, detail) in zip(cases, verdicts, strict=True):
            counts[outcome] += 1
            print(case.name, outcome, " ".join(detail.split()), sep="\t", flush=True)
    for outcome, count in counts.most_common():
        print(f"{count:5} {outcome}", file=sys.stderr)
    return 1 if counts[WRONG_SERVED] or counts[RIGHT_REFUSED] else 0


if __name__ == "__main__":
    sys.exit(main())
