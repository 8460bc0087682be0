"""The matches in some passages, scored by tf-idf with each term's confidence as its frequency."""

from collections.abc import Mapping
from itertools import pairwise
from typing import Any

import numpy as np

from indexer.index.passage_arrays import PassageArrays
from indexer.index.postings import frequencies, term_of
from indexer.index.reader import IndexReader
from indexer.query.query import Leaf, Role, Span, degree
from indexer.query.terms import Plan
from indexer.search.confidence import LIKELY, confidences, least_count
from indexer.search.evidence import gather
from indexer.search.matches import MATCH, UNMARKED
from indexer.search.matching import occurrences
from sdr.common.arrays import Floats, Ints
from sdr.common.time import FRAME_RATE, Frames

NEARBY: Frames = 2 * FRAME_RATE  # a hit of several words covers those that lie this close
# People abbreviate names above all. These shares of its frequency are left to a match of initials
# that is another word of the dictionary, or is none, or is cut out of its neighbours.
NO_NAME, NO_WORD, CUT_OUT = 0.2, 0.05, 0.2
# An occurrence of any term. `row` is its passage's in the arrays.
FOUND = np.dtype(
    [
        ("row", "i8"),
        ("term", "i8"),
        ("start", "i8"),
        ("end", "i8"),
        ("confidence", "f8"),
        ("sound", "f8"),
        ("tf", "f8"),
    ]
)
# By term: the rows of its Latin words, with passage ids in place of `row`, in order.
LatinPlaces = Mapping[int, np.ndarray]


def tf(confidence: Floats | float) -> Floats:
    return np.log1p(np.sqrt(confidence)) / np.log(2)


def idf(frequency: Floats, total: int) -> Floats:
    return np.log(1 + (total + 1) / (frequency + 1))


def query_vector(plan: Plan, index: IndexReader, latin: LatinPlaces) -> Floats:
    """A phrase is taken to be as rare as its rarest pair."""
    if len(plan.terms) == 1:
        return np.ones(1)
    frequency = np.zeros(len(plan.terms))
    for place, (_, _, _, _, bases, _) in enumerate(plan.terms):
        if bases:
            pairs = np.array([term_of(pair) for pair in pairwise(bases)] or [term_of(bases)])
            frequency[place] = frequencies(index.shards_for(pairs), pairs).min()
        elif place in latin:
            frequency[place] = len(np.unique(latin[place]["row"]))
    vector = idf(frequency, index.total) * [term.boost for term in plan.terms]
    return vector / np.linalg.norm(vector)


def spoken_occurrences(plan: Plan, arrays: PassageArrays) -> np.ndarray:
    """Rows of `matching.OCCURRENCE`: each passage's best, and all others that could be likely."""
    nodes = plan.nodes
    least = least_count(np.array([term.shortest for term in plan.terms[: len(nodes)]]))
    return occurrences(arrays.steps, arrays.bounds, plan.pattern, nodes, plan.run_on, least / 4)


def spoken_places(plan: Plan, arrays: PassageArrays) -> tuple[np.ndarray, np.ndarray]:
    """The same, and a row of FOUND for each."""
    heard = spoken_occurrences(plan, arrays)
    found, evidence = np.empty(len(heard), FOUND), gather(plan, arrays, heard)
    found["row"], found["term"] = heard["row"], heard["term"]
    found["start"], found["end"] = arrays.frames(heard["first"], heard["last"])
    found["confidence"], found["sound"], ranked = confidences(evidence)
    initials = np.array([span.initials for span in plan.spans])[found["term"]]
    found["tf"] = tf(ranked * np.where(initials, _worth_of_initials(evidence), 1))
    return heard, found


def _worth_of_initials(evidence: np.ndarray) -> Floats:
    worth = np.select([evidence["name"], evidence["listed"]], [1, NO_NAME], NO_WORD)
    return worth * np.where(evidence["straddle"] > 1, CUT_OUT, 1)


def _written(places: np.ndarray, arrays: PassageArrays) -> np.ndarray:
    found = places[np.isin(places["row"], arrays.passages)]
    found["row"] = np.searchsorted(arrays.passages, found["row"])
    return found


def _surest_of_each(found: np.ndarray, rows: int, terms: int) -> np.ndarray:
    """A row a passage and a column a term: its surest occurrence, or zeros."""
    best = np.zeros((rows, terms), FOUND)
    rising = found[np.argsort(found["confidence"], kind="stable")]
    best[rising["row"], rising["term"]] = rising
    return best


