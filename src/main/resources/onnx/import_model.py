"""Prepares an ONNX model and hands it to IREE's importer.

It runs in the job's folder. It reads request.json, and writes model.mlir, weights.irpa when there are weights to
split out, and result.json with the warnings or with the reason for a refusal.

The weights become inputs of the graph before anything else happens, and the importer turns those inputs into
parameters. So their values cannot reach the MLIR, and a model above protobuf's 2 GB can still have its opset raised.
"""

import json
import math
import struct
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import onnx
import onnx.inliner
from google.protobuf.message import DecodeError
from iree.compiler.tools.import_onnx import __main__ as importer
from onnx import GraphProto, ModelProto, NodeProto, TensorProto
from onnx_job import RefusalError, all_tensors
from rewrites import drop_resize_defaults, spell_out_dynamic_instance_norms

# IREE lowers many operators only in the form that they have had since this opset.
DEFAULT_OPSET = 17
ALWAYS_A_WEIGHT = 100
CHUNK = 1 << 22
ALIGNMENT = 64

# Not 64-bit types: such integers are indices and shapes, and the compiler narrows such floats, which a file cannot follow.
FLOAT_TYPES = {TensorProto.FLOAT, TensorProto.FLOAT16, TensorProto.BFLOAT16}
WEIGHT_TYPES = FLOAT_TYPES | {TensorProto.INT8, TensorProto.UINT8, TensorProto.INT32}

# These never need a float operand's value at compile time, as Resize needs its scales.
TAKES_WEIGHTS = {
    *(
        "Add",
        "Sub",
        "Mul",
        "MatMul",
        "Gemm",
        "Einsum",
        "Conv",
        "ConvTranspose",
        "Gather",
        "PRelu",
        "LSTM",
        "GRU",
        "RNN",
    ),
    *(
        "BatchNormalization",
        "GroupNormalization",
        "InstanceNormalization",
        "LayerNormalization",
        "RMSNormalization",
    ),
}


