"""Builds an ONNX graph of Whisper's encoder from its published weights."""

from pathlib import Path

import onnx
from onnx import TensorProto

from sdr.acoustic.graph import MICROSOFT, Graph
from sdr.acoustic.spec import HEAD_WIDTH, EncoderSpec
from sdr.acoustic.weights import EncoderWeights


def build_encoder(spec: EncoderSpec, folder: Path | None = None) -> onnx.ModelProto:
    """The graph maps `mel` (1, 4n, bins) to `features` (1, n, width of the tapped blocks)."""
    graph, whisper = _EncoderGraph(spec, folder), spec.whisper
    x = graph.front("mel")
    taps = []
    for block in range(1, max(whisper.taps) + 1):
        if block == spec.pool_after + 1:
            x = graph.average_pairs(x)
        name = f"layers.{block - 1}"
        x = graph.attend(x, name, spec.span(block))
        x = graph.feed_forward(x, name, block in whisper.float_blocks)
        if block in whisper.taps:
            taps.append(x)
    return graph.model({"mel": TensorProto.FLOAT}, {"features": graph.op("Concat", *taps, axis=2)})


class _EncoderGraph(Graph):
    def __init__(self, spec: EncoderSpec, folder: Path | None) -> None:
        super().__init__(EncoderWeights(spec, folder), spec.int8)
        self.width = spec.whisper.width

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
        pairs = self.op("Reshape", x, [1, -1, 2, self.width])
        return self.op("ReduceMean", pairs, axes=[2], keepdims=0)

    def cut(self, x: str, span: int) -> str:
        """A batch of equal pieces no longer than `span`, filled out with the last frame."""
        pieces = self.op("Div", self.op("Add", self.length(x), [span - 1]), [span])
        missing = self.op("Mod", self.op("Neg", self.length(x)), pieces)
        padded = self.op("Pad", x, self.op("Mul", missing, [0, 0, 0, 0, 1, 0]), mode="edge")
        return self.op("Reshape", padded, self.op("Concat", pieces, [-1, self.width], axis=0))

    def attend(self, x: str, name: str, span: int | None) -> str:
        normal = self.normalise(x, f"{name}.self_attn_layer_norm")
        normal = self.cut(normal, span) if span else normal
        attended = self.op(
            "MultiHeadAttention",
            *(self.linear(normal, f"{name}.self_attn.{part}_proj") for part in "qkv"),
            num_heads=self.width // HEAD_WIDTH,
            domain=MICROSOFT,
        )
        if span:
            joined = self.op("Reshape", attended, [1, -1, self.width])
            attended = self.op("Slice", joined, [0], self.length(x), [1])
        return self.op("Add", x, self.linear(attended, f"{name}.self_attn.out_proj"))
