"""Chooses, from the postings, the passages that are worth scoring exactly.

Postings have no tones and no positions: they only say how surely a passage holds each pair of
syllables. So a term's cost in a passage is the cheapest path through its graph of readings, where
each two edges in a row cost minus the log of their pair's expected count there.

`possible` is meant to be complete. A phrase's count is at most the product of the counts of pairs
that share no syllable, and no hit is likely below `confidence.least_count`. So in a likely hit,
`misheard_syllables` explain all the pairs that are faint, and the rest are not weak together.
Passages that fall short of that are skipped. Only a hit that rests on many like-sounding syllables
at once, or on a syllable inserted into a short phrase, can escape the bound.

`nearest` is a heuristic, for the uncertain hits that follow the likely ones. It reads the pairs
that merely sound alike too, and a pair that is absent costs much but rules nothing out.
"""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import product
from math import log2
from typing import NamedTuple

import numpy as np

from indexer.index import postings
from indexer.index.postings import CODES_AN_OCTAVE, term_of
from indexer.index.reader import IndexReader
from indexer.query.query import Edge, Leaf, Query, Span, degree
from indexer.query.similarity import ACCENT, FAR, base_likeness
from indexer.query.terms import Plan, Term, spoken
from indexer.search.confidence import FAINT, least_count, misheard_syllables
from indexer.search.scope import Scope
from indexer.search.scoring import LatinPlaces
from sdr.common.arrays import Floats, Ints

ABSENT = 1 << 17  # the cost of a pair that is not there; more than all others together
NOISE = 2e-6  # an expected count that is worth nothing
SLACK = 0.5  # on a count, since a pair's may be spread over several readings
FEW_READINGS = 16  # of a pair; with more, like sounds are not looked up
LONG_PHRASE = 6  # syllables; a longer one may begin before the passage that holds most of it

Sounds = tuple[tuple[int, float], ...]  # the bases of an edge, with their weights


def _cost(count: float) -> int:
    return round(-log2(count) * CODES_AN_OCTAVE)


class _Tolerance(NamedTuple):
    likeness: float  # the least, of one syllable in each pair
    most: int  # the cost above which a posting is passed over
    absent: int


@cache
def _like(base: int, least: float) -> list[tuple[int, float]]:
    row = base_likeness()[base]
    return [(other, float(row[other])) for other in np.flatnonzero(row >= 0.99 * least).tolist()]


@lru_cache(maxsize=1 << 10)
def _probes(edges: tuple[Sounds, ...], least: float) -> tuple[Ints, Ints]:
    """The terms that one edge or two in a row may be heard as, and the handicap of each."""
    readings = list(product(*edges))
    weights: dict[int, float] = {}
    for reading in readings:
        bases, own = [base for base, _ in reading], reading[0][1] * (reading[1:] or [(0, 1)])[0][1]
        for place, base in enumerate(bases):
            for other, like in _like(base, least if len(readings) <= FEW_READINGS else 1):
                term = term_of([*bases[:place], other, *bases[place + 1 :]])
                weights[term] = max(weights.get(term, 0), own * like)
    return np.array(list(weights)), np.array([max(_cost(w), 0) for w in weights.values()])


class _Readings:
    """The part of a query's graph that a span covers."""

    def __init__(self, query: Query, span: Span) -> None:
        self.span, self.sounds = span, dict[Edge, Sounds]()
        self.leaving: dict[int, list[Edge]] = defaultdict(list)
        self.silent: dict[int, list[int]] = defaultdict(list)
        for (start, end), readings in query.edges.items():
            if span.low <= start and end <= span.high:
                self.sounds[start, end] = tuple(
                    {b: w for b, _, w in spoken(readings)[::-1]}.items()
                )
                self.leaving[start].append((start, end))
                self.silent[start] += [end] * any(reading.base is None for reading in readings)

    def reached(self, node: int) -> list[int]:
        """The nodes that it leads to with nothing spoken, itself included."""
        nodes = [node]
        for each in nodes:
            nodes += [end for end in self.silent[each] if end not in nodes]
        return nodes

    def following(self, node: int) -> Iterator[Edge]:
        return (edge for each in self.reached(node) for edge in self.leaving[each])

    def is_last(self, edge: Edge) -> bool:
        return self.span.high in self.reached(edge[1])


