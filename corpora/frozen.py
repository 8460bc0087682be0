"""Layers whose weights do not learn, in int8 on the CPUs where PyTorch is quick at that."""

from typing import Any

import torch
from torch import Tensor

from sdr.common.arrays import Floats

LARGEST = 127


def _rounded(rows: Tensor) -> tuple[Tensor, Tensor]:
    """Each row has its own scale, because a few frames are far larger than the rest."""
    scale = torch.maximum(rows.amax(1), -rows.amin(1))[:, None] / LARGEST + 1e-20
    return (rows / scale).round_().to(torch.int8), scale


class Int8Matrix:
    def __init__(self, matrix: Tensor) -> None:
        rounded, scale = _rounded(matrix.T)
        self.rounded, self.scale = rounded.T.contiguous(), scale.T

    def __rmatmul__(self, x: Tensor) -> Tensor:
        rounded, scale = _rounded(x)
        return torch._int_mm(rounded, self.rounded).float().mul_(scale).mul_(self.scale)


class FrozenLinear:
    def __init__(self, matrix: Floats, bias: Floats, int8: bool) -> None:
        quick = int8 and torch.cpu.get_capabilities().get("avx512_vnni")
        weights = torch.from_numpy(matrix)
        self.forward, self.backward = (Int8Matrix(m) if quick else m for m in (weights.T, weights))
        self.outputs, self.inputs = matrix.shape
        self.bias = torch.from_numpy(bias)

    def __call__(self, x: Tensor) -> Tensor:
        return _Product.apply(x, self)


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, x: Tensor, layer: FrozenLinear) -> Tensor:
        context.layer = layer
        return (x @ layer.forward).add_(layer.bias)

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, None]:
        return gradients[0] @ context.layer.backward, None