def _allowance(plan: Plan, confidence: Mapping[Leaf, Floats]) -> Any:
    """What exclusions and quoted phrases leave of each passage's score."""

    def holds(leaf: Leaf) -> Any:
        if leaf.excluded:
            return np.where(confidence[leaf] < LIKELY, confidence[leaf], 1)
        quoted = isinstance(leaf, Span) and leaf.role is Role.QUOTED
        return np.minimum(confidence[leaf] / LIKELY, 1) if quoted else 1.0

    return degree(plan.query.condition, holds)


def score_matches(
    plan: Plan, vector: Floats, arrays: PassageArrays, latin: LatinPlaces
) -> np.ndarray:
    """Rows of MATCH, at least one for each passage that scores above zero. They may overlap."""
    parts = [spoken_places(plan, arrays)[1]] if plan.spans else []
    found = np.concatenate(parts + [_written(places, arrays) for places in latin.values()])
    if len(plan.terms) == 1:
        return as_matches(arrays, found, found["tf"])
    return as_matches(arrays, *_combined(plan, vector, found, len(arrays.bounds)))


def as_matches(arrays: PassageArrays, found: np.ndarray, scores: Floats) -> np.ndarray:
    """Rows of FOUND as rows of MATCH, but for those that score nothing."""
    matches = np.empty(len(found), MATCH)
    matches["recording"] = arrays.recordings[found["row"]]
    matches["track"] = arrays.tracks[found["row"]]
    matches["score"], matches["mark"] = scores, UNMARKED
    for name in ("start", "end", "confidence", "sound"):
        matches[name] = found[name]
    return matches[scores > 0]


def _combined(
    plan: Plan, vector: Floats, found: np.ndarray, rows: int
) -> tuple[np.ndarray, Floats]:
    """The occurrences that are hits of a query of several terms, and their scores.

    Each occurrence of a term that answers the query alone is one. In a passage where none of those
    is likely, the words that answer it together are one hit.
    """
    best, leaves = _surest_of_each(found, rows, len(plan.terms)), [term.leaf for term in plan.terms]
    sure = dict(zip(leaves, best["confidence"].T, strict=True))
    sounds = dict(zip(leaves, best["sound"].T, strict=True))
    whole = np.zeros(rows, FOUND)
    whole["confidence"] = degree(plan.query.condition, sure.__getitem__)
    whole["sound"] = degree(plan.query.condition, lambda t: (sure if t.excluded else sounds)[t])
    scores = best["tf"] @ vector * _allowance(plan, sure)

    alone = found[np.array([term.suffices for term in plan.terms])[found["term"]]]
    row, top = alone["row"], np.zeros(rows)
    np.maximum.at(top, row, alone["tf"])
    shares = alone["tf"] / np.maximum(top[row], 1e-300)
    for name in ("confidence", "sound"):
        alone[name] = np.minimum(alone[name], whole[name][row])
    surest = np.zeros(rows)
    np.maximum.at(surest, row, alone["confidence"])

    apart = np.flatnonzero((surest < LIKELY) & (whole["confidence"] > surest))
    together = _covering(plan, vector, best[apart], whole[apart])
    together["row"] = apart
    shares[np.isin(row, apart)] *= LIKELY
    return np.r_[alone, together], np.r_[scores[row] * shares, scores[apart]]


def _covering(plan: Plan, vector: Floats, best: np.ndarray, whole: np.ndarray) -> np.ndarray:
    """For each passage, the stretch of its weightiest needed word and of those close to it."""
    needed = np.array([term.needed for term in plan.terms])
    counting = needed & (best["confidence"] >= whole["confidence"][:, None])
    anchor = best[np.arange(len(best)), np.argmax(counting * best["tf"] * vector, axis=1)]
    whole["start"], whole["end"] = anchor["start"], anchor["end"]
    for _ in range(needed.sum() - 1):
        start, end = whole["start"][:, None], whole["end"][:, None]
        near = counting & (best["start"] < end + NEARBY) & (best["end"] > start - NEARBY)
        whole["start"] = np.where(near, best["start"], start).min(1)
        whole["end"] = np.where(near, best["end"], end).max(1)
    return whole


def best_of_each(owners: Ints, scores: Floats) -> dict[int, float]:
    """Each recording's best score, best first, so that length neither helps nor hurts it."""
    order = np.argsort(-scores, kind="stable")
    order = order[np.sort(np.unique(owners[order], return_index=True)[1])]
    order = order[scores[order] > 0]
    return dict(zip(owners[order].tolist(), scores[order].tolist(), strict=True))
