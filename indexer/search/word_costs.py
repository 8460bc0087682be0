"""How well characters read as words, by the dictionary's unigram model, in compiled loops.

A cost is minus the log of a probability. `sdr.mandarin.words` answers the same questions one at a
time; a search asks them of thousands of matches, so the dictionary is hashed here.
"""

import math
from functools import cache

import numpy as np

from sdr.common.arrays import Floats, Ints
from sdr.common.compiled import compiled
from sdr.mandarin.words import COUNTED_WORDS, dictionary_file

LONGEST_WORD = 4  # characters
UNLISTED = math.log(COUNTED_WORDS)  # the cost of a character or a name that is not listed
SLOT_BITS = 19
COST_STEPS = 8  # a slot's lowest byte is the cost in eighths; then _NAME; then the word's hash
_MULTIPLIER, _BYTE = np.uint64(0x9E3779B97F4A7C15), np.uint64(255)
_NAME, _FACTS = np.uint64(256), np.uint64(511)


@cache
def word_table() -> Ints:
    """An open-addressed hash table of the dictionary's words and their costs."""
    return _hashed(np.fromfile(dictionary_file(), np.uint8))


@compiled
def _extended(key: np.uint64, character: int) -> np.uint64:
    return ((key >> np.uint64(7)) + np.uint64(character)) * _MULTIPLIER


@compiled
def _slot(table: Ints, key: np.uint64) -> np.int64:
    """The one that holds the word with this hash, or the free one where it would go."""
    slot = np.int64(key >> np.uint64(64 - SLOT_BITS))
    while table[slot] and table[slot] | _FACTS != key | _FACTS:
        slot = (slot + 1) % (1 << SLOT_BITS)
    return slot


@compiled
def _hashed(file: Ints) -> Ints:
    """Each line is a word, its count and a tag. Characters take three bytes of UTF-8."""
    table, at = np.zeros(1 << SLOT_BITS, np.uint64), 0
    while at < len(file) - 4:
        key, length, count = np.uint64(0), 0, 0
        while file[at] >> 4 == 14:
            code = (file[at] & 15) << 12 | (file[at + 1] & 63) << 6 | file[at + 2] & 63
            key, length, at = _extended(key, code), length + 1, at + 3
        if file[at] == ord(" ") and 0 < length <= LONGEST_WORD:
            while file[at + 1] != ord(" "):
                count, at = 10 * count + file[at + 1] - ord("0"), at + 1
            cost = np.uint64(COST_STEPS * (UNLISTED - math.log(max(count, 1))))
            kind = file[at + 3]  # names are tagged nr, ns, nt and nz
            if file[at + 2] == ord("n") and kind in (ord("r"), ord("s"), ord("t"), ord("z")):
                cost |= _NAME
            table[_slot(table, key)] = key & ~_FACTS | cost
        while at < len(file) and file[at] != ord("\n"):
            at += 1
        at += 1
    return table


@compiled
def word_costs(table: Ints, text: Ints) -> Floats:
    """`[start, size]` is the cost of those characters as one word; infinite if they are none."""
    costs = np.full((len(text), LONGEST_WORD + 1), np.inf)
    for start in range(len(text)):
        key, costs[start, 1] = np.uint64(0), UNLISTED
        for size in range(1, min(LONGEST_WORD, len(text) - start) + 1):
            key = _extended(key, text[start + size - 1])
            entry = table[_slot(table, key)]
            if entry != 0:
                costs[start, size] = (entry & _BYTE) / COST_STEPS
    return costs


@compiled
def is_name(table: Ints, text: Ints) -> bool:
    """Whether the dictionary lists these characters as a person, place or other name."""
    key = np.uint64(0)
    for character in text:
        key = _extended(key, character)
    return table[_slot(table, key)] & _NAME != 0


@compiled
def cheapest(costs: Floats, start: int, end: int) -> float:
    """The cost of the likeliest way to cut a stretch into words."""
    best = np.zeros(end - start + 1)
    for place in range(1, len(best)):
        best[place] = np.inf
        for size in range(1, min(LONGEST_WORD, place) + 1):
            best[place] = min(best[place], best[place - size] + costs[start + place - size, size])
    return best[-1]


@compiled
def cheapest_around(costs: Floats, start: int, end: int, inner: float) -> float:
    """The same for the whole text, where a stretch must stand apart or lie inside one word.

    `inner` is what it costs when it stands apart.
    """
    best = cheapest(costs, 0, start) + inner + cheapest(costs, end, len(costs))
    for first in range(max(end - LONGEST_WORD, 0), start + 1):
        for last in range(end, min(first + LONGEST_WORD, len(costs)) + 1):
            word = costs[first, last - first]
            if word < np.inf:
                best = min(
                    best, cheapest(costs, 0, first) + word + cheapest(costs, last, len(costs))
                )
    return best
