"""A passage's score: posterior-weighted tf-idf cosine, with the query's phrases as terms."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from indexer.index.passage_arrays import PassageArrays
from indexer.index.postings import frequencies, term_of
from indexer.index.reader import IndexReader
from indexer.index.weights import passage_weights
from indexer.query.parsing import Role
from indexer.query.terms import Plan
from indexer.search.matching import expected_counts
from sdr.common.arrays import Floats

LIKELY = 0.25  # the confidence from which a match is presented as one
EXCLUDING = 0.5  # and that from which a `-word` rules a passage out


def confidence(count: Floats | float, syllables: Floats | int) -> Floats:
    """An expected count on the scale of a two-syllable word's, so that lengths compare."""
    return count ** (2 / np.maximum(syllables, 2))


def tf(count: Floats | float, syllables: Floats | int) -> Floats:
    return np.log2(1 + np.sqrt(confidence(count, syllables)))


def idf(frequency: Floats, total: int) -> Floats:
    return np.log(1 + (total + 1) / (frequency + 1))


def query_vector(plan: Plan, index: IndexReader) -> Floats:
    """A phrase is taken to be as rare as its rarest pair."""
    parts = [[term_of(p) for p in pairwise(t.bases)] or [term_of(t.bases)] for t in plan.terms]
    terms = np.array([term for part in parts for term in part])
    frequency = frequencies(index.shards_for(terms), terms)
    rarest = np.minimum.reduceat(frequency, np.cumsum([0, *map(len, parts[:-1])]))
    vector = idf(rarest, index.total) * [term.boost for term in plan.terms]
    return vector / np.linalg.norm(vector)


class PassageScores(NamedTuple):
    """A row a passage."""

    score: Floats
    coverage: Floats  # the confidence that it holds everything that was asked for


def score_passages(plan: Plan, vector: Floats, arrays: PassageArrays) -> PassageScores:
    nodes = np.array([term[:2] for term in plan.terms])
    counts = expected_counts(arrays.steps, arrays.bounds, plan.pattern, nodes, plan.run_on)
    syllables = np.array([len(term.bases) for term in plan.terms])
    score = tf(counts, syllables) @ vector * passage_weights(arrays)
    sure: dict[Role, list[Floats]] = {role: [] for role in Role}
    for column, term in enumerate(plan.terms):
        if term.span:
            sure[term.span.role].append(confidence(counts[:, column], len(term.bases)).clip(max=1))
    needed = sure[Role.PHRASE] + sure[Role.QUOTED]
    if sure[Role.WORD]:
        needed[0] = np.maximum(needed[0], np.min(sure[Role.WORD], 0))
    for quoted in sure[Role.QUOTED] if len(needed) > 1 else ():
        score *= np.minimum(quoted / LIKELY, 1)
    for excluded in sure[Role.EXCLUDED]:
        score *= np.where(excluded < EXCLUDING, 1 - excluded, 0)
    return PassageScores(score, np.min(needed, 0))
