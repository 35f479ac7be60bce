"""Keeps the first nodes of an ONNX model, and makes an output of every value that a later node would have read.

It runs in a folder of its own. It reads request.json, and writes result.json and, unless there is nothing to compare,
cut.onnx. External data is never opened: the cut names the same files.
"""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path

import onnx
from onnx import ModelProto, NodeProto


def reads(nodes: Iterable[NodeProto]) -> Iterator[str]:
    for node in nodes:
        yield from node.input
        for attribute in node.attribute:
            for graph in [attribute.g, *attribute.graphs]:
                yield from reads(graph.node)


def cut(model: ModelProto, count: int) -> None:
    graph = model.graph
    inferred = onnx.shape_inference.infer_shapes(model).graph
    known = {value.name: value for value in [*inferred.value_info, *inferred.output]}
    later = {*reads(graph.node[count:]), *(value.name for value in graph.output)}
    del graph.node[count:]
    weights = {tensor.name for tensor in graph.initializer}
    # A constant is the same everywhere, and would only make each output larger.
    varying = {value.name for value in graph.input} - weights
    for node in graph.node:
        if not varying.isdisjoint(reads([node])):
            varying.update(node.output)
    outputs = [
        known[name]
        for node in graph.node
        for name in node.output
        if name in later
        and name in varying
        and name in known
        and known[name].type.tensor_type.HasField("shape")
    ]
    del graph.output[:]
    graph.output.extend(outputs)
    unused = weights - set(reads(graph.node))
    for entries in (graph.initializer, graph.input):
        for index in reversed(range(len(entries))):
            if entries[index].name in unused:
                del entries[index]


def main() -> None:
    request = json.loads(Path("request.json").read_text(encoding="utf-8"))
    model = onnx.load(request["model"], format="protobuf", load_external_data=False)
    total = len(model.graph.node)
    count = min(request["nodes"], total)
    last = model.graph.node[count - 1]
    name = last.name or last.output[0]
    result = {"total": total, "last": f"{last.op_type} '{name[:200]}'"}
    cut(model, count)
    if model.graph.output:
        Path("cut.onnx").write_bytes(model.SerializeToString())
    Path("result.json").write_text(json.dumps(result), encoding="utf-8")


if __name__ == "__main__":
    main()