class Import:
    def __init__(self, request_file: Path) -> None:
        request = json.loads(request_file.read_text(encoding="utf-8"))
        self.name: str = request["name"]
        self.toolchain: str = request["toolchain"]
        self.model_file = Path(request["model"])
        self.external_files = {
            name: Path(path) for name, path in request["externalData"].items()
        }
        self.opset: int | None = request["opset"]
        self.dimensions: dict[str, int] = request["dimensions"]
        self.warnings: list[str] = []

    def run(self) -> None:
        model = self.load()
        self.fix_dimensions(model.graph)
        arguments = ["prepared.onnx", "-o", "model.mlir"]
        input_count = len(model.graph.input)
        weights = find_weights(model.graph)
        if weights and hasattr(importer, "IREENodeImporter"):
            self.write_weights(weights, Path("weights.irpa"))
            turn_into_inputs(model.graph, weights)
            arguments += [
                "--externalize-params",
                "--no-save-params",
                f"--num-elements-threshold={2**62}",
            ]
            arguments += [f"--externalize-inputs-threshold={input_count}"]
        elif weights:
            self.keep_inline(weights)
        for tensor in all_tensors(model.graph):
            if tensor.data_location == TensorProto.EXTERNAL:
                tensor.raw_data = b"".join(self.chunks(tensor))
                tensor.ClearField("external_data")
                tensor.ClearField("data_location")
        model = self.raise_opset(model)
        spell_out_dynamic_instance_norms(model)
        Path("prepared.onnx").write_bytes(model.SerializeToString())
        importer.main(importer.parse_arguments(arguments))

    def load(self) -> ModelProto:
        model = ModelProto()
        try:
            model.ParseFromString(self.model_file.read_bytes())
        except DecodeError:
            model.Clear()
        # Exporters write the opsets after the graph, so a file that ends between the two has none.
        if not model.graph.output or not model.opset_import:
            raise RefusalError(
                "model-cut-off",
                "model",
                f"{self.name} is cut off, or is not an ONNX model.",
                "Export or download it again.",
            )
        # The importer copies these into the MLIR, where a newer exporter would needlessly change the cache key.
        model.ClearField("producer_name")
        model.ClearField("producer_version")
        model.graph.name = model.graph.name or "main"
        # Before version 4, every initializer had to be listed as an input too.
        model.ir_version = max(model.ir_version, 4)
        initialized = {tensor.name for tensor in model.graph.initializer}
        for index in reversed(range(len(model.graph.input))):
            if model.graph.input[index].name in initialized:
                del model.graph.input[index]
        lift_large_constants(model.graph)
        drop_resize_defaults(model.graph)
        return model

    def fix_dimensions(self, graph: GraphProto) -> None:
        dynamic = {
            size.dim_param
            for value in graph.input
            for size in value.type.tensor_type.shape.dim
        } - {""}
        unknown = sorted(set(self.dimensions) - dynamic)
        if unknown:
            raise RefusalError(
                "onnx-dimension",
                "request",
                f"No input of {self.name} has a dimension called '{unknown[0]}'.",
                f"Under onnx.dimensions, name only {', '.join(sorted(dynamic))}."
                if dynamic
                else "It has no named dimension: drop onnx.dimensions.",
            )
        for value in [*graph.input, *graph.output, *graph.value_info]:
            for size in value.type.tensor_type.shape.dim:
                if size.dim_param in self.dimensions:
                    size.dim_value = self.dimensions[size.dim_param]

    def raise_opset(self, model: ModelProto) -> ModelProto:
        wanted = self.opset or DEFAULT_OPSET
        present = max(
            (
                entry.version
                for entry in model.opset_import
                if entry.domain in ("", "ai.onnx")
            ),
            default=wanted,
        )
        if present >= wanted:
            return model
        try:
            # The converter would drop a model's own functions.
            whole = (
                onnx.inliner.inline_local_functions(model) if model.functions else model
            )
            return onnx.version_converter.convert_version(whole, wanted)
        except (
            RuntimeError,
            onnx.version_converter.ConvertError,
            onnx.shape_inference.InferenceError,
        ) as error:
            summary = f"{self.name} cannot be raised from opset {present} to {wanted}: {str(error).strip()[-300:]}"
            if self.opset:
                advice = "Export the model with that opset, or change onnx.opset."
                raise RefusalError("onnx-opset", "request", summary, advice) from error
            self.warnings.append(f"{summary}. It was imported as it is.")
            return model

    def keep_inline(self, weights: list[TensorProto]) -> None:
        reason = f"The ONNX importer of IREE {self.toolchain} cannot split weights out"
        if (
            sum(byte_size(tensor) for tensor in weights)
            >= onnx.checker.MAXIMUM_PROTOBUF
        ):
            advice = "Build with IREE 3.1.0 or later, or export MLIR with external parameters."
            raise RefusalError(
                "onnx-too-large",
                "request",
                f"{reason}, and {self.name} has over 2 GB of them.",
                advice,
            )
        self.warnings.append(
            f"{reason}: those of {self.name} are inside the vmfb, and new ones need a new compile."
        )

    def write_weights(self, weights: list[TensorProto], file: Path) -> None:
        with file.open("wb") as out:
            out.write(
                archive_index(
                    [(parameter_key(tensor), byte_size(tensor)) for tensor in weights]
                )
            )
            for tensor in weights:
                if sum(out.write(chunk) for chunk in self.chunks(tensor)) != byte_size(
                    tensor
                ):
                    summary = f"The data of '{tensor.name}' in {self.name} does not fill its shape."
                    raise RefusalError(
                        "onnx-invalid", "model", summary, "Export the model again."
                    )
                out.write(bytes(-out.tell() % ALIGNMENT))

    def chunks(self, tensor: TensorProto) -> Iterator[bytes]:
        if tensor.data_location != TensorProto.EXTERNAL:
            yield tensor.raw_data or onnx.numpy_helper.to_array(tensor).tobytes()
            return
        place = {entry.key: entry.value for entry in tensor.external_data}
        location = place.get("location", "").replace("\\", "/").removeprefix("./")
        if location not in self.external_files:
            raise RefusalError(
                "onnx-external-data",
                "request",
                f"{self.name} keeps '{tensor.name}' in '{location}', which did not come with it.",
                "Put that file beside the model, and build again.",
            )
        remaining = int(place.get("length", byte_size(tensor)))
        with self.external_files[location].open("rb") as data:
            data.seek(int(place.get("offset", 0)))
            while remaining > 0:
                chunk = data.read(min(remaining, CHUNK))
                if not chunk:
                    summary = f"{location} is cut off: it ends before the data of '{tensor.name}' does."
                    raise RefusalError(
                        "model-cut-off",
                        "model",
                        summary,
                        "Export or download it again.",
                    )
                remaining -= len(chunk)
                yield chunk


