"""The encoder in PyTorch, frozen, with a trainable low-rank update (LoRA) to each layer.

`sdr.acoustic.encoder` runs the same network on ONNX Runtime, and a test holds the two together.
"""

import math
from dataclasses import replace

import torch
from torch import Tensor, nn
from torch.nn import functional

from sdr.acoustic.spec import HEAD_WIDTH, UPDATE_PARTS, EncoderSpec
from sdr.acoustic.weights import EncoderWeights
from sdr.common.arrays import Floats

RANK = 8
LAYERS = (*(f"self_attn.{part}_proj" for part in ("q", "k", "v", "out")), "fc1", "fc2")


class Update(nn.Module):
    """One layer's update, scaled to its usual input and output so that one rate suits all."""

    centre: Tensor
    spread: Tensor
    reach: Tensor

    def __init__(self, matrix: Tensor, earlier: list[Floats]) -> None:
        """`earlier` is the `parts` to go on from, if the layer was tuned before."""
        super().__init__()
        outputs, inputs = matrix.shape
        self.earlier = [torch.from_numpy(part) for part in earlier]
        self.down = nn.Parameter(torch.randn(RANK, inputs))
        self.up = nn.Parameter(torch.zeros(outputs, RANK))
        self.shift = nn.Parameter(torch.zeros(outputs))
        for name, size in (("centre", inputs), ("spread", inputs), ("reach", 1)):
            self.register_buffer(name, torch.zeros(size))

    def measure(self, x: Tensor, y: Tensor) -> None:
        spread = x.std(0)
        self.centre, self.spread = x.mean(0), spread.clamp(min=spread.mean())
        self.reach = y.abs().median()[None]
        if self.earlier:
            down, up, shift = self.earlier
            self.down.data = down * self.spread * len(self.spread) ** 0.5
            self.up.data = up * RANK / self.reach
            self.shift.data = (shift + up @ (down @ self.centre)) * RANK / self.reach

    def parts(self) -> tuple[Tensor, Tensor, Tensor]:
        down, up = self.down / self.spread / len(self.spread) ** 0.5, self.up * self.reach / RANK
        return down, up, self.shift * self.reach / RANK - up @ (down @ self.centre)

    def forward(self, x: Tensor, y: Tensor) -> Tensor:
        if not self.reach:
            self.measure(x.detach(), y.detach())
        down, up, shift = self.parts()
        return y.add_(shift).addmm_(x @ down.T, up.T)


class TrainableEncoder(nn.Module):
    """The first window that it hears sets the updates' units, so that should be a typical one."""

    def __init__(self, spec: EncoderSpec) -> None:
        super().__init__()
        untuned = {k: v for k, v in spec.changes.items() if not k.endswith(UPDATE_PARTS)}
        weights = EncoderWeights(replace(spec, changes=untuned))
        blocks = [f"layers.{block}" for block in range(max(spec.whisper.taps))]
        self.spec, self.tuned = spec, [f"{block}.{layer}" for block in blocks for layer in LAYERS]
        self.frozen = {
            name: tuple(map(torch.from_numpy, weights.linear(name)))
            for name in ("conv1", "conv2", *self.tuned)
        }
        norms = (f"{b}.{part}_layer_norm" for b in blocks for part in ("self_attn", "final"))
        self.norms = {name: weights.norm(name) for name in norms}
        self.positions = torch.from_numpy(weights["embed_positions.weight"])
        self.updates = nn.ModuleList(
            Update(self.frozen[name][0], spec.update(name)) for name in self.tuned
        )

    def forward(self, mel: Tensor) -> Tensor:
        x = self._convolve(self._convolve(mel, "conv1", 1), "conv2", 2)
        x, taps = x + self.positions[: len(x)], []
        for block in range(1, max(self.spec.whisper.taps) + 1):
            if block == self.spec.pool_after + 1:
                x = (x[::2] + x[1::2]) / 2
            name = f"layers.{block - 1}"
            normal = self._normalise(x, f"{name}.self_attn_layer_norm")
            x = x + self._attend(normal, name, self.spec.span(block) or len(x))
            neurons = self._linear(self._normalise(x, f"{name}.final_layer_norm"), f"{name}.fc1")
            x = x + self._linear(functional.gelu(neurons), f"{name}.fc2")
            if block in self.spec.whisper.taps:
                taps.append(x)
        return torch.cat(taps, 1)

    def changes(self) -> dict[str, Floats]:
        """The updates as they stand, in the form of `EncoderSpec.changes`."""
        changes = dict(self.spec.changes)
        for name, update in zip(self.tuned, self.updates, strict=True):
            for key, part in zip(UPDATE_PARTS, update.parts(), strict=True):  # type: ignore[operator]
                changes[f"{name}.{key}"] = part.detach().half().numpy()
        return changes

    def _linear(self, x: Tensor, name: str) -> Tensor:
        y = functional.linear(x, *self.frozen[name])
        return self.updates[self.tuned.index(name)](x, y) if name in self.tuned else y

    def _normalise(self, x: Tensor, name: str) -> Tensor:
        gain, bias = map(torch.from_numpy, self.norms[name])
        return functional.layer_norm(x, gain.shape, gain, bias)

    def _convolve(self, x: Tensor, name: str, stride: int) -> Tensor:
        padded = functional.pad(x, (0, 0, 1, 1))
        frames = torch.cat([padded[shift : shift + len(x) : stride] for shift in range(3)], 1)
        return functional.gelu(self._linear(frames, name))

    def _attend(self, x: Tensor, name: str, span: int) -> Tensor:
        pieces = math.ceil(len(x) / span)
        padded = torch.cat([x, x[-1:].expand(-len(x) % pieces, -1)])
        queries, keys, values = (
            self._linear(padded, f"{name}.self_attn.{part}_proj")
            .view(pieces, len(padded) // pieces, -1, HEAD_WIDTH)
            .transpose(1, 2)
            for part in "qkv"
        )
        attended = functional.scaled_dot_product_attention(queries, keys, values)
        joined = attended.transpose(1, 2).reshape(padded.shape)[: len(x)]
        return self._linear(joined, f"{name}.self_attn.out_proj")
