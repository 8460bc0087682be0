"""Builds an ONNX graph of Whisper's encoder from its published weights."""

from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from sdr.acoustic.encoder import EncoderSpec
from sdr.acoustic.encoder_weights import HEAD_WIDTH, EncoderWeights

# Seven bits: on CPUs with AVX2 alone, sums of eight-bit products saturate.
LARGEST_WEIGHT = 63
MICROSOFT = "com.microsoft"


def build_encoder(spec: EncoderSpec, weights: Path, probes: bool = False) -> onnx.ModelProto:
    """The graph maps `mel` (1, 4n, bins) to `features` (1, n, width of the tapped blocks).

    With `probes`, each feed-forward layer's input and neurons follow as further outputs.
    """
    graph = _Graph(spec, EncoderWeights(spec, weights))
    x = graph.front("mel")
    taps = []
    for block in range(1, max(spec.taps) + 1):
        if block == spec.pool_after + 1:
            x = graph.average_pairs(x)
        name = f"layers.{block - 1}"
        x = graph.attend(x, name, spec.span(block))
        x = graph.feed_forward(x, name, block in spec.float_blocks)
        if block in spec.taps:
            taps.append(x)
    graph.nodes.append(helper.make_node("Concat", taps, ["features"], axis=2))
    mel = helper.make_tensor_value_info("mel", TensorProto.FLOAT, [1, "time", spec.mel_bins])
    names = ["features", *(graph.probes if probes else [])]
    outputs = [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in names]
    return helper.make_model(
        helper.make_graph(graph.nodes, "encoder", [mel], outputs, graph.constants),
        opset_imports=[helper.make_opsetid("", 17), helper.make_opsetid(MICROSOFT, 1)],
        ir_version=9,
    )


class _Graph:
    def __init__(self, spec: EncoderSpec, weights: EncoderWeights) -> None:
        self.spec, self.weights = spec, weights
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []
        self.probes: list[str] = []

    def op(self, kind: str, *inputs: Any, **attributes: Any) -> str:
        """Adds a node. An input that is not a name becomes a constant."""
        names = []
        for value in inputs:
            if not isinstance(value, str):
                name = f"constant{len(self.constants)}"
                self.constants.append(numpy_helper.from_array(np.asarray(value), name))
                value = name
            names.append(value)
        output = f"{kind}{len(self.nodes)}"
        self.nodes.append(helper.make_node(kind, names, [output], **attributes))
        return output

    def linear(self, x: str, name: str, exact: bool = False) -> str:
        matrix, bias = self.weights.linear(name)
        if exact or not self.spec.int8:
            return self.op("Add", self.op("MatMul", x, matrix.T), bias)
        scale = np.abs(matrix).max(1) / LARGEST_WEIGHT + np.float32(1e-12)
        rounded = np.round(matrix.T / scale).astype(np.int8)
        return self.op("DynamicQuantizeMatMul", x, rounded, scale, "", bias, domain=MICROSOFT)

    def normalise(self, x: str, name: str) -> str:
        return self.op("LayerNormalization", x, *self.weights.norm(name))

    def gelu(self, x: str) -> str:
        return self.op("Gelu", x, domain=MICROSOFT)

    def convolve(self, x: str, name: str, stride: int, exact: bool) -> str:
        """A width-3 convolution as a matrix product, which can be int8."""
        padded = self.op("Pad", x, [0, 1, 0, 0, 1, 0])
        bounds = ((0, -2), (1, -1), (2, 2**31))
        shifts = [self.op("Slice", padded, [a], [b], [1], [stride]) for a, b in bounds]
        return self.gelu(self.linear(self.op("Concat", *shifts, axis=2), name, exact))

    def front(self, mel: str) -> str:
        x = self.convolve(self.convolve(mel, "conv1", 1, True), "conv2", 2, False)
        positions = self.weights["embed_positions.weight"]
        return self.op("Add", x, self.op("Slice", positions, [0], self.length(x), [0]))

    def length(self, x: str) -> str:
        return self.op("Shape", x, start=1, end=2)

    def average_pairs(self, x: str) -> str:
        pairs = self.op("Reshape", x, [1, -1, 2, self.spec.width])
        return self.op("ReduceMean", pairs, axes=[2], keepdims=0)

    def cut(self, x: str, span: int) -> str:
        """A batch of equal pieces no longer than `span`, filled out with the last frame."""
        pieces = self.op("Div", self.op("Add", self.length(x), [span - 1]), [span])
        missing = self.op("Mod", self.op("Neg", self.length(x)), pieces)
        padded = self.op("Pad", x, self.op("Mul", missing, [0, 0, 0, 0, 1, 0]), mode="edge")
        return self.op("Reshape", padded, self.op("Concat", pieces, [-1, self.spec.width], axis=0))

    def attend(self, x: str, name: str, span: int | None) -> str:
        normal = self.normalise(x, f"{name}.self_attn_layer_norm")
        normal = self.cut(normal, span) if span else normal
        attended = self.op(
            "MultiHeadAttention",
            *(self.linear(normal, f"{name}.self_attn.{part}_proj") for part in "qkv"),
            num_heads=self.spec.width // HEAD_WIDTH,
            domain=MICROSOFT,
        )
        if span:
            joined = self.op("Reshape", attended, [1, -1, self.spec.width])
            attended = self.op("Slice", joined, [0], self.length(x), [1])
        return self.op("Add", x, self.linear(attended, f"{name}.self_attn.out_proj"))

    def feed_forward(self, x: str, name: str, exact: bool) -> str:
        normal = self.normalise(x, f"{name}.final_layer_norm")
        neurons = self.gelu(self.linear(normal, f"{name}.fc1"))
        self.probes += [x, neurons]
        return self.op("Add", x, self.linear(neurons, f"{name}.fc2", exact))
