"""Writes the example's weights, its input and the output that attention.mlir should give for them.

The output is computed here in double precision, so the check owes nothing to IREE. Run: python3 make_data.py
"""

import json
import math
import random
import struct
from pathlib import Path

Matrix = list[list[float]]
TOKENS = 32
WIDTH = 64


def halves(matrix: Matrix) -> bytes:
    return b"".join(struct.pack(f"<{len(row)}e", *row) for row in matrix)


def uniform(source: random.Random, rows: int, limit: float) -> Matrix:
    """Random values that f16 holds exactly, so that the files and this script compute with the same numbers."""
    return [
        [round((2 * source.random() - 1) * limit * 1024) / 1024 for _ in range(WIDTH)]
        for _ in range(rows)
    ]


def transposed(matrix: Matrix) -> Matrix:
    return [[row[column] for row in matrix] for column in range(len(matrix[0]))]


def product(left: Matrix, right: Matrix) -> Matrix:
    columns = transposed(right)
    return [
        [math.fsum(row[i] * column[i] for i in range(len(row))) for column in columns]
        for row in left
    ]


def softmax(scores: list[float]) -> list[float]:
    powers = [math.exp(score - max(scores)) for score in scores]
    return [power / math.fsum(powers) for power in powers]


def attention(x: Matrix, weights: dict[str, Matrix]) -> Matrix:
    query, key, value = (
        product(x, weights[name]) for name in ("query", "key", "value")
    )
    shares = [
        softmax([dot / math.sqrt(WIDTH) for dot in row])
        for row in product(query, transposed(key))
    ]
    projected = product(product(shares, value), weights["output"])
    return [
        [x[row][column] + projected[row][column] for column in range(WIDTH)]
        for row in range(TOKENS)
    ]


def write_npy(path: Path, matrix: Matrix) -> None:
    header = (
        f"{{'descr': '<f2', 'fortran_order': False, 'shape': ({len(matrix)}, {WIDTH}), }}".ljust(
            117
        )
        + "\n"
    )
    path.write_bytes(
        b"\x93NUMPY\x01\x00"
        + struct.pack("<H", len(header))
        + header.encode()
        + halves(matrix)
    )


def write_safetensors(path: Path, weights: dict[str, Matrix]) -> None:
    size = 2 * WIDTH * WIDTH
    index = {
        name: {
            "dtype": "F16",
            "shape": [WIDTH, WIDTH],
            "data_offsets": [place * size, (place + 1) * size],
        }
        for place, name in enumerate(weights)
    }
    header = json.dumps(index, separators=(",", ":")).ljust(504).encode()
    path.write_bytes(
        struct.pack("<Q", len(header))
        + header
        + b"".join(map(halves, weights.values()))
    )


def main() -> None:
    source = random.Random(1100)
    # Large query and key weights make the softmax uneven, so that a wrong one shows in the output.
    limits = {"query": 0.5, "key": 0.5, "value": 0.25, "output": 0.25}
    weights = {name: uniform(source, WIDTH, limit) for name, limit in limits.items()}
    x = uniform(source, TOKENS, 1)
    folder = Path(__file__).parent
    write_safetensors(folder / "weights.safetensors", weights)
    write_npy(folder / "input.npy", x)
    write_npy(folder / "expected.npy", attention(x, weights))


if __name__ == "__main__":
    main()
