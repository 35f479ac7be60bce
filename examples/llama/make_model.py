"""Writes the weights, tokenizer, input and expected logits of decoder.mlir. It needs only Python."""

import json
import math
import random
import struct
from pathlib import Path

HERE = Path(__file__).parent
WIDTH = 32
ALPHABET = "abcdefghijklmnopqrstuvwxyz .,!?'"
PROMPT = "the kiln is hot."
PROJECTIONS = ("query", "key", "value", "output", "gate", "up", "down")

Matrix = list[list[float]]


def half(value: float) -> float:
    return float(struct.unpack("<e", struct.pack("<e", value))[0])


def make_weights() -> dict[str, Matrix]:
    """A gain is a matrix of one row."""
    generator = random.Random(7)

    def uniform(rows: int, low: float, high: float) -> Matrix:
        return [
            [half(generator.uniform(low, high)) for _ in range(WIDTH)]
            for _ in range(rows)
        ]

    weights = {"embedding": uniform(len(ALPHABET), -0.5, 0.5)}
    for layer in range(2):
        for name in ("attention_norm", "mlp_norm"):
            weights[f"layers.{layer}.{name}"] = uniform(1, 0.8, 1.2)
        for name in PROJECTIONS:
            weights[f"layers.{layer}.{name}"] = uniform(WIDTH, -0.3, 0.3)
    weights["norm"] = uniform(1, 0.8, 1.2)
    return weights


def project(x: Matrix, w: Matrix) -> Matrix:
    return [
        [sum(a * b for a, b in zip(row, column, strict=True)) for column in w]
        for row in x
    ]


def add(x: Matrix, y: Matrix) -> Matrix:
    return [[x[i][j] + y[i][j] for j in range(WIDTH)] for i in range(len(x))]


def rms_norm(x: Matrix, gain: Matrix) -> Matrix:
    roots = [math.sqrt(sum(a * a for a in row) / WIDTH + 1e-5) for row in x]
    return [
        [x[i][j] / roots[i] * gain[0][j] for j in range(WIDTH)] for i in range(len(x))
    ]


def rotate(x: Matrix) -> Matrix:
    pairs = WIDTH // 2
    result = []
    for position, row in enumerate(x):
        angles = [position / 10000 ** (j / pairs) for j in range(pairs)]
        turned = [
            complex(row[j], row[j + pairs]) * complex(math.cos(a), math.sin(a))
            for j, a in enumerate(angles)
        ]
        result.append([z.real for z in turned] + [z.imag for z in turned])
    return result


def attend(q: Matrix, k: Matrix, v: Matrix) -> Matrix:
    result = []
    for position, scores in enumerate(project(q, k)):
        shares = [
            math.exp(score / math.sqrt(WIDTH)) for score in scores[: position + 1]
        ]
        result.append(
            [
                sum(s * v[i][j] for i, s in enumerate(shares)) / sum(shares)
                for j in range(WIDTH)
            ]
        )
    return result


def prefill(ids: list[int], weights: dict[str, Matrix]) -> Matrix:
    x = [weights["embedding"][token] for token in ids]
    for layer in ("layers.0.", "layers.1."):
        normed = rms_norm(x, weights[layer + "attention_norm"])
        q, k, v = (
            project(normed, weights[layer + name]) for name in ("query", "key", "value")
        )
        x = add(x, project(attend(rotate(q), rotate(k), v), weights[layer + "output"]))
        normed = rms_norm(x, weights[layer + "mlp_norm"])
        gate, up = (project(normed, weights[layer + name]) for name in ("gate", "up"))
        gated = [
            [g / (1 + math.exp(-g)) * up[i][j] for j, g in enumerate(row)]
            for i, row in enumerate(gate)
        ]
        x = add(x, project(gated, weights[layer + "down"]))
    return project(rms_norm(x, weights["norm"]), weights["embedding"])


def pack(code: str, matrix: Matrix) -> bytes:
    return b"".join(struct.pack(f"<{len(row)}{code}", *row) for row in matrix)


def write_shard(name: str, weights: dict[str, Matrix]) -> None:
    entries = {}
    data = b""
    for key, matrix in weights.items():
        start = len(data)
        data += pack("e", matrix)
        shape = [WIDTH] if len(matrix) == 1 else [len(matrix), WIDTH]
        entries[key] = {
            "dtype": "F16",
            "shape": shape,
            "data_offsets": [start, len(data)],
        }
    header = json.dumps(entries).encode()
    header += b" " * (-(8 + len(header)) % 64)
    (HERE / name).write_bytes(struct.pack("<Q", len(header)) + header + data)


def write_npy(name: str, dtype: str, shape: tuple[int, ...], data: bytes) -> None:
    header = (
        f"{{'descr': '{dtype}', 'fortran_order': False, 'shape': {shape}, }}".ljust(117)
        + "\n"
    )
    (HERE / name).write_bytes(
        b"\x93NUMPY\x01\x00" + struct.pack("<H", len(header)) + header.encode() + data
    )


def main() -> None:
    weights = make_weights()
    names = list(weights)
    for number, shard in enumerate((names[:10], names[10:]), start=1):
        write_shard(
            f"model-{number:05}-of-00002.safetensors",
            {name: weights[name] for name in shard},
        )
    vocabulary = {character: token for token, character in enumerate(ALPHABET)}
    tokenizer = {
        "version": "1.0",
        "model": {"type": "BPE", "vocab": vocabulary, "merges": []},
    }
    (HERE / "tokenizer.json").write_text(json.dumps(tokenizer) + "\n")
    ids = [vocabulary[character] for character in PROMPT]
    write_npy("ids.npy", "<i4", (len(ids),), struct.pack(f"<{len(ids)}i", *ids))
    write_npy(
        "logits.npy", "<f4", (len(ids), len(ALPHABET)), pack("f", prefill(ids, weights))
    )


if __name__ == "__main__":
    main()
