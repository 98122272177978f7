"""A copy of `model.onnx` with dynamic int8 quantization of its MatMuls.

ONNX Runtime's own quantizer infers the shapes of each subgraph by itself, which crashes onnx 1.18.
"""

from pathlib import Path

import numpy as np

from chaintag.installs import importing_for

with importing_for("--int8"):
    import onnx
    from onnx import helper, numpy_helper

_MAX_WEIGHT = 63  # weights of 7 bits, since sums of 8-bit products overflow on processors without VNNI


def quantized(source: Path) -> bytes:
    """Each MatMul's input is quantized with one scale for the whole batch, so tags depend on the batch."""
    model = onnx.load(source)
    _quantize_matmuls(model.graph, {})
    return model.SerializeToString()


def _quantize_matmuls(graph: onnx.GraphProto, outer: dict[str, onnx.TensorProto]) -> None:
    """Those with a matrix of weights, in this graph and the ones inside it."""
    weights = outer | {
        each.name: each
        for each in graph.initializer
        if each.data_type == onnx.TensorProto.FLOAT and len(each.dims) == 2
    }
    nodes = []
    for node in graph.node:
        for attribute in node.attribute:
            if attribute.HasField("g"):
                _quantize_matmuls(attribute.g, weights)
        if node.op_type in ("MatMul", "Gemm") and not node.attribute and node.input[1] in weights:
            nodes += _quantized_matmul(graph, node, numpy_helper.to_array(weights[node.input[1]]))
        else:
            nodes.append(node)
    del graph.node[:]
    graph.node.extend(nodes)


def _quantized_matmul(
    graph: onnx.GraphProto, node: onnx.NodeProto, matrix: np.ndarray
) -> list[onnx.NodeProto]:
    """The pattern that ONNX Runtime fuses into one operation. Each column has its own scale."""

    def named(*parts: str) -> list[str]:
        return [f"{node.output[0]}/{each}" for each in parts]

    weights, weight_scales, weight_zero_points = named("weights", "weight_scales", "weight_zero_points")
    inputs, input_scale, input_zero_point = named("inputs", "input_scale", "input_zero_point")
    sums, floats, output_scales, outputs = named("sums", "floats", "output_scales", "outputs")
    scales = np.maximum(np.abs(matrix).max(0), 1e-12) / np.float32(_MAX_WEIGHT)
    arrays = (np.round(matrix / scales).astype(np.int8), scales, np.zeros(len(scales), np.int8))
    graph.initializer.extend(
        map(numpy_helper.from_array, arrays, (weights, weight_scales, weight_zero_points))
    )
    bias = node.input[2:]  # only Gemm has one
    return [
        helper.make_node("DynamicQuantizeLinear", [node.input[0]], [inputs, input_scale, input_zero_point]),
        helper.make_node("MatMulInteger", [inputs, weights, input_zero_point, weight_zero_points], [sums]),
        helper.make_node("Cast", [sums], [floats], to=onnx.TensorProto.FLOAT),
        helper.make_node("Mul", [input_scale, weight_scales], [output_scales]),
        helper.make_node("Mul", [floats, output_scales], [outputs]),
        helper.make_node("Add" if bias else "Identity", [outputs, *bias], node.output),
    ]
