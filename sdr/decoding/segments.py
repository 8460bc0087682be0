"""Cuts a window into segments that each hold one syllable or none, and scores them with the HMM.

The HMM has one state a syllable and a shared blank. Its output is spiky, so nearly all probability
lies on paths that agree about where syllables meet. Fixing those places first lets the search spend
its beam on different syllables, and not on different timings of the same one.
"""

from dataclasses import dataclass

import numpy as np

from sdr.acoustic.head import Emissions
from sdr.common.arrays import Floats, Ints
from sdr.common.compiled import compiled
from sdr.common.time import FRAME_RATE, Frames

QUIET = 0.003  # a frame less likely than this to hold a syllable is blank
FAINT = 0.01  # and a segment less likely than this is dropped
LONGEST_SEGMENT: Frames = 8
SEGMENT_COST = 0.12  # natural log; what a cut must save to be worth making
SHARPNESS = 0.7  # exponent on a segment's posteriors, since the head is too sure of itself
REACH = 3.5  # frames that a syllable may extend on each side of its spike


@dataclass(frozen=True)
class Segments:
    """A row a segment. `syllables` and `empty` sum to one together."""

    syllables: Floats
    empty: Floats
    frames: Ints  # start and end in the recording, never overlapping

    @property
    def times(self) -> Floats:
        """The same in seconds, for lattices."""
        return self.frames / FRAME_RATE


def find_segments(emissions: Emissions, frames: Ints, own: slice) -> Segments:
    """`frames` places each row in the recording. Only segments centred in `own` are returned."""
    active = np.flatnonzero(emissions.blank < 1 - QUIET)
    bases, blank = emissions.bases[active].astype(float), emissions.blank[active].astype(float)
    cuts, scores, empty = _best_segments(bases, blank, active, SEGMENT_COST)
    weight = 1 - blank
    mass = np.add.reduceat(weight, cuts)
    centre = np.add.reduceat(weight * active, cuts) / mass
    tones = np.add.reduceat(weight[:, None] * emissions.tones[active], cuts) / mass[:, None]
    spike = np.round(centre).astype(int)
    kept = (empty < 1 - FAINT) & (own.start <= spike) & (spike < own.stop)
    scores, tones, empty = (array[kept] ** SHARPNESS for array in (scores, tones, empty))
    total = scores.sum(1) + empty
    scores, tones = scores / total[:, None], tones / tones.sum(1, keepdims=True)
    syllables = scores[:, :, None].astype(np.float32) * tones[:, None].astype(np.float32)
    place = frames[spike[kept]]
    meeting = (place[:-1] + place[1:]) // 2 + 1
    start = np.maximum(place - int(REACH), np.r_[frames[own.start], meeting][: len(place)])
    end = np.minimum(place + int(REACH + 1), np.r_[meeting, frames[own.stop - 1] + 1][: len(place)])
    return Segments(
        syllables.reshape(len(place), scores.shape[1] * tones.shape[1]),
        empty / total,
        np.c_[start, end],
    )


@compiled
def _best_segments(
    bases: Floats, blank: Floats, frames: Ints, cost: float
) -> tuple[Ints, Floats, Floats]:
    """The cuts that keep most probability, by dynamic programming, and each segment's scores.

    A segment loses the paths with two syllables in it. A cut loses those in which one syllable
    runs across it.
    """
    count, width = bases.shape
    best, previous = np.full(count + 1, -np.inf), np.zeros(count + 1, np.int64)
    best[0] = 0.0
    inside, after = np.zeros(width), np.zeros(width)
    for first in range(count):
        score = best[first] - cost
        if first and frames[first] == frames[first - 1] + 1:
            score += np.log(1 + 1e-9 - (bases[first] * bases[first - 1]).sum())
        inside[:], after[:], silent = 0.0, 0.0, 1.0
        for last in range(first, count):
            if frames[last] - frames[first] >= LONGEST_SEGMENT:
                break
            silent, kept = _forward(bases, blank, frames, last, silent, inside, after)
            if score + np.log(kept) > best[last + 1]:
                best[last + 1], previous[last + 1] = score + np.log(kept), first
            if kept < 0.3:
                break
    bounds = [count]
    while bounds[-1] > 0:
        bounds.append(previous[bounds[-1]])
    cuts = np.array(bounds[::-1])
    scores, empty = np.zeros((len(cuts) - 1, width)), np.zeros(len(cuts) - 1)
    for segment in range(len(cuts) - 1):
        inside[:], after[:], silent, kept = 0.0, 0.0, 1.0, 1.0
        for frame in range(cuts[segment], cuts[segment + 1]):
            silent, kept = _forward(bases, blank, frames, frame, silent, inside, after)
        scores[segment], empty[segment] = (inside + after) / kept, silent / kept
    return cuts[:-1], scores, empty


@compiled
def _forward(
    bases: Floats,
    blank: Floats,
    frames: Ints,
    frame: int,
    silent: float,
    inside: Floats,
    after: Floats,
) -> tuple[float, float]:
    """One step of the forward algorithm through blank, syllable, blank, for every syllable."""
    stay = 1.0 if frame and frames[frame] == frames[frame - 1] + 1 else 0.0
    for base in range(len(inside)):
        after[base] = (after[base] + inside[base]) * blank[frame]
        inside[base] = (silent + stay * inside[base]) * bases[frame, base]
    silent *= blank[frame]
    return silent, silent + inside.sum() + after.sum() + 1e-300
