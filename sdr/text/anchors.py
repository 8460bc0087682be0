"""Finds where in a long script a stretch of speech may lie, by the syllables that both share."""

import numpy as np

from sdr.common.arrays import Ints
from sdr.mandarin.syllables import BASES, TONES

MOST_OCCURRENCES = 32  # an anchor that the script has more often says nothing
DIAGONAL = 16  # syllables; anchors whose offsets differ by less vote together
MOST_DIAGONALS = 24
REACH = 40  # syllables around the anchors


def _trigrams(syllables: Ints) -> Ints:
    bases, radix = syllables.astype(np.int64) // TONES + 1, len(BASES) + 2
    return (bases[:-2] * radix + bases[1:-1]) * radix + bases[2:]


class Anchors:
    """An anchor is three toneless syllables in a row, both heard and written."""

    def __init__(self, written: Ints) -> None:
        trigrams = _trigrams(written)
        self._positions = np.argsort(trigrams, kind="stable")
        self._sorted = trigrams[self._positions]

    def ranges(self, heard: Ints) -> list[tuple[int, int]]:
        """Ranges of the script's syllables in which the most anchors line up with `heard`."""
        trigrams = _trigrams(heard)
        low, high = (np.searchsorted(self._sorted, trigrams, side) for side in ("left", "right"))
        counts = np.where(high - low > MOST_OCCURRENCES, 0, high - low)
        places = np.repeat(np.arange(len(trigrams)), counts)
        within = np.arange(len(places)) - (np.cumsum(counts) - counts)[places]
        positions = self._positions[low[places] + within]
        diagonals = np.unique((positions - places) // DIAGONAL, return_inverse=True)[1]
        votes = np.bincount(diagonals, counts[places] ** -0.5)
        best = (positions[diagonals == each] for each in np.argsort(-votes)[:MOST_DIAGONALS])
        return [(int(each.min()) - REACH, int(each.max()) + REACH) for each in best]