class Candidates:
    """For one query. Its arrays have a place for each passage from the scope's first on."""

    def __init__(self, index: IndexReader, plan: Plan, latin: LatinPlaces, scope: Scope) -> None:
        self.index, self.plan, self.latin = index, plan, latin
        self.first, self.allowed = scope.first, scope.owners > 0

    def possible(self) -> Ints:
        """The passages that could hold a likely hit, the most promising first."""
        terms = enumerate(self.plan.terms)
        promise = {term.leaf: self._promise(place, term) for place, term in terms if term.needed}

        def holds(leaf: Leaf) -> Floats | float:
            return promise.get(leaf, 0.0)

        whole = degree(self.plan.query.condition, holds) * self.allowed
        found = np.flatnonzero(whole > 0)[::-1]
        return found[np.argsort(-whole[found], kind="stable")] + self.first

    def nearest(self, vector: Floats) -> Floats:
        """A guess at each passage's score; below zero if it is not allowed."""
        tolerance, guess = _Tolerance(FAR, _cost(NOISE), _cost(NOISE)), self.allowed - np.float32(1)
        for place, (term, weight) in enumerate(zip(self.plan.terms, vector, strict=True)):
            if weight:
                octaves = self._costs(place, term, tolerance) / np.float32(CODES_AN_OCTAVE)
                chance = np.exp2(-octaves / max(len(term.bases), 2))
                guess += np.float32(weight) * chance * self.allowed
        return guess

    def _promise(self, place: int, term: Term) -> Floats:
        """For each passage: 0 if the term cannot be likely there, and up to 1 if all is heard."""
        if term.shortest <= 2:
            faintest = SLACK * float(least_count(term.shortest or 1))
            tolerance = _Tolerance(1, _cost(faintest), ABSENT)
        else:
            tolerance = _Tolerance(ACCENT, _cost(SLACK * FAINT), ABSENT)
        # Only a grammar's first pair is looked up.
        misheard = 0 if self.plan.query.looping else int(misheard_syllables(term.shortest))
        costs, limit = self._costs(place, term, tolerance, misheard > 0), (misheard + 1) * ABSENT
        promise = (limit - costs).clip(0) / np.float32(limit)
        if 2 < term.shortest == len(term.bases):  # a syllable is in two pairs
            promise *= costs & (ABSENT - 1) <= 2 * (misheard + 1) * _cost(SLACK * FAINT)
        return promise

    def _costs(self, place: int, term: Term, tolerance: _Tolerance, slips: bool = False) -> Ints:
        """With `slips`, the two pairs of a misheard syllable cost as one absent pair."""
        costs = np.full(len(self.allowed), 1 << 30, np.int32)
        if not isinstance(term.leaf, Span):
            at = self.latin[place]["row"] - self.first
            costs[at[(at >= 0) & (at < len(costs))]] = 0
            return costs
        graph, looping = _Readings(self.plan.query, term.leaf), self.plan.query.looping
        # By edge: the cheapest way to it, and the cheapest on which it is the misheard one.
        heard: dict[Edge, Ints | int] = dict.fromkeys(graph.following(term.leaf.low), 0)
        slipped: dict[Edge, Ints | int] = {}
        for edge in filter(graph.is_last, heard):
            np.minimum(costs, self._looked_up((graph.sounds[edge],), tolerance), out=costs)
        for edge in list(heard) if looping else graph.sounds:
            if (so_far := heard.pop(edge, None)) is None:
                continue
            excused = slipped.pop(edge, None)
            for following in graph.following(edge[1]):
                path = self._looked_up((graph.sounds[edge], graph.sounds[following]), tolerance)
                path += so_far
                if excused is not None:
                    np.minimum(path, excused, out=path)
                if looping or graph.is_last(following):
                    np.minimum(costs, path, out=costs)
                if not looping and graph.leaving[following[1]]:
                    heard[following] = np.minimum(heard.get(following, path), path)
                    if slips:
                        slip = so_far + ABSENT
                        slipped[following] = np.minimum(slipped.get(following, slip), slip)
        if len(term.bases) > LONG_PHRASE:
            costs[:-1] = np.minimum(costs[:-1], costs[1:] + 1)
        return costs

    def _looked_up(self, edges: tuple[Sounds, ...], tolerance: _Tolerance) -> Ints:
        """Each passage's cost for one syllable, or for a pair."""
        likeness = tolerance.likeness if edges[1:] else max(tolerance.likeness, ACCENT)
        terms, handicaps = _probes(edges, likeness)
        costs = np.full(len(self.allowed), tolerance.absent, np.int32)
        for shard in self.index.shards_for(terms):
            if self.first - postings.SPAN < shard.first < self.first + len(costs):
                postings.lower_costs(shard, terms, handicaps, tolerance.most, self.first, costs)
        return costs
