"""Embeds sentences with the minilm bundle that fits this machine, and compares them with onnxruntime's."""

import argparse
import sys
from pathlib import Path

import gfxkiln
import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from tokenizers import Tokenizer

REPOSITORY = "Xenova/all-MiniLM-L6-v2"
SEQUENCE_LENGTH = 32
TOLERANCE = 1e-4
SENTENCES = [
    "A kiln fires clay until it is hard.",
    "Pottery is baked in a very hot oven.",
    "The compiler was asked for one chip and built for another.",
]

Inputs = dict[str, NDArray[np.int64]]


def tokenize(tokenizer_file: Path | str, sentence: str) -> Inputs:
    """The model's three inputs in order, at the length that gfxkiln.yaml fixes."""
    tokens = Tokenizer.from_file(str(tokenizer_file)).encode(sentence)
    length = sum(tokens.attention_mask)
    if length > SEQUENCE_LENGTH:
        raise ValueError(
            f"'{sentence}' has {length} tokens, and the model was built for {SEQUENCE_LENGTH}."
        )
    ids = np.zeros((1, SEQUENCE_LENGTH), np.int64)
    ids[0, :length] = tokens.ids[:length]
    mask = (np.arange(SEQUENCE_LENGTH) < length).astype(np.int64)[np.newaxis]
    return {
        "input_ids": ids,
        "attention_mask": mask,
        "token_type_ids": np.zeros_like(ids),
    }


def embedding(
    hidden_states: NDArray[np.float32], inputs: Inputs
) -> NDArray[np.float32]:
    """The mean over the sentence's own tokens. It is not normalised, which would shrink every difference."""
    return np.asarray(hidden_states[0][inputs["attention_mask"][0] == 1].mean(axis=0))


def write_check(session: onnxruntime.InferenceSession) -> None:
    inputs = tokenize(hf_hub_download(REPOSITORY, "tokenizer.json"), SENTENCES[0])
    here = Path(__file__).parent
    np.save(here / "input_ids.npy", inputs["input_ids"])
    np.save(here / "attention_mask.npy", inputs["attention_mask"])
    np.save(here / "last_hidden_state.npy", session.run(None, inputs)[0])


def largest_difference(
    session: onnxruntime.InferenceSession, model: str, chip: str | None
) -> float:
    # The comparison is its own proof, so a bundle that no worker has run yet will do.
    bundle = gfxkiln.fetch(model, chip=chip, accept="inspected")
    print(f"{bundle.name}:{bundle.version} for {bundle.chip}, {bundle.level}")
    encoder = bundle.load()["encoder"]
    differences = []
    for sentence in SENTENCES:
        inputs = tokenize(bundle.files["tokenizer.json"], sentence)
        ours = embedding(gfxkiln.to_numpy(encoder.torch_jit(*inputs.values())), inputs)
        theirs = embedding(session.run(None, inputs)[0], inputs)
        differences.append(np.abs(ours - theirs).max())
        print(f"  {differences[-1]:.1e}  {sentence}")
    return float(np.max(differences))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--model", default="minilm", help="NAME or NAME:VERSION on the service"
    )
    parser.add_argument(
        "--chip", help="such as cpu or vulkan; by default this machine's GPU"
    )
    parser.add_argument(
        "--write-check",
        action="store_true",
        help="write the files of the spec's check instead",
    )
    options = parser.parse_args()
    session = onnxruntime.InferenceSession(
        hf_hub_download(REPOSITORY, "onnx/model.onnx")
    )
    if options.write_check:
        write_check(session)
        return 0
    try:
        difference = largest_difference(session, options.model, options.chip)
    except gfxkiln.GfxkilnError as error:
        sys.exit(str(error))
    print(
        f"The largest difference from onnxruntime is {difference:.1e}; the limit is {TOLERANCE:.0e}."
    )
    return 0 if difference <= TOLERANCE else 1


if __name__ == "__main__":
    sys.exit(main())
