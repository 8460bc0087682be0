"""Estimates an n-gram model with interpolated, modified Kneser-Ney (Chen and Goodman, 1998)."""

from collections.abc import Sequence

import numpy as np

from sdr.common.arrays import Floats, Ints
from sdr.lm.ngram import END, IMPOSSIBLE, START, Level, NgramModel


def estimate(
    tokens: Ints,
    documents: Ints,
    words: list[str],
    fewest: Sequence[int],
    prior: Floats | None = None,
    prior_share: float = 0.01,
) -> NgramModel:
    """`documents` is where each begins in `tokens`. `fewest` is the count that keeps a bigram, a
    trigram and so on, and may not fall. Unigrams are mixed with `prior`, by default a flat one.
    """
    start, end, size = len(words), len(words) + 1, len(words) + 2
    marks = np.tile([end, start], len(documents))
    stream = np.r_[np.insert(tokens, np.repeat(documents, 2), marks)[1:], end].astype(np.int64)
    keys, counts, suffixes = _count(stream, start, size, len(fewest) + 1)
    # Below the top order, an n-gram counts once for each word that precedes it.
    adjusted = [
        np.bincount(above, minlength=len(own))
        for own, above in zip(keys, suffixes[1:], strict=False)
    ] + [counts[-1]]
    flat = np.ones(len(words)) if prior is None else prior
    base = np.r_[flat, 0, flat.mean()] / (flat.sum() + flat.mean())
    seen = adjusted[0] * (np.arange(size) != start)
    probability = (1 - prior_share) * seen / seen.sum() + prior_share * base
    with np.errstate(divide="ignore"):
        log_unigram = np.maximum(np.log(probability), IMPOSSIBLE)
    levels = [Level(np.zeros(size, np.int64), keys[0], log_unigram, np.zeros(size))]
    kept = np.ones(size, bool)
    for order, least in enumerate(fewest, 1):
        history, word = np.divmod(keys[order], size)
        count = np.where(adjusted[order] > 0, adjusted[order], counts[order])  # those after <s>
        below, kept = kept, counts[order] >= least
        total = np.bincount(history, count, len(below))
        own = kept * (count - _discounts(count)) / total[history]
        spare = 1 - np.bincount(history, own, len(below))  # with the mass of what is cut
        probability = own + spare[history] * probability[suffixes[order]]
        levels[-1] = levels[-1]._replace(log_backoff=np.log(spare[below]))
        numbers = np.cumsum(below) - 1
        scores = np.log(probability[kept])
        levels.append(Level(numbers[history[kept]], word[kept], scores, np.zeros(len(scores))))
    return NgramModel([*words, START, END], levels)


def _count(
    stream: Ints, start: int, size: int, orders: int
) -> tuple[list[Ints], list[Ints], list[Ints]]:
    """For each order: its n-grams as history * size + word, their counts and their suffixes."""
    keys: list[Ints] = [np.arange(size)]
    counts: list[Ints] = [np.bincount(stream, minlength=size)]
    suffixes: list[Ints] = [np.zeros(size, np.int64)]
    ending = stream  # the n-gram that ends at each place, or -1
    for _ in range(1, orders):
        places = 1 + np.flatnonzero((ending[:-1] >= 0) & (stream[1:] != start))
        found = ending[places - 1] * size + stream[places]
        unique, inverse, count = np.unique(found, return_inverse=True, return_counts=True)
        suffix = np.empty(len(unique), np.int64)
        suffix[inverse] = ending[places]
        ending = np.full(len(stream), -1)
        ending[places] = inverse
        keys.append(unique)
        counts.append(count)
        suffixes.append(suffix)
    return keys, counts, suffixes


def _discounts(counts: Ints) -> Floats:
    having = np.bincount(np.minimum(counts, 5), minlength=6)[1:5] + 1
    ratio, times = having[0] / (having[0] + 2 * having[1]), np.arange(1, 4)
    discount = times - (times + 1) * ratio * having[1:] / having[:-1]
    return np.clip(discount, 0.1, times - 0.05)[np.minimum(counts, 3) - 1]
