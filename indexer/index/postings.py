"""Immutable shards of postings: for each toneless syllable and pair, where it may have been said.

A posting is three bytes: a passage's number within its shard, and its expected count on a log
scale. Postings only choose candidates. Exact scores come from the stored networks.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from indexer.index.passage_arrays import PassageArrays, Steps, arcs_of
from sdr.common.arrays import Floats, Ints
from sdr.common.compiled import checked, compiled
from sdr.lattice.network import EMPTY
from sdr.lm.lexicon import bisect
from sdr.mandarin.syllables import BASES, TONES

BASE_COUNT = len(BASES)
TERM_COUNT = BASE_COUNT * (BASE_COUNT + 1)
SPAN = 1 << 16  # passage numbers in a shard
RUN_ON = 12  # sets of the next passage that count too, for phrases that straddle
WEAKEST_PAIR, WEAKEST_SYLLABLE = 0.01, 0.2  # expected counts
CODES_AN_OCTAVE = 16
ONCE = 128  # the code of a count of one
COUNTS = (2 ** ((np.arange(256) - ONCE) / CODES_AN_OCTAVE)).astype(np.float32)
NOT_LOWERED = 1 << 30  # a cost above all others, which is quicker than a branch
WHOLE = 256  # document frequencies are whole numbers of these parts, so that sums are exact


def term_of(bases: Sequence[int]) -> int:
    return bases[0] if len(bases) == 1 else (bases[0] + 1) * BASE_COUNT + bases[1]


class Shard(NamedTuple):
    first: int  # the passage that is number 0
    terms: Ints  # sorted
    offsets: Ints  # one more than there are terms
    frequencies: Ints  # of each term: the expected number of passages that hold it
    passages: Ints
    codes: Ints
    tops: Ints  # each term's highest code


def _sealed(first: int, sizes: Ints, frequencies: Ints, passages: Ints, codes: Ints) -> Shard:
    terms = np.flatnonzero(sizes)
    offsets = np.r_[0, sizes[terms].cumsum()]
    numbers = (array.astype("<u4") for array in (terms, offsets, frequencies[terms]))
    arrays = *numbers, passages, codes, np.maximum.reduceat(codes, offsets[:-1])
    for array in arrays:
        array.flags.writeable = False  # like mapped ones, so that one compiled loop serves both
    return Shard(first, *arrays)


def build(arrays: PassageArrays) -> Shard:
    first = int(arrays.passages[0])
    numbers = arrays.passages - first
    return _sealed(first, *_invert(arrays.steps, arrays.bounds, numbers))


def merge(shards: Sequence[Shard]) -> Shard:
    """They must be in order, and span at most SPAN passages."""
    sizes, frequencies = np.zeros((2, TERM_COUNT), np.int64)
    for shard in shards:
        sizes[shard.terms] += np.diff(shard.offsets)
        frequencies[shard.terms] += shard.frequencies
    free = sizes.cumsum() - sizes
    passages, codes = np.empty(sizes.sum(), "<u2"), np.empty(sizes.sum(), "u1")
    for shard in shards:
        _append(shard, shard.first - shards[0].first, free, passages, codes)
    return _sealed(shards[0].first, sizes, frequencies, passages, codes)


@checked
def _append(shard: Shard, shift: int, free: Ints, passages: Ints, codes: Ints) -> None:
    _, terms, offsets, _, own_passages, own_codes, _ = shard
    for place, term in enumerate(terms):
        for posting in range(offsets[place], offsets[place + 1]):
            passages[free[term]] = own_passages[posting] + shift
            codes[free[term]] = own_codes[posting]
            free[term] += 1


@compiled
def _count_terms(steps: Steps, first: int, end: int, counts: Floats) -> list[int]:
    """Adds a passage's expected counts to `counts`, and lists the terms that it touched."""
    touched = [0 for _ in range(0)]
    now, before = np.zeros(BASE_COUNT, np.float32), np.zeros(BASE_COUNT, np.float32)
    recent = [0 for _ in range(0)]  # the bases that may have been the last one said
    for step in range(first, end):
        empty, present = 0.0, []
        for arc in arcs_of(steps.first_arc, step):
            base = steps.syllable[arc] // TONES
            if steps.syllable[arc] == EMPTY:
                empty = steps.posterior[arc]
            elif steps.posterior[arc] > WEAKEST_PAIR / 4:
                if now[base] == 0:
                    present.append(base)
                now[base] += steps.posterior[arc]
        for base in present:
            if counts[base] == 0:
                touched.append(base)
            counts[base] += now[base]
            for earlier in recent:
                if before[earlier] * now[base] > WEAKEST_PAIR / 4:
                    term = (earlier + 1) * BASE_COUNT + base
                    if counts[term] == 0:
                        touched.append(term)
                    counts[term] += before[earlier] * now[base]
        for earlier in recent:
            before[earlier] *= empty if before[earlier] * empty > WEAKEST_PAIR / 4 else 0
        recent = [earlier for earlier in recent if before[earlier] > 0]
        for base in present:
            if before[base] == 0:
                recent.append(base)
            before[base] += now[base]
            now[base] = 0
    return touched


