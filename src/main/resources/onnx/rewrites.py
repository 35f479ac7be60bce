"""Rewrites the ONNX nodes that IREE refuses or gets wrong as others that mean the same."""

from typing import Any

import onnx
from onnx import GraphProto, ModelProto, NodeProto, TensorProto, TypeProto, helper

RESIZE_DEFAULTS = [
    ("antialias", 0),
    ("exclude_outside", 0),
    ("extrapolation_value", 0.0),
    ("keep_aspect_ratio_policy", b"stretch"),
]


def drop_resize_defaults(graph: GraphProto) -> None:
    """IREE 3.1.0 refuses a Resize that has these attributes at all, and PyTorch's exporter writes out every one."""
    for node in graph.node:
        if node.op_type != "Resize":
            continue
        for index in reversed(range(len(node.attribute))):
            attribute = node.attribute[index]
            value = onnx.helper.get_attribute_value(attribute)
            if (attribute.name, value) in RESIZE_DEFAULTS:
                del node.attribute[index]


def spell_out_dynamic_instance_norms(model: ModelProto) -> None:
    """Where a size that it averages over is dynamic, IREE 3.14 compiles an InstanceNormalization that gives NaN."""
    if not any(node.op_type == "InstanceNormalization" for node in model.graph.node):
        return
    inferred = onnx.shape_inference.infer_shapes(model).graph
    types = {
        value.name: value.type.tensor_type
        for value in [*inferred.input, *inferred.value_info, *inferred.output]
    }
    opset = max(
        entry.version for entry in model.opset_import if entry.domain in ("", "ai.onnx")
    )
    del model.graph.node[:]
    for node in inferred.node:
        kind = (
            types.get(node.input[0])
            if node.op_type == "InstanceNormalization"
            else None
        )
        if kind and not all(size.HasField("dim_value") for size in kind.shape.dim[2:]):
            model.graph.node.extend(instance_norm(node, kind, opset))
        else:
            model.graph.node.append(node)


def instance_norm(
    norm: NodeProto, kind: TypeProto.Tensor, opset: int
) -> list[NodeProto]:
    nodes: list[NodeProto] = []
    axes = list(range(2, len(kind.shape.dim)))
    wide = (
        TensorProto.DOUBLE
        if kind.elem_type == TensorProto.DOUBLE
        else TensorProto.FLOAT
    )

    def add(operator: str, *inputs: str, **attributes: Any) -> str:
        output = f"{norm.output[0]}/gfxkiln_{len(nodes)}"
        nodes.append(helper.make_node(operator, inputs, [output], **attributes))
        return output

    def integers(values: list[int]) -> str:
        return add(
            "Constant",
            value=helper.make_tensor("", TensorProto.INT64, [len(values)], values),
        )

    def mean(values: str) -> str:
        # The axes became an input in opset 18.
        return (
            add("ReduceMean", values, integers(axes))
            if opset >= 18
            else add("ReduceMean", values, axes=axes)
        )

    def by_channel(values: str) -> str:
        return add(
            "Reshape", add("Cast", values, to=wide), integers([-1] + [1] * len(axes))
        )

    epsilon = next((each.f for each in norm.attribute if each.name == "epsilon"), 1e-5)
    x = add("Cast", norm.input[0], to=wide)
    centred = add("Sub", x, mean(x))
    variance = mean(add("Mul", centred, centred))
    spread = add(
        "Sqrt",
        add(
            "Add",
            variance,
            add("Constant", value=helper.make_tensor("", wide, [], [epsilon])),
        ),
    )
    scaled = add("Mul", add("Div", centred, spread), by_channel(norm.input[1]))
    add("Cast", add("Add", scaled, by_channel(norm.input[2])), to=kind.elem_type)
    nodes[-1].output[0] = norm.output[0]
    return nodes
