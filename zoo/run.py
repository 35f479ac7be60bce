"""Builds each model of models.tsv by its name alone, and prints the table of docs/zoo.md. That page says what it needs."""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from pathlib import Path
from typing import Any

import gfxkiln
import onnx
import transformers
from greedy import generate
from service import api, command

CHIPS = ["gfx1100", "gfx942", "gfx1201", "gfx1030", "cpu"]
TOKENS = 32
PROMPT = "translate English to German: The old lighthouse keeper climbed the stairs each night, and counted the ships."


def chip_cell(targets: list[Any]) -> str:
    """A bundle is as good as its weakest module."""
    for target in targets:
        if target["diagnosis"]:
            offers = [offer["change"].rstrip(".") for offer in target["offers"]]
            offered = (
                f"; offered: {offers[0].removeprefix('Build it ')}" if offers else ""
            )
            return f"{target['state']}: {target['diagnosis']['cause']}{offered}"
    levels = {target["level"] for target in targets}
    word = (
        "verified"
        if levels == {"verified"}
        else "loaded"
        if "loaded" in levels
        else "compiled"
    )
    repaired = any(target["repair"] for target in targets)
    return word + (", repaired" if repaired else "")


def bare_chips(build: Any, scratch: Path) -> list[str]:
    """The chips for which iree-compile takes the imported modules with only the target's flags."""
    bundles = (
        json.loads(api(f"/bundles/{target['bundleId']}"))
        for target in build["targets"]
        if target["chip"] != "gfx1030"
    )
    manifest = next(
        each["manifestSha256"] for each in bundles if each["manifestSha256"]
    )
    sources = []
    for module in json.loads(api(f"/blobs/{manifest}"))["modules"]:
        sources.append(scratch / module["source"]["name"])
        sources[-1].write_bytes(api(f"/blobs/{module['source']['sha256']}"))
    return [chip for chip in CHIPS if all(compiles(source, chip) for source in sources)]


def compiles(source: Path, chip: str) -> bool:
    flags = ["--iree-hal-target-device=hip", f"--iree-rocm-target={chip}"]
    if chip == "cpu":
        flags = [
            "--iree-hal-target-device=local",
            "--iree-hal-local-target-device-backends=llvm-cpu",
        ]
    line = ["iree-compile", str(source), "-o", str(source.with_suffix(".vmfb")), *flags]
    return subprocess.run(line, capture_output=True, check=False).returncode == 0


def same_tokens(repository: str, build: Any) -> str:
    """Greedy decoding of text through the cpu bundle, against transformers with nothing but the argmax."""
    bundle = gfxkiln.fetch(f"{build['name']}:{build['version']}", chip="cpu")
    task = json.loads(bundle.files["gfxkiln-model.json"].read_bytes())["task"]
    kinds = {
        "text-generation": transformers.AutoModelForCausalLM,
        "text2text-generation": transformers.AutoModelForSeq2SeqLM,
    }
    if task not in kinds:
        return ""
    model = kinds[task].from_pretrained(repository, dtype="float32")
    inputs = transformers.AutoTokenizer.from_pretrained(repository)(
        PROMPT, return_tensors="pt"
    )
    prompt, modules, context = inputs["input_ids"][0].tolist(), bundle.load(), {}
    if "encoder" in modules:
        mask = {"attention_mask": inputs["attention_mask"].numpy()}
        context = modules["encoder"](input_ids=[prompt], **mask) | mask
        prompt = [model.generation_config.decoder_start_token_id]
    model.generation_config.eos_token_id = None
    wanted = model.generate(
        **inputs, do_sample=False, num_beams=1, max_new_tokens=TOKENS
    )[0, len(prompt) :].tolist()
    got = islice(generate(modules["decoder"], prompt, (), **context), TOKENS)
    return (
        f", {sum(a == b for a, b in zip(wanted, got, strict=True))} of {TOKENS} tokens"
    )


def row(repository: str) -> str:
    started = time.monotonic()
    build = command(
        "build",
        repository if repository.endswith(".onnx") else f"hf://{repository}",
        "--chip",
        ",".join(CHIPS),
        "--accept",
        "inspected",
    )
    minutes = f"{(time.monotonic() - started) / 60:.1f}"
    if "targets" not in build:
        print(build["error"], file=sys.stderr)
        return f"| {repository} | no |{' |' * (len(CHIPS) + 1)} {minutes} |"
    cells = [
        chip_cell([each for each in build["targets"] if each["chip"] == chip])
        for chip in CHIPS
    ]
    if repository.endswith(".onnx"):
        repository = Path(repository).stem
    elif cells[-1].startswith("verified"):
        cells[-1] += same_tokens(repository, build)
    with tempfile.TemporaryDirectory() as scratch:
        built = bare_chips(build, Path(scratch))
    bare = ", ".join(built) or "none"
    modules = ", ".join(dict.fromkeys(target["module"] for target in build["targets"]))
    return f"| {repository} | {modules} | {' | '.join(cells)} | {bare} | {minutes} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "models",
        nargs="*",
        help="repositories on the hub or ONNX files, in place of the list",
    )
    parser.add_argument(
        "--at-once", type=int, default=1, help="how many models to build at once"
    )
    parser.add_argument(
        "--light",
        action="store_true",
        help="build the light models of the onnx package",
    )
    options = parser.parse_args()
    if options.light:
        light = Path(onnx.__file__).parent / "backend/test/data/light"
        options.models += sorted(map(str, light.glob("*.onnx")))
    listed = Path(__file__).with_name("models.tsv").read_text().splitlines()[1:]
    header = ["Model", "Exported", *CHIPS, "Bare `iree-compile`", "Minutes"]
    print(f"| {' | '.join(header)} |\n{'|---' * len(header)}|", flush=True)
    with ThreadPoolExecutor(options.at_once) as pool:
        for line in pool.map(
            row, options.models or [each.split("\t")[0] for each in listed]
        ):
            print(line, flush=True)


if __name__ == "__main__":
    main()