@compiled
def _invert(steps: Steps, bounds: Ints, numbers: Ints) -> tuple[Ints, ...]:
    counts, sizes = np.zeros(TERM_COUNT, np.float32), np.zeros(TERM_COUNT, np.int64)
    frequencies, found = np.zeros(TERM_COUNT, np.int64), []
    for passage in range(len(bounds)):
        first, own, end = bounds[passage]
        for term in _count_terms(steps, first, min(end, own + RUN_ON), counts):
            if counts[term] >= (WEAKEST_SYLLABLE if term < BASE_COUNT else WEAKEST_PAIR):
                code = min(round(np.log2(counts[term] / COUNTS[0]) * CODES_AN_OCTAVE), 255)
                found.append(term << 24 | numbers[passage] << 8 | code)
                sizes[term] += 1
                frequencies[term] += int(min(counts[term], 1) * WHOLE)
            counts[term] = 0
    free = sizes.cumsum() - sizes
    passages, codes = np.empty(len(found), np.uint16), np.empty(len(found), np.uint8)
    for posting in found:
        term = posting >> 24
        passages[free[term]], codes[free[term]] = posting >> 8 & 0xFFFF, posting & 0xFF
        free[term] += 1
    return sizes, frequencies, passages, codes


@compiled
def _places(shard: Shard, terms: Ints) -> Ints:
    """-1 for a term that the shard lacks."""
    places = np.full(len(terms), -1)
    for number, term in enumerate(terms):
        place = bisect(shard.terms, 0, len(shard.terms), term)
        if place < len(shard.terms) and shard.terms[place] == term:
            places[number] = place
    return places


def frequencies(shards: Sequence[Shard], terms: Ints) -> Floats:
    """The expected number of passages that hold each term."""
    return sum((_frequencies(each, terms) for each in shards), np.zeros(len(terms))) / WHOLE


@compiled
def _frequencies(shard: Shard, terms: Ints) -> Ints:
    return np.array([shard.frequencies[p] if p >= 0 else 0 for p in _places(shard, terms)])


@compiled
def lower_costs(
    shard: Shard, terms: Ints, handicaps: Ints, most: int, first: int, costs: Ints
) -> None:
    """Lowers each passage's cost to that of its cheapest posting of the terms, if under `most`.

    A posting's cost is how far its count falls short of one, in codes, plus its term's handicap.
    `costs` begins at passage `first`.
    """
    _, _, offsets, _, passages, codes, tops = shard
    for probe, place in enumerate(_places(shard, terms)):
        handicap = handicaps[probe]
        if place < 0 or max(ONCE - tops[place], 0) + handicap > most:
            continue
        least_code, shift = ONCE + handicap - most, shard.first - first
        # Unsigned, which spares every use a test for a negative index.
        for posting in range(
            np.uint64(offsets[place]), np.uint64(min(offsets[place + 1], len(codes)))
        ):
            code, at = np.int64(codes[posting]), np.uint64(passages[posting] + shift)
            if at < np.uint64(len(costs)):
                cost = max(ONCE - code, 0) + handicap if code >= least_code else NOT_LOWERED
                costs[at] = min(costs[at], cost)
