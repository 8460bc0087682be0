"""A mix of channels in one span, and the measures by which such mixes are compared."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import TypeAlias

import numpy as np

from sdr.audio.band import SPEECH_BAND, power_spectra
from sdr.common.arrays import Floats
from sdr.common.time import FRAME_RATE, FRAME_SAMPLES, Frames

Decibels: TypeAlias = float
Channels: TypeAlias = frozenset[tuple[int, int]]  # stream and channel numbers

NEAR: Frames = FRAME_RATE  # on each side of a moment
DEEPEST_FLOOR: Decibels = 50  # below the loud frames


@dataclass(eq=False)
class Voice:
    """A mix of some channels of one stream."""

    stream: int
    numbers: list[int]  # of its channels
    frames: Floats  # a row of samples each
    chances: Floats = field(default_factory=lambda: np.zeros(0))  # of speech, once detected

    @property
    def channels(self) -> Channels:
        return frozenset((self.stream, number) for number in self.numbers)

    @cached_property
    def power(self) -> Floats:
        """Frames by the frequencies of the speech band."""
        return power_spectra(self.frames)[:, SPEECH_BAND]

    @cached_property
    def level(self) -> Floats:
        """Each frame's, in decibels."""
        return decibels(self.power.sum(1))

    @cached_property
    def loud(self) -> Decibels:
        """The level of its loud frames, clicks apart."""
        return float(decibels(mean_near(self.power.sum(1), 2).max()))

    @cached_property
    def merit(self) -> Floats:
        """Each frame's level less half the noise floor: louder is nearer, and cleaner is better."""
        return self.level - max(np.quantile(self.level, 0.1), self.loud - DEEPEST_FLOOR) / 2

    @cached_property
    def spectra(self) -> Floats:
        """`power` with that between the frames, so that a delay of half a frame matters little."""
        between = power_spectra(np.roll(self.frames, -FRAME_SAMPLES // 2))[:, SPEECH_BAND]
        return self.power + between + 1e-20

    @cached_property
    def harmonics(self) -> Floats:
        """Each frame's fine spectrum as a unit vector, without its tilt or anything steady."""
        logs = np.log(self.spectra + self.spectra.mean(1, keepdims=True) / 100)
        detail = logs[:, 4:] - logs[:, :-4]
        detail -= detail.mean(0)
        detail -= detail.mean(1, keepdims=True)
        return detail / (np.linalg.norm(detail, axis=1, keepdims=True) + 1e-6)


def decibels(power: Floats) -> Floats:
    return 10 * np.log10(np.maximum(power, 1e-14))


def mean_near(values: np.ndarray, reach: Frames) -> Floats:
    """For each row, the mean of those within `reach` on either side, with zeros past the ends."""
    padding = [(reach + 1, reach)] + [(0, 0)] * (values.ndim - 1)
    sums = np.cumsum(np.pad(values, padding), 0, np.float64)
    return (sums[2 * reach + 1 :] - sums[: len(values)]) / (2 * reach + 1)
