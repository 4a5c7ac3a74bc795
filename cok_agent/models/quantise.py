"""Turn an encoder's weight multiplications into 8-bit ones.

ONNX Runtime's dynamic quantiser gives a whole batch one scale, so a text's result depends on its neighbours and a
single outlier blunts the rest. Here each block of each token has its own scale.
"""

import numpy as np
import onnx
from onnx import helper, numpy_helper

BLOCK = 128


def quantise(model: onnx.ModelProto) -> onnx.ModelProto:
    """Replace, in place, each product with a stored matrix by `MatMulNBits` in 8-bit arithmetic."""
    graph = model.graph
    stored = {tensor.name: tensor for tensor in graph.initializer}
    for index, node in enumerate(graph.node):
        tensor = stored.get(node.input[1]) if node.op_type == "MatMul" else None
        if tensor is None or len(tensor.dims) != 2 or tensor.dims[0] % BLOCK:
            continue
        rows, columns = tensor.dims
        blocks = numpy_helper.to_array(tensor).T.reshape(columns, -1, BLOCK)
        scales = np.maximum(np.abs(blocks).max(-1, keepdims=True), 1e-12) / 127
        weights = numpy_helper.from_array((np.round(blocks / scales) + 128).astype(np.uint8), f"weights_{index}")
        steps = numpy_helper.from_array(scales.ravel(), f"scales_{index}")
        graph.initializer.extend([weights, steps])
        shape = {"K": rows, "N": columns, "bits": 8, "block_size": BLOCK, "accuracy_level": 4}
        inputs = [node.input[0], weights.name, steps.name]
        node.CopyFrom(helper.make_node("MatMulNBits", inputs, node.output, node.name, domain="com.microsoft", **shape))
    used = {name for node in graph.node for name in node.input}
    for name in stored.keys() - used:
        graph.initializer.remove(stored[name])
    model.opset_import.append(helper.make_opsetid("com.microsoft", 1))
    return model
