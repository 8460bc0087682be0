"""Whisper's published weights, by layer."""

from pathlib import Path

import numpy as np
from safetensors import SafetensorError, safe_open

from sdr.acoustic.fetching import weights_file
from sdr.acoustic.spec import RESTING, EncoderSpec, Whisper
from sdr.common.arrays import Floats
from sdr.common.errors import SdrError


class Weights:
    """Those of the "encoder" or the "decoder". `folder` is the user's, in place of a download."""

    def __init__(self, whisper: Whisper, half: str, folder: Path | None = None) -> None:
        path, self.half = weights_file(whisper, folder), half
        wrong = f"{path} is not the weights of {whisper.repository}"
        try:
            self.tensors = safe_open(path, "numpy")
            shape = self.tensors.get_slice("model.encoder.conv1.weight").get_shape()
        except SafetensorError as error:
            raise SdrError(f"{wrong}: {error}") from error
        if shape[:2] != [whisper.width, whisper.mel_bins]:
            raise SdrError(f"{wrong}: it is a Whisper of another size.")

    def __getitem__(self, name: str) -> Floats:
        """A name that begins with its half may be of the other one."""
        whole = name if name.startswith(("encoder.", "decoder.")) else f"{self.half}.{name}"
        return self.tensors.get_tensor(f"model.{whole}").astype(np.float32)

    def norm(self, name: str) -> tuple[Floats, Floats]:
        return self[f"{name}.weight"], self[f"{name}.bias"]

    def linear(self, name: str) -> tuple[Floats, Floats]:
        """A matrix with a row an output, and a bias. A convolution's input is its three frames."""
        matrix = self[f"{name}.weight"]
        if matrix.ndim == 3:
            matrix = matrix.transpose(0, 2, 1).reshape(len(matrix), -1)
        keys = name.endswith("k_proj")  # the one layer with no bias
        return matrix, np.zeros(len(matrix), np.float32) if keys else self[f"{name}.bias"]


class EncoderWeights(Weights):
    """The encoder's, with a model's pruning and low-rank updates applied."""

    def __init__(self, spec: EncoderSpec, folder: Path | None = None) -> None:
        super().__init__(spec.whisper, "encoder", folder)
        self.spec = spec

    def linear(self, name: str) -> tuple[Floats, Floats]:
        matrix, bias = super().linear(name)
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