def archive_index(sizes: list[tuple[str, int]]) -> bytes:
    """All of a parameter archive that comes before its data, as in IREE's schemas/parameter_archive.h.

    IREE's own writers need every weight in memory, or a tool that does not work in 3.1.0.
    """
    header_size, header_room, entry_size, data_entry = 88, 96, 76, 2
    entries, names, data_size = bytearray(), bytearray(), 0
    for key, size in sizes:
        name = key.encode()
        fields = (
            entry_size,
            data_entry,
            0,
            len(names),
            len(name),
            0,
            0,
            ALIGNMENT,
            data_size,
            size,
        )
        entries += struct.pack("<QI8Q4x", *fields)
        names += name
        data_size += size + -size % ALIGNMENT
    names_start = header_room + len(entries)
    data_start = names_start + len(names)
    data_start += -data_start % ALIGNMENT
    segments = (
        header_room,
        len(entries),
        names_start,
        len(names),
        data_start,
        data_size,
    )
    header = struct.pack(
        "<4sHH10Q8x", b"IRPA", 0, 0, header_size, 0, 0, len(sizes), *segments
    )
    return (header + entries + names).ljust(data_start, b"\0")


def byte_size(tensor: TensorProto) -> int:
    return math.prod(tensor.dims) * int(
        onnx.helper.tensor_dtype_to_np_dtype(tensor.data_type).itemsize
    )


def parameter_key(tensor: TensorProto) -> str:
    """As IREE's importer spells it."""
    return str(tensor.name).replace(":", "_")


def subgraphs(node: NodeProto) -> Iterator[GraphProto]:
    for attribute in node.attribute:
        yield from [attribute.g] if attribute.HasField("g") else attribute.graphs


def lift_large_constants(graph: GraphProto) -> None:
    """Some exporters write weights as Constant nodes."""
    for index in reversed(range(len(graph.node))):
        node = graph.node[index]
        if (
            node.op_type == "Constant"
            and node.attribute
            and math.prod(node.attribute[0].t.dims) >= ALWAYS_A_WEIGHT
        ):
            graph.initializer.append(node.attribute[0].t)
            graph.initializer[-1].name = node.output[0]
            del graph.node[index]


def find_weights(graph: GraphProto) -> list[TensorProto]:
    """The large initializers, and the small ones, such as a classifier's bias, that only ever meet the input's data."""
    carries_data = {value.name for value in graph.input}
    used_as_weight: dict[str, list[bool]] = defaultdict(list)
    for node in graph.node:
        sees_data = node.op_type not in (
            "Shape",
            "Size",
        ) and not carries_data.isdisjoint(node.input)
        if sees_data:
            carries_data.update(node.output)
        for name in node.input:
            used_as_weight[name].append(
                node.op_type == "Transpose"
                or (sees_data and node.op_type in TAKES_WEIGHTS)
            )

    weights: dict[str, TensorProto] = {}
    for tensor in graph.initializer:
        count = math.prod(tensor.dims)
        uses = used_as_weight[tensor.name]
        small_weight = (
            tensor.data_type in FLOAT_TYPES
            and len(tensor.dims) > 0
            and count > 0
            and uses
            and all(uses)
        )
        if tensor.data_type in WEIGHT_TYPES and (
            count >= ALWAYS_A_WEIGHT or small_weight
        ):
            # Of two names with one key, the second stays inline.
            weights.setdefault(parameter_key(tensor), tensor)
    return list(weights.values())


def turn_into_inputs(graph: GraphProto, weights: list[TensorProto]) -> None:
    names = {tensor.name for tensor in weights}
    graph.input.extend(
        onnx.helper.make_tensor_value_info(each.name, each.data_type, each.dims)
        for each in weights
    )
    for entries in (graph.initializer, graph.value_info):
        for index in reversed(range(len(entries))):
            if entries[index].name in names:
                del entries[index]


def main() -> None:
    job = Import(Path("request.json"))
    result: dict[str, object] = {"warnings": job.warnings}
    try:
        job.run()
    except RefusalError as refusal:
        result["refusal"] = refusal.fields
    Path("result.json").write_text(json.dumps(result), encoding="utf-8")


if __name__ == "__main__":
    main()
