"""Retrieval measures, as trec_eval defines them."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

RECALL_LEVELS = np.linspace(0, 1, 11)
PERMUTATIONS = 10_000


class Measures(NamedTuple):
    ap: float  # average precision
    p10: float  # precision at 10
    recall: float  # in the whole ranking, however unlikely the hits
    curve: list[float]  # interpolated precision at each of RECALL_LEVELS


def measure(ranking: Sequence[str], relevant: Collection[str]) -> Measures:
    """The measures of one query's ranking of recordings, best first."""
    ranks = 1 + np.flatnonzero([name in relevant for name in ranking])
    found, total = np.arange(1, len(ranks) + 1), max(len(relevant), 1)
    precision, recall = found / ranks, found / total
    curve = [float(precision[recall >= level - 1e-9].max(initial=0)) for level in RECALL_LEVELS]
    return Measures(
        float(precision.sum() / total), int((ranks <= 10).sum()) / 10, len(ranks) / total, curve
    )


def paired_p_value(first: Sequence[float], second: Sequence[float]) -> float:
    """The p-value of the difference in means, by Fisher's two-sided randomisation test."""
    from scipy.stats import permutation_test

    differences = np.subtract(first, second)
    differences = differences[differences != 0]  # their signs change nothing
    if len(differences) < 2:
        return 1.0
    test = permutation_test(
        (differences,),
        np.sum,
        permutation_type="samples",
        n_resamples=PERMUTATIONS,
        batch=500,
        random_state=0,
    )
    return float(test.pvalue)
