"""Tunes models on this machine's device, and prints the tables of docs/tuning.md. That page has the method."""

import argparse
import base64
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import geometric_mean, median
from typing import Any

import numpy as np
import onnxruntime
from service import api, command

ROUNDS = 5
THREADS = len(os.sched_getaffinity(0))
NUMPY_TYPES = {"i64": "int64", "i32": "int32", "f32": "float32", "f16": "float16"}

Timer = Callable[[], float]


def succeeded(*arguments: str) -> Any:
    answer = command(*arguments)
    if "error" in answer or answer.get("state") == "failed":
        sys.exit(f"gfxkiln {' '.join(arguments)} failed: {answer}")
    return answer


class Bundle:
    """The first module of a fetched bundle, with its first check."""

    def __init__(self, build: Any, chip: str, variant: str, scratch: Path) -> None:
        self.folder = Path(tempfile.mkdtemp(dir=scratch))
        model = f"{build['name']}:{build['version']}"
        succeeded(
            "fetch",
            model,
            "--chip",
            chip,
            "--variant",
            variant,
            "--accept",
            "verified",
            "-o",
            str(self.folder),
        )
        self.manifest = json.loads((self.folder / "manifest.json").read_bytes())
        self.module = self.manifest["modules"][0]
        signed = json.loads((self.folder / "attestations.json").read_bytes())[
            "attestations"
        ][-1]
        proof = json.loads(base64.b64decode(signed["payload"]))["predicate"]
        self.check = proof["modules"][0]["checks"][0]["check"]
        self.inputs = [
            (each["type"], self.folder / f"checks/{each['file']['sha256']}.bin")
            for each in self.check["inputs"]
        ]

    def millis(self, vmfb: Path | None = None) -> float:
        backend = self.manifest["backend"]
        line = [
            "iree-benchmark-module",
            f"--module={vmfb or self.folder / self.module['vmfb']['name']}",
            f"--device={'local-task' if backend == 'cpu' else backend}",
            f"--task_topology_group_count={THREADS}",
            f"--function={self.check['function']}",
            "--benchmark_format=json",
            "--benchmark_min_warmup_time=0.1",
            "--benchmark_min_time=0.3s",
            "--time_unit=ms",
            *(f"--input={kind}=@{file}" for kind, file in self.inputs),
            *(
                f"--parameters={scope}={self.folder / file['name']}"
                for scope, files in self.module["weights"].items()
                for file in files
            ),
        ]
        return float(
            json.loads(subprocess.check_output(line))["benchmarks"][0]["real_time"]
        )


def download(blob: Any, folder: Path) -> Path:
    path: Path = folder / blob["name"]
    path.write_bytes(api(f"/blobs/{blob['sha256']}"))
    return path


def bare_compiles(bundle: Bundle) -> dict[str, Timer]:
    """With only the target's flags, at each optimisation level that compiles."""
    source = download(bundle.module["source"], bundle.folder)
    target = [flag for flag in bundle.module["flags"] if "-target" in flag]
    timers: dict[str, Timer] = {}
    for level in ("O0", "O1", "O2", "O3"):
        vmfb = bundle.folder / f"{level}.vmfb"
        line = [
            "iree-compile",
            str(source),
            "-o",
            str(vmfb),
            f"--iree-opt-level={level}",
            *target,
        ]
        if subprocess.run(line, capture_output=True, check=False).returncode == 0:
            timers[f"bare {level}"] = partial(bundle.millis, vmfb)
    return timers


def in_onnxruntime(build: Any, bundle: Bundle) -> Timer:
    module = json.loads(api(f"/exports/{build['export']}"))["modules"][0]
    for blob in module["onnx"]["externalData"]:
        download(blob, bundle.folder)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = THREADS
    session = onnxruntime.InferenceSession(
        download(module["source"], bundle.folder), options
    )
    feed = {}
    for name, (kind, file) in zip(session.get_inputs(), bundle.inputs, strict=True):
        *shape, element = kind.split("x")
        feed[name.name] = np.fromfile(file, NUMPY_TYPES[element]).reshape(
            [int(size) for size in shape]
        )

    def millis() -> float:
        session.run(None, feed)
        started, runs = time.perf_counter(), 0
        while time.perf_counter() - started < 0.3:
            session.run(None, feed)
            runs += 1
        return (time.perf_counter() - started) / runs * 1000

    return millis


def measure(model: str, chip: str, budget: str, scratch: Path) -> dict[str, float]:
    """Milliseconds by contender."""
    on_cpu = chip.startswith("cpu")
    build = succeeded("build", model, "--chip", f"{chip},cpu" if on_cpu else chip)
    tuning = succeeded(
        "tune",
        f"{build['name']}:{build['version']}",
        "--chip",
        chip,
        "--budget",
        budget,
    )
    print(json.dumps(tuning), file=sys.stderr)
    untuned = Bundle(build, chip, "default", scratch)
    timers: dict[str, Timer] = {"untuned": untuned.millis}
    if tuning["variant"]:
        timers["tuned"] = Bundle(build, chip, tuning["variant"], scratch).millis
    if on_cpu:
        timers["portable"] = Bundle(build, "cpu", "default", scratch).millis
        timers["onnxruntime"] = in_onnxruntime(build, untuned)
    else:
        timers |= bare_compiles(untuned)
    rounds = [{name: timer() for name, timer in timers.items()} for _ in range(ROUNDS)]
    return {name: median(each[name] for each in rounds) for name in timers}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "models",
        nargs="+",
        help="what `gfxkiln build` takes; for a CPU, PyTorch models",
    )
    parser.add_argument("--chip", default="cpu:host")
    parser.add_argument("--budget", default="30m")
    options = parser.parse_args()
    print(
        "| Model | Untuned | Tuned | Baseline | Tuned / baseline | Others |\n|---|---|---|---|---|---|"
    )
    shares = []
    for model in options.models:
        with tempfile.TemporaryDirectory() as scratch:
            millis = measure(model, options.chip, options.budget, Path(scratch))
        untuned = millis.pop("untuned")
        tuned = millis.pop("tuned", None)
        name = (
            "onnxruntime"
            if "onnxruntime" in millis
            else min(millis, key=millis.__getitem__)
        )
        baseline = millis.pop(name)
        shares.append((tuned or untuned) / baseline)
        cells = [
            model.removeprefix("hf://"),
            f"{untuned:.2f} ms",
            f"{tuned:.2f} ms" if tuned else "no gain",
            f"{baseline:.2f} ms, {name}",
            f"{shares[-1]:.2f}",
            ", ".join(f"{other} {each:.2f} ms" for other, each in millis.items()),
        ]
        print(f"| {' | '.join(cells)} |", flush=True)
    print(f"\nGeometric mean of tuned / baseline: {geometric_mean(shares):.2f}")


if __name__ == "__main__":
    main()
