"""Turn an encoder's weight multiplications into 8-bit ones.

ONNX Runtime's dynamic quantiser gives a whole batch one scale, so a text's result depends on its neighbours and a
single outlier blunts the rest. Here each token has its own scale, and channels that run large are evened out first.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
import onnx
from onnx import NodeProto, helper, numpy_helper

from cok_agent.models.encoder import Matrix
from cok_agent.models.runtime import open_session

_BLOCK = 128
_CONSTANTS = {
    "q_one": np.float32(1),
    "q_middle": np.uint8(128),
    "q_range": np.float32(1 / 127),
    "q_tiny": np.float32(1e-12),
    "q_last": np.array([-1]),
}


def quantise(model: onnx.ModelProto, sample: Mapping[str, Any]) -> onnx.ModelProto:
    """The model with each product by a stored matrix rewritten. `sample` is a typical input."""
    graph = model.graph
    stored = {tensor.name: tensor for tensor in graph.initializer}
    matrices = {
        node.output[0]: (node.input[0], numpy_helper.to_array(stored[node.input[1]]))
        for node in graph.node
        if node.op_type == "MatMul" and node.input[1] in stored and len(stored[node.input[1]].dims) == 2
    }
    peaks = _channel_peaks(model, sorted({name for name, _ in matrices.values()}), sample)
    constants: dict[str, Any] = dict(_CONSTANTS)
    nodes: list[NodeProto] = []
    for node in graph.node:
        if node.output[0] not in matrices:
            nodes.append(node)
            continue
        output = node.output[0]
        name, matrix = matrices[output]
        if len(matrix) > matrix.shape[1] and len(matrix) % _BLOCK == 0:
            nodes.append(_blockwise(name, output, matrix, constants))
            continue
        if f"{name}/evening" not in constants:
            constants[f"{name}/evening"] = np.maximum(peaks[name], np.median(peaks[name])) ** -0.5
            nodes += _quantised_input(name)
        weights, scales = _quantised_weights(matrix / constants[f"{name}/evening"][:, None])
        constants |= {f"{output}/weights": weights, f"{output}/scales": scales}
        inputs = [f"{name}/bytes", f"{output}/weights", "q_one", f"{output}/scales", "q_middle"]
        nodes.append(helper.make_node("MatMulIntegerToFloat", inputs, [f"{output}/raw"], domain="com.microsoft"))
        nodes.append(helper.make_node("Mul", [f"{output}/raw", f"{name}/step"], [output]))
    used = {name for node in nodes for name in node.input}
    tensors = [tensor for name, tensor in stored.items() if name in used]
    tensors += [numpy_helper.from_array(np.asarray(value), name) for name, value in constants.items()]
    rewritten = helper.make_graph(nodes, graph.name, graph.input, graph.output, tensors)
    opsets = [*model.opset_import, helper.make_opsetid("com.microsoft", 1)]
    return helper.make_model(rewritten, opset_imports=opsets, ir_version=model.ir_version)


def _channel_peaks(model: onnx.ModelProto, names: list[str], sample: Mapping[str, Any]) -> dict[str, Matrix]:
    model.graph.output.extend(onnx.ValueInfoProto(name=name) for name in names)
    session = open_session(model.SerializeToString())
    del model.graph.output[-len(names) :]
    outputs = session.run(names, {node.name: sample[node.name] for node in session.get_inputs()})
    return {name: np.abs(rows).reshape(-1, rows.shape[-1]).max(0) for name, rows in zip(names, outputs, strict=True)}


def _blockwise(name: str, output: str, matrix: Matrix, constants: dict[str, Any]) -> NodeProto:
    """A product with a scale for each block. It is half as fast, but a feed-forward layer's spiky output needs it."""
    rows, columns = matrix.shape
    blocks = matrix.T.reshape(columns, -1, _BLOCK)
    scales = np.maximum(np.abs(blocks).max(-1, keepdims=True), 1e-12) / 127
    constants[f"{output}/weights"] = (np.round(blocks / scales) + 128).astype(np.uint8)
    constants[f"{output}/scales"] = scales.ravel()
    inputs = [name, f"{output}/weights", f"{output}/scales"]
    shape: dict[str, Any] = {"K": rows, "N": columns, "bits": 8, "block_size": _BLOCK, "accuracy_level": 4}
    return helper.make_node("MatMulNBits", inputs, [output], domain="com.microsoft", **shape)


def _quantised_input(name: str) -> list[NodeProto]:
    steps = [
        ("Mul", [name, f"{name}/evening"], "even"),
        ("Abs", [f"{name}/even"], "size"),
        ("ReduceMax", [f"{name}/size", "q_last"], "peak"),
        ("Max", [f"{name}/peak", "q_tiny"], "positive"),
        ("Mul", [f"{name}/positive", "q_range"], "step"),
        ("Div", [f"{name}/even", f"{name}/step"], "scaled"),
        ("QuantizeLinear", [f"{name}/scaled", "q_one", "q_middle"], "bytes"),
    ]
    return [helper.make_node(operation, inputs, [f"{name}/{output}"]) for operation, inputs, output in steps]


def _quantised_weights(matrix: Matrix) -> tuple[Any, Matrix]:
    # AVX2 adds neighbouring products in 16 bits. Two weights whose sum stays within 128 can never overflow there.
    pairs = np.abs(np.add.reduceat(matrix, np.arange(0, len(matrix), 2)))
    scales = np.maximum(np.maximum(np.abs(matrix).max(0), pairs.max(0)), 1e-12) / 127
    return np.round(matrix / scales).astype(np.int8), scales.astype(np.float32)
