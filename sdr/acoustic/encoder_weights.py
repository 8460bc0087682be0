"""Whisper's published weights, with a model's pruning and low-rank updates applied."""

from pathlib import Path

import numpy as np
from safetensors import SafetensorError, safe_open

from sdr.acoustic.encoder import RESTING, EncoderSpec
from sdr.common.arrays import Floats
from sdr.common.errors import SdrError

HEAD_WIDTH = 64  # of an attention head


class EncoderWeights:
    def __init__(self, spec: EncoderSpec, path: Path) -> None:
        self.spec, wrong = spec, f"{path} is not the weights of {spec.repository}"
        try:
            self.tensors = safe_open(path, "numpy")
            shape = self["conv1.weight"].shape
        except SafetensorError as error:
            raise SdrError(f"{wrong}: {error}") from error
        if shape[:2] != (spec.width, spec.mel_bins):
            raise SdrError(f"{wrong}: it is a Whisper of another size.")

    def __getitem__(self, name: str) -> Floats:
        return self.tensors.get_tensor(f"model.encoder.{name}").astype(np.float32)

    def norm(self, name: str) -> tuple[Floats, Floats]:
        return self[f"{name}.weight"], self[f"{name}.bias"]

    def linear(self, name: str) -> tuple[Floats, Floats]:
        """A matrix with a row an output, and a bias. A convolution's input is its three frames."""
        matrix = self[f"{name}.weight"]
        if matrix.ndim == 3:
            matrix = matrix.transpose(0, 2, 1).reshape(len(matrix), -1)
        keys = name.endswith("k_proj")  # the one layer with no bias
        bias = np.zeros(len(matrix), np.float32) if keys else self[f"{name}.bias"]
        if RESTING in self.spec.changes and name.endswith(("fc1", "fc2")):
            resting = self.spec.changes[RESTING][int(name.split(".")[1])].astype(np.float32)
            kept = np.isnan(resting)
            if name.endswith("fc1"):
                matrix, bias = matrix[kept], bias[kept]
            else:
                matrix, bias = matrix[:, kept], bias + matrix[:, ~kept] @ resting[~kept]
        if update := self.spec.update(name):
            down, up, shift = update
            matrix, bias = matrix + up @ down, bias + shift
        return matrix, bias
