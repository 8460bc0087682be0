"""Tells whether two stretches of speech are the same audio: the same syllables at the same moments.

Another reading of the same words has the syllables but not their times. Only what was heard is
compared, so the test outlives the audio, a change of codec and a change of model.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sdr.common.arrays import Ints
from sdr.common.time import Frames
from sdr.lattice.network import EMPTY
from sdr.mandarin.syllables import TONES

SLACK: Frames = 2  # by which two hearings of one syllable may differ


class TimedSyllables(NamedTuple):
    """Toneless syllables, and the middle frame of each."""

    frames: Ints
    bases: Ints

    def between(self, first: Frames, end: Frames) -> "TimedSyllables":
        inside = (self.frames >= first) & (self.frames < end)
        return TimedSyllables(self.frames[inside], self.bases[inside])


def timed_syllables(sets: np.ndarray) -> TimedSyllables:
    """The first pass's best syllables in a network's sets, whatever text was mixed in since."""
    spoken = sets[sets["path"] < EMPTY]
    middles = (spoken["start"].astype(np.int64) + spoken["end"]) // 2
    return TimedSyllables(middles, spoken["path"].astype(np.int64) // TONES)


def _distances(first: TimedSyllables, second: TimedSyllables, offset: Frames | Ints) -> Ints:
    """For each of the first's syllables, the frames to the nearest like one of the second."""
    far = 1 << 40  # beyond any time, so that a key's neighbours are syllables of its own kind
    keys = second.bases.astype(np.int64) * far + second.frames
    keys = np.sort(np.append(keys, [-2 * far, far << 20]))
    wanted = first.bases.astype(np.int64) * far + first.frames + offset
    after = np.searchsorted(keys, wanted)
    return np.minimum(keys[after] - wanted, wanted - keys[after - 1])


def agreeing(
    first: TimedSyllables, second: TimedSyllables, offset: Frames, slack: Frames = SLACK
) -> NDArray[np.bool_]:
    """Which of the first's syllables the second has too, `offset` frames later."""
    return _distances(first, second, offset) <= slack


def agreement(
    first: TimedSyllables, second: TimedSyllables, offset: Frames, slack: Frames = SLACK
) -> float:
    """The share of syllables that agree, counted against the stretch that has more."""
    most = max(len(first.frames), len(second.frames), 1)
    return float(agreeing(first, second, offset, slack).sum() / most)


def best_offset(
    first: TimedSyllables, second: TimedSyllables, near: Frames, within: Frames
) -> Frames:
    """The offset at which like syllables lie closest. Of equally good ones, that nearest `near`."""
    offsets = near + np.array(sorted(range(-within, within + 1), key=abs))
    misses = np.minimum(_distances(first, second, offsets[:, None]), SLACK + 1).sum(1)
    return int(offsets[np.argmin(misses)])
