"""Builds ONNX graphs of Whisper's decoder from its published weights."""

from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto

from sdr.acoustic.graph import Graph
from sdr.acoustic.spec import HEAD_WIDTH, Whisper
from sdr.acoustic.vocabulary import Vocabulary
from sdr.acoustic.weights import Weights

QUERY_SCALE = np.float32(HEAD_WIDTH**-0.5)


def build_memory(whisper: Whisper, folder: Path | None = None) -> onnx.ModelProto:
    """Maps the encoder's `output` to each block's `audio_keys` and `audio_values`."""
    graph, outputs = _DecoderGraph(whisper, folder), dict[str, str]()
    x = graph.normalise("output", "encoder.layer_norm")
    for block in range(whisper.decoder_blocks):
        name = f"layers.{block}.encoder_attn"
        keys = graph.heads(graph.linear(x, f"{name}.k_proj"), 1, 0, 2)
        values = graph.heads(graph.linear(x, f"{name}.v_proj"), 1, 2, 0)
        outputs |= {f"audio_keys{block}": keys, f"audio_values{block}": values}
    return graph.model({"output": TensorProto.FLOAT}, outputs)


def build_steps(whisper: Whisper, folder: Path | None = None) -> onnx.ModelProto:
    """Maps `tokens` at `positions` to the `logits` of the token after each, and to each block's
    `new_keys` and `new_values`. It also takes the first `count` of the earlier tokens' keys and
    values, the audio's, and a `mask` on what each token attends to.
    """
    graph = _DecoderGraph(whisper, folder)
    numbers = Vocabulary(whisper).published
    embeddings = graph.weights["embed_tokens.weight"][numbers]
    embedded = graph.op("Gather", embeddings.astype(np.float16), "tokens")
    placed = graph.op("Gather", graph.weights["embed_positions.weight"], "positions")
    x = graph.op("Add", graph.op("Cast", embedded, to=TensorProto.FLOAT), placed)
    inputs = {
        "tokens": TensorProto.INT64,
        "positions": TensorProto.INT64,
        "mask": TensorProto.FLOAT,
    }
    outputs: dict[str, str] = {}
    for block in range(whisper.decoder_blocks):
        name = f"layers.{block}"
        given = [f"{kind}{block}" for kind in ("keys", "values", "audio_keys", "audio_values")]
        normal = graph.normalise(x, f"{name}.self_attn_layer_norm")
        keys = graph.heads(graph.linear(normal, f"{name}.self_attn.k_proj"), 1, 2, 0)
        values = graph.heads(graph.linear(normal, f"{name}.self_attn.v_proj"), 1, 0, 2)
        keys = graph.op("Concat", graph.op("Slice", given[0], [0], "count", [2]), keys, axis=2)
        values = graph.op("Concat", graph.op("Slice", given[1], [0], "count", [1]), values, axis=1)
        x = graph.op("Add", x, graph.attend_to_text(normal, f"{name}.self_attn", keys, values))
        normal = graph.normalise(x, f"{name}.encoder_attn_layer_norm")
        x = graph.op("Add", x, graph.attend_to_audio(normal, f"{name}.encoder_attn", *given[2:]))
        x = graph.feed_forward(x, name)
        inputs |= dict.fromkeys(given, TensorProto.FLOAT)
        outputs |= {f"new_keys{block}": keys, f"new_values{block}": values}
    inputs["count"] = TensorProto.INT64
    normal = graph.normalise(x, "layer_norm")
    logits = graph.product(normal, embeddings, np.zeros(len(numbers), np.float32))
    return graph.model(inputs, {"logits": logits} | outputs)


class _DecoderGraph(Graph):
    def __init__(self, whisper: Whisper, folder: Path | None) -> None:
        super().__init__(Weights(whisper, "decoder", folder))
        self.width = whisper.width

    def heads(self, x: str, *order: int) -> str:
        """Cuts rows into (rows, heads, HEAD_WIDTH), and puts those axes in that order."""
        cut = self.op("Reshape", x, [-1, self.width // HEAD_WIDTH, HEAD_WIDTH])
        return self.op("Transpose", cut, perm=order)

    def queries(self, x: str, name: str) -> str:
        matrix, bias = self.weights.linear(f"{name}.q_proj")
        return self.product(x, matrix * QUERY_SCALE, bias * QUERY_SCALE)

    def output(self, attended: str, name: str, *order: int) -> str:
        rows = self.op("Reshape", self.op("Transpose", attended, perm=order), [-1, self.width])
        return self.linear(rows, f"{name}.out_proj")

    def attend_to_text(self, x: str, name: str, keys: str, values: str) -> str:
        scores = self.op("MatMul", self.heads(self.queries(x, name), 1, 0, 2), keys)
        weights = self.op("Softmax", self.op("Add", scores, "mask"), axis=-1)
        return self.output(self.op("MatMul", weights, values), name, 1, 0, 2)

    def attend_to_audio(self, x: str, name: str, keys: str, values: str) -> str:
        """Transposed, since a product copies its right side and the audio's is the large one."""
        scores = self.op("MatMul", keys, self.heads(self.queries(x, name), 1, 2, 0))
        weights = self.op("Softmax", scores, axis=1)
        return self.output(self.op("MatMul", values, weights), name, 2, 0, 1)


PARTS = {"memory": build_memory, "steps": build_steps}
