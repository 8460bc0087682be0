"""The encoder in PyTorch, frozen, with a trainable low-rank update (LoRA) to each layer.

sdr/encoder_graph.py runs the same network on ONNX Runtime, and a test holds the two together.
"""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from sdr.encoder import EncoderSpec, weights_file
from sdr.encoder_weights import HEAD_WIDTH, UPDATE_PARTS, EncoderWeights
from sdr.units import Floats

RANK = 8
LAYERS = (*(f"self_attn.{part}_proj" for part in ("q", "k", "v", "out")), "fc1", "fc2")


class Update(nn.Module):
    """It works in units of its layer's usual input and output, so one learning rate suits all."""

    centre: Tensor
    spread: Tensor
    reach: Tensor

    def __init__(self, outputs: int, inputs: int) -> None:
        super().__init__()
        self.down = nn.Parameter(torch.randn(RANK, inputs))
        self.up = nn.Parameter(torch.zeros(outputs, RANK))
        self.shift = nn.Parameter(torch.zeros(outputs))
        for name, size in (("centre", inputs), ("spread", inputs), ("reach", 1)):
            self.register_buffer(name, torch.zeros(size))

    def measure(self, x: Tensor, y: Tensor) -> None:
        spread = x.std(0)
        self.centre, self.spread = x.mean(0), spread.clamp(min=spread.mean())
        self.reach = y.abs().median()[None]

    def parts(self) -> tuple[Tensor, Tensor, Tensor]:
        down, up = self.down / self.spread / len(self.spread) ** 0.5, self.up * self.reach / RANK
        return down, up, self.shift * self.reach / RANK - up @ (down @ self.centre)

    def forward(self, x: Tensor, y: Tensor) -> Tensor:
        if not self.reach:
            self.measure(x.detach(), y.detach())
        down, up, shift = self.parts()
        return torch.addmm(y + shift, x @ down.T, up.T)


class TrainableEncoder(nn.Module):
    """The first window that it hears sets the updates' units, so that should be a typical one."""

    def __init__(self, spec: EncoderSpec) -> None:
        super().__init__()
        self.spec, weights = spec, EncoderWeights(spec, weights_file(spec))
        blocks = [f"layers.{block}" for block in range(max(spec.taps))]
        self.tuned = [f"{block}.{layer}" for block in blocks for layer in LAYERS]
        self.frozen = {name: weights.linear(name) for name in ("conv1", "conv2", *self.tuned)}
        for name in (f"{b}.{part}_layer_norm" for b in blocks for part in ("self_attn", "final")):
            self.frozen[name] = weights.norm(name)
        self.positions = torch.from_numpy(weights["embed_positions.weight"])
        self.updates = nn.ModuleList(Update(*self.frozen[name][0].shape) for name in self.tuned)

    def forward(self, mel: Tensor) -> Tensor:
        x = self._convolve(self._convolve(mel, "conv1", 1), "conv2", 2)
        x, taps = x + self.positions[: len(x)], []
        for block in range(1, max(self.spec.taps) + 1):
            if block == self.spec.pool_after + 1:
                x = (x[::2] + x[1::2]) / 2
            name = f"layers.{block - 1}"
            x = x + self._attend(self._normalise(x, f"{name}.self_attn_layer_norm"), name)
            neurons = self._linear(self._normalise(x, f"{name}.final_layer_norm"), f"{name}.fc1")
            x = x + self._linear(functional.gelu(neurons), f"{name}.fc2")
            if block in self.spec.taps:
                taps.append(x)
        return torch.cat(taps, 1)

    def changes(self) -> dict[str, Floats]:
        """The model's earlier changes with these on top, for `EncoderSpec.changes`."""
        changes = dict(self.spec.changes)
        for name, update in zip(self.tuned, self.updates, strict=True):
            down, up, shift = (part.detach().numpy() for part in update.parts())  # type: ignore[operator]
            keys = [f"{name}.{part}" for part in UPDATE_PARTS]
            if keys[0] in changes:
                old = [changes[key] for key in keys]
                down, up, shift = np.r_[old[0], down], np.c_[old[1], up], old[2] + shift
            changes |= {k: v.astype("f2") for k, v in zip(keys, (down, up, shift), strict=True)}
        return changes

    def _linear(self, x: Tensor, name: str) -> Tensor:
        y = functional.linear(x, *map(torch.from_numpy, self.frozen[name]))
        return self.updates[self.tuned.index(name)](x, y) if name in self.tuned else y

    def _normalise(self, x: Tensor, name: str) -> Tensor:
        gain, bias = map(torch.from_numpy, self.frozen[name])
        return functional.layer_norm(x, gain.shape, gain, bias)

    def _convolve(self, x: Tensor, name: str, stride: int) -> Tensor:
        padded = functional.pad(x, (0, 0, 1, 1))
        frames = torch.cat([padded[shift : shift + len(x) : stride] for shift in range(3)], 1)
        return functional.gelu(self._linear(frames, name))

    def _attend(self, x: Tensor, name: str) -> Tensor:
        queries, keys, values = (
            self._linear(x, f"{name}.self_attn.{part}_proj")
            .view(1, len(x), -1, HEAD_WIDTH)
            .transpose(1, 2)
            for part in "qkv"
        )
        attended = functional.scaled_dot_product_attention(queries, keys, values)
        return self._linear(attended[0].transpose(0, 1).flatten(1), f"{name}.self_attn.out_proj")
