"""Retrieval measures, as trec_eval defines them."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

RECALL_LEVELS = np.linspace(0, 1, 11)
PERMUTATIONS = 10_000


class Measures(NamedTuple):
    ap: float
    p10: float
    recall: float
    curve: list[float]  # interpolated precision at each of RECALL_LEVELS


def measure(ranking: Sequence[str], relevant: Collection[str]) -> Measures:
    ranks = 1 + np.flatnonzero([name in relevant for name in ranking])
    found, total = np.arange(1, len(ranks) + 1), max(len(relevant), 1)
    precision, recall = found / ranks, found / total
    curve = [float(precision[recall >= level - 1e-9].max(initial=0)) for level in RECALL_LEVELS]
    return Measures(
        float(precision.sum() / total), int((ranks <= 10).sum()) / 10, len(ranks) / total, curve
    )


def paired_p_value(first: Sequence[float], second: Sequence[float]) -> float:
    """Fisher's two-sided randomisation test of the difference in means."""
    differences, rng = np.subtract(first, second), np.random.default_rng(0)
    observed, as_large = abs(differences.sum()), 0
    for _ in range(PERMUTATIONS // 500):
        sums = rng.choice([-1.0, 1.0], (500, len(differences))) @ differences
        as_large += int((np.abs(sums) >= observed - 1e-12).sum())
    return (as_large + 1) / (PERMUTATIONS + 1)
