"""Blocks of samples with several channels: mixing, joining and selecting them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sdr.common.arrays import Floats
from sdr.common.time import SAMPLE_RATE, Samples

OPPOSITE_PHASE = -0.3  # correlation
PHASE_SPAN: Samples = 2 * SAMPLE_RATE  # over which phases are compared


class Block(NamedTuple):
    stream: int  # among the file's audio streams
    start: Samples
    samples: Floats  # at 16 kHz, with a row a channel


class Mixer:
    """Mixes successive blocks to mono, inverting channels that would cancel the loudest."""

    def __init__(self) -> None:
        self.signs = np.ones(1, np.float32)

    def __call__(self, rows: Floats) -> Floats:
        if len(rows) == 1:
            return rows[0]
        starts = range(0, rows.shape[1], PHASE_SPAN)
        return np.concatenate([self._mix(rows[:, start : start + PHASE_SPAN]) for start in starts])

    def _mix(self, rows: Floats) -> Floats:
        centred = (rows - rows.mean(1, keepdims=True)).astype(np.float64)
        covariance = centred @ centred.T
        level = np.sqrt(covariance.diagonal()) + 1e-12
        loudest = level.argmax()
        signs = np.where(covariance[loudest] / (level * level[loudest]) < OPPOSITE_PHASE, -1, 1)
        if len(signs) == len(self.signs):
            signs *= int(self.signs[loudest])  # no click where two blocks meet
        self.signs = signs.astype(np.float32)
        return self.signs @ rows / np.float32(len(signs))


def join(blocks: Sequence[Floats], channels: int = 1) -> Floats:
    """Successive blocks as one, with as many channels as the widest, and `channels` at least.

    A broadcast changes between mono, stereo and 5.1. Mono then sounds on every channel, and other
    layouts leave the added ones silent.
    """
    width = max(channels, *(len(block) for block in blocks))
    joined, start = np.zeros((width, sum(block.shape[1] for block in blocks)), np.float32), 0
    for block in blocks:
        joined[: len(block) if len(block) > 1 else width, start : start + block.shape[1]] = block
        start += block.shape[1]
    return joined


def select(rows: Floats, channels: Sequence[int]) -> Floats:
    """The named channels of a block, or all if none is named."""
    return join([rows], max(channels) + 1)[list(channels)] if channels else rows
