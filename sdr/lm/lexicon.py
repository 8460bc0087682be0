"""Units of one to four syllables, sorted so that those with one prefix lie together."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from sdr.common.arrays import Ints
from sdr.common.compiled import compiled

LONGEST_UNIT = 4  # syllables
BITS = 11  # a syllable's number plus one; zero pads a short unit
BREAK = -1  # in a stream of syllables, where no unit may cross


class Lexicon(NamedTuple):
    keys: Ints  # sorted
    units: Ints  # the unit that each key spells

    @classmethod
    def of(cls, keys: Ints) -> "Lexicon":
        """Unit n is spelled `keys[n]`, or cannot be spoken if that is zero."""
        order = np.argsort(keys, kind="stable")[np.count_nonzero(keys == 0) :]
        return cls(keys[order], order)


def pack(spellings: Iterable[Sequence[int]]) -> Ints:
    keys = [
        sum((syllable + 1) << BITS * (LONGEST_UNIT - 1 - i) for i, syllable in enumerate(spelling))
        for spelling in spellings
    ]
    return np.array(keys, np.int64)


def unpack(keys: Ints) -> Ints:
    """A row of syllables a key, padded with -1."""
    return (keys[:, None] >> BITS * np.arange(LONGEST_UNIT)[::-1]) % (1 << BITS) - 1


@compiled
def narrow(
    keys: Ints, low: int, high: int, prefix: int, depth: int, syllable: int
) -> tuple[int, int, int]:
    """Extends a prefix of `depth` syllables, whose keys are `keys[low:high]`, by one more."""
    shift = BITS * (LONGEST_UNIT - 1 - depth)
    prefix |= (int(syllable) + 1) << shift
    first = bisect(keys, low, high, prefix)
    if first == high or keys[first] >= prefix + (1 << shift):
        return first, first, prefix
    return first, bisect(keys, first, high, prefix + (1 << shift)), prefix


@compiled
def bisect(keys: Ints, low: int, high: int, key: int) -> int:
    while low < high:
        middle = (low + high) >> 1
        if keys[middle] < key:
            low = middle + 1
        else:
            high = middle
    return low


@compiled
def maximum_match(stream: Ints, keys: Ints, units: Ints) -> tuple[Ints, Ints]:
    """Forward maximum matching: the units, with breaks kept, and where each begins."""
    found, places = np.empty(len(stream), np.int32), np.empty(len(stream), np.int64)
    starts = np.searchsorted(keys, np.arange(1, (1 << BITS) + 2) << BITS * (LONGEST_UNIT - 1))
    count = place = 0
    while place < len(stream):
        found[count], places[count] = BREAK, place
        low, high, prefix, length = starts[max(stream[place], 0)], starts[stream[place] + 1], 0, 1
        for depth in range(min(LONGEST_UNIT, len(stream) - place)):
            if stream[place + depth] == BREAK or low == high:
                break
            low, high, prefix = narrow(keys, low, high, prefix, depth, stream[place + depth])
            if low < high and keys[low] == prefix:
                found[count], length = units[low], depth + 1
        count += 1
        place += length
    return found[:count], places[:count]
