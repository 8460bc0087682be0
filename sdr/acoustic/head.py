"""The acoustic head: encoder features to the HMM's emission probabilities.

corpora/acoustic.py trains the same network in PyTorch, and a test holds the two together.
"""

from dataclasses import dataclass

import numpy as np

from sdr.common.arrays import Floats
from sdr.mandarin.syllables import TONES

CLIP = 6.0  # spreads from the median


@dataclass(frozen=True)
class Emissions:
    """A row a frame. `bases` and `blank` sum to one together, and `tones` alone."""

    bases: Floats
    blank: Floats
    tones: Floats


def standardise(features: Floats, centre: Floats, spread: Floats) -> Floats:
    return np.clip((features - centre) / spread, -CLIP, CLIP)


class Head:
    def __init__(self, weights: dict[str, Floats]) -> None:
        self.weights = {name: array.astype(np.float32) for name, array in weights.items()}
        self.blocks = sum(name.endswith(".taps") for name in weights)
        self.log_prior = self.weights["log_prior"]  # of each syllable in the training speech

    def __call__(self, features: Floats) -> Emissions:
        x = standardise(features, self.weights["centre"], self.weights["spread"])
        x = self._linear(x, "project")
        for block in range(self.blocks):
            taps = self.weights[f"blocks.{block}.taps"]
            reach = len(taps) // 2
            padded = np.pad(_normalise(x), ((reach, reach), (0, 0)))
            x = x + sum(tap * padded[shift : shift + len(x)] for shift, tap in enumerate(taps))
            hidden = np.maximum(self._linear(_normalise(x), f"blocks.{block}.up"), 0)
            x = x + self._linear(hidden, f"blocks.{block}.down")
        scores = self._linear(_normalise(x), "output")
        states = _softmax(scores[:, :-TONES])
        return Emissions(states[:, :-1], states[:, -1], _softmax(scores[:, -TONES:]))

    def _linear(self, x: Floats, name: str) -> Floats:
        return x @ self.weights[f"{name}.weight"].T + self.weights[f"{name}.bias"]


def _normalise(x: Floats) -> Floats:
    centred = x - x.mean(1, keepdims=True)
    return centred / np.sqrt(np.square(centred).mean(1, keepdims=True) + 1e-5)


def _softmax(scores: Floats) -> Floats:
    powers = np.exp(np.maximum(scores - scores.max(1, keepdims=True), -40))  # no denormals
    return powers / powers.sum(1, keepdims=True)
