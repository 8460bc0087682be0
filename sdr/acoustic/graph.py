"""Builds ONNX graphs of a transformer's layers from Whisper's weights."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from sdr.acoustic.weights import Weights
from sdr.common.arrays import Floats, Ints

# Seven bits: on CPUs with AVX2 alone, sums of eight-bit products saturate.
LARGEST_WEIGHT = 63
MICROSOFT = "com.microsoft"


def in_int8(matrix: Floats) -> tuple[Ints, Floats]:
    """The matrix transposed and rounded, and each column's scale."""
    scale = np.abs(matrix).max(1) / LARGEST_WEIGHT + np.float32(1e-12)
    return np.round(matrix.T / scale).astype(np.int8), scale


class Graph:
    """Its methods add nodes, and take and return the names of tensors."""

    def __init__(self, weights: Weights, int8: bool = True) -> None:
        self.weights, self.int8 = weights, int8
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []

    def op(self, kind: str, *inputs: Any, **attributes: Any) -> str:
        """Adds a node. An input that is not a name becomes a constant."""
        return self.several(1, kind, *inputs, **attributes)[0]

    def several(self, count: int, kind: str, *inputs: Any, **attributes: Any) -> list[str]:
        """Adds a node with `count` outputs."""
        names = []
        for value in inputs:
            if not isinstance(value, str):
                name = f"constant{len(self.constants)}"
                self.constants.append(numpy_helper.from_array(np.asarray(value), name))
                value = name
            names.append(value)
        outputs = [f"{kind}{len(self.nodes)}.{number}" for number in range(count)]
        self.nodes.append(helper.make_node(kind, names, outputs, **attributes))
        return outputs

    def product(self, x: str, matrix: Floats, bias: Floats, exact: bool = False) -> str:
        """`x @ matrix.T + bias`, in int8 unless `exact`."""
        if exact or not self.int8:
            return self.op("Add", self.op("MatMul", x, matrix.T), bias)
        return self.op("DynamicQuantizeMatMul", x, *in_int8(matrix), "", bias, domain=MICROSOFT)

    def linear(self, x: str, name: str, exact: bool = False) -> str:
        return self.product(x, *self.weights.linear(name), exact)

    def normalise(self, x: str, name: str) -> str:
        return self.op("LayerNormalization", x, *self.weights.norm(name))

    def gelu(self, x: str) -> str:
        return self.op("Gelu", x, domain=MICROSOFT)

    def feed_forward(self, x: str, block: str, exact: bool = False) -> str:
        """Adds the block's feed-forward layers to `x`. With `exact`, the second is not in int8."""
        normal = self.normalise(x, f"{block}.final_layer_norm")
        neurons = self.gelu(self.linear(normal, f"{block}.fc1"))
        return self.op("Add", x, self.linear(neurons, f"{block}.fc2", exact))

    def model(self, inputs: Mapping[str, int], outputs: Mapping[str, str]) -> onnx.ModelProto:
        """`inputs` gives each one's type, and `outputs` the tensor that each name stands for."""
        named = [helper.make_node("Identity", [tensor], [name]) for name, tensor in outputs.items()]
        graph = helper.make_graph(
            self.nodes + named,
            self.weights.half,
            [helper.make_tensor_value_info(name, kind, None) for name, kind in inputs.items()],
            [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in outputs],
            self.constants,
        )
        operators = [helper.make_opsetid("", 17), helper.make_opsetid(MICROSOFT, 1)]
        return helper.make_model(graph, opset_imports=operators, ir_version=9)
