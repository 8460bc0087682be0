"""Builds ONNX graphs of Whisper's decoder from its published weights."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto

from sdr.acoustic.graph import MICROSOFT, Graph, in_int8
from sdr.acoustic.spec import DECODER_SEATS, HEAD_WIDTH, Whisper
from sdr.acoustic.vocabulary import Vocabulary
from sdr.acoustic.weights import Weights
from sdr.common.arrays import Floats

QUERY_SCALE = HEAD_WIDTH**-0.5


def build_memory(whisper: Whisper, folder: Path | None = None) -> onnx.ModelProto:
    """Maps the encoder's `output` to all the blocks' `keys` and `values` of the audio."""
    graph = _DecoderGraph(whisper, folder)
    x = graph.normalise("output", "encoder.layer_norm")
    blocks = range(whisper.decoder_blocks)
    outputs = {}
    for name, part, order in (("keys", "k", (1, 2, 0, 3)), ("values", "v", (1, 2, 3, 0))):
        rows = graph.joined(x, [f"layers.{block}.encoder_attn.{part}_proj" for block in blocks])
        outputs[name] = graph.cut(rows, [len(blocks), graph.heads], order)
    return graph.model({"output": TensorProto.FLOAT}, outputs)


def build_steps(whisper: Whisper, folder: Path | None = None) -> onnx.ModelProto:
    """Maps `tokens` at `positions` to the `logits` of the token after each, and to their `past`:
    each block's keys and then its values.

    The rows belong to DECODER_SEATS windows in turn, with `counts` for each. Every seat has its own
    keys and values of earlier tokens and of the audio, and a mask on each of those.
    """
    graph = _DecoderGraph(whisper, folder)
    numbers = Vocabulary(whisper).published
    embeddings = graph.weights["embed_tokens.weight"][numbers]
    embedded = graph.op("Gather", embeddings.astype(np.float16), "tokens")
    placed = graph.op("Gather", graph.weights["embed_positions.weight"], "positions")
    x = graph.op("Add", graph.op("Cast", embedded, to=TensorProto.FLOAT), placed)
    past = []
    for block in range(whisper.decoder_blocks):
        x, own = graph.attend_to_text(x, block)
        x = graph.feed_forward(graph.attend_to_audio(x, block), f"layers.{block}")
        past += own
    normal = graph.normalise(x, "layer_norm")
    logits = graph.product(normal, embeddings, np.zeros(len(numbers), np.float32))
    stacked = graph.op("Concat", *past, axis=0)
    by_block = graph.op("Reshape", stacked, [len(past), graph.heads, -1, HEAD_WIDTH])
    inputs = dict.fromkeys(("tokens", "positions", "counts"), TensorProto.INT64)
    for seat in range(DECODER_SEATS):
        inputs |= dict.fromkeys(whisper.seat_inputs(seat), TensorProto.FLOAT)
    return graph.model(inputs, {"logits": logits, "past": by_block})


class _DecoderGraph(Graph):
    def __init__(self, whisper: Whisper, folder: Path | None) -> None:
        super().__init__(Weights(whisper, "decoder", folder))
        self.width, self.heads = whisper.width, whisper.width // HEAD_WIDTH

    def product(self, x: str, matrix: Floats, bias: Floats, exact: bool = False) -> str:
        """Each row is rounded on its own scale, so that none depends on which others are there."""
        rounded, scale = in_int8(matrix)
        largest = self.op("ReduceMax", self.op("Abs", x), axes=[1])
        step, middle = np.float32(1 / 127), np.uint8(128)
        rows = self.op("QuantizeLinear", self.op("Div", x, largest), step, middle)
        sums = self.op("MatMulIntegerToFloat", rows, rounded, step, scale, middle, domain=MICROSOFT)
        return self.op("Add", self.op("Mul", sums, largest), bias)

    def joined(self, x: str, names: Sequence[str]) -> str:
        """The outputs of several layers side by side, from one product."""
        matrices, biases = zip(*map(self.weights.linear, names), strict=True)
        return self.product(x, np.concatenate(matrices), np.concatenate(biases))

    def cut(self, x: str, sizes: list[int], order: Sequence[int]) -> str:
        """Gives rows the shape (rows, *sizes, HEAD_WIDTH), and puts those axes in that order."""
        return self.op("Transpose", self.op("Reshape", x, [-1, *sizes, HEAD_WIDTH]), perm=order)

    def seats(self, x: str, axis: int) -> list[str]:
        return self.several(DECODER_SEATS, "Split", x, "counts", axis=axis)

    def scores(self, left: str, right: str, mask: str, axis: int, **options: int) -> str:
        scaled = self.op("FusedMatMul", left, right, alpha=QUERY_SCALE, domain=MICROSOFT, **options)
        return self.op("Softmax", self.op("Add", scaled, mask), axis=axis)

    def added(self, x: str, attended: list[str], name: str, *order: int) -> str:
        """`order` puts the seats' axes back as rows, heads and HEAD_WIDTH."""
        rows = self.op("Transpose", self.op("Concat", *attended, axis=order[0]), perm=order)
        output = self.linear(self.op("Reshape", rows, [-1, self.width]), f"{name}.out_proj")
        return self.op("Add", x, output)

    def attend_to_text(self, x: str, block: int) -> tuple[str, list[str]]:
        """The new `x`, and its own keys and values."""
        name, attended = f"layers.{block}.self_attn", []
        normal = self.normalise(x, f"{name}_layer_norm")
        rows = self.joined(normal, [f"{name}.{part}_proj" for part in "qkv"])
        parts = self.several(3, "Split", self.cut(rows, [3 * self.heads], (1, 0, 2)), axis=0)
        by_seat = zip(*(self.seats(part, 1) for part in parts), strict=True)
        for seat, (queries, own_keys, own_values) in enumerate(by_seat):
            keys = self.op("Concat", f"keys{block}.{seat}", own_keys, axis=1)
            values = self.op("Concat", f"values{block}.{seat}", own_values, axis=1)
            weights = self.scores(queries, keys, f"text_mask.{seat}", -1, transB=1)
            attended.append(self.op("MatMul", weights, values))
        return self.added(x, attended, name, 1, 0, 2), parts[1:]

    def attend_to_audio(self, x: str, block: int) -> str:
        """Transposed, since a product copies its right side and the audio's is the large one."""
        name, attended = f"layers.{block}.encoder_attn", []
        rows = self.linear(self.normalise(x, f"{name}_layer_norm"), f"{name}.q_proj")
        for seat, queries in enumerate(self.seats(self.cut(rows, [self.heads], (1, 2, 0)), 2)):
            weights = self.scores(f"audio_keys{block}.{seat}", queries, f"audio_mask.{seat}", 1)
            attended.append(self.op("MatMul", f"audio_values{block}.{seat}", weights))
        return self.added(x, attended, name, 2, 0, 1)


PARTS = {"memory": build_memory, "steps": build_steps}
