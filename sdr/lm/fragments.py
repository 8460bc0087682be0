"""Mines syllable fragments from text by mutual information and tf-idf.

The loop is that of the syllable-fragment paper, section 3.1.
docs/how-it-works.md has the equations.
"""

import numpy as np

from sdr.common.arrays import Floats, Ints
from sdr.lm.lexicon import BITS, BREAK, LONGEST_UNIT, Lexicon, maximum_match, pack, unpack
from sdr.mandarin.syllables import NAMES

THRESHOLD = 0.25
FRAGMENTS = 1175  # as in the paper
FEWEST_OCCURRENCES = 5  # mutual information overrates rarer pairs
SYLLABLE_KEYS = pack([syllable] for syllable in range(len(NAMES)))


def mutual_information(joint: Floats, first: Floats, second: Floats, length: Ints) -> Floats:
    """Normalised to at most one, then scaled down for pairs of more than two syllables."""
    return np.log(joint / (first * second)) / -np.log(joint) * 2 / length


def mine_fragments(
    stream: Ints, documents: Ints, threshold: float = THRESHOLD, count: int = FRAGMENTS
) -> Ints:
    """The keys of the best fragments. `documents` is where each document begins in `stream`."""
    keys = SYLLABLE_KEYS
    while True:
        terms, places = maximum_match(stream, *Lexicon.of(keys))
        new = np.setdiff1d(_joined(terms, keys, threshold), keys)
        if not len(new):
            break
        keys = np.concatenate([keys, new])
    mined = terms >= len(NAMES)
    document = np.searchsorted(documents, places[mined], "right")
    frequency = np.bincount(terms[mined], minlength=len(keys))
    holders = np.bincount(
        np.unique(document * len(keys) + terms[mined]) % len(keys), minlength=len(keys)
    )
    weight = frequency * np.log((len(documents) + 1) / np.maximum(holders, 1))
    best = np.argsort(-weight, kind="stable")[:count]
    return keys[best[weight[best] > 0]]


def _joined(terms: Ints, keys: Ints, threshold: float) -> Ints:
    adjacent = (terms[:-1] != BREAK) & (terms[1:] != BREAK)
    pairs = terms[:-1][adjacent].astype(np.int64) * len(keys) + terms[1:][adjacent]
    pairs, together = np.unique(pairs, return_counts=True)
    alone = np.bincount(terms[terms != BREAK], minlength=len(keys))
    total = max(alone.sum(), 1)
    first, second = np.divmod(pairs, len(keys))
    lengths = (unpack(keys) >= 0).sum(1)
    length = lengths[first] + lengths[second]
    score = mutual_information(
        together / total, alone[first] / total, alone[second] / total, length
    )
    good = (score > threshold) & (length <= LONGEST_UNIT) & (together >= FEWEST_OCCURRENCES)
    return keys[first[good]] | keys[second[good]] >> BITS * lengths[first[good]]


def by_length(keys: Ints) -> dict[int, int]:
    lengths = np.bincount((unpack(keys) >= 0).sum(1), minlength=LONGEST_UNIT + 1)
    return {length: int(lengths[length]) for length in range(2, LONGEST_UNIT + 1)}
