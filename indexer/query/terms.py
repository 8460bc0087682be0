"""A query as the terms of a vector, and as the pattern that matching reads."""

from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from indexer.query.pattern import Pattern
from indexer.query.query import Condition, LatinTerm, Leaf, Query, Role, Span, degree
from indexer.query.similarity import base_likeness, tone_likeness
from sdr.common.arrays import Floats, Ints
from sdr.lattice.network import EMPTY
from sdr.mandarin.pinyin import ANY_TONE, Reading

MISSED = 3e-6  # a syllable of the query that was not heard
INSERTED = 1e-3  # a syllable heard inside the phrase that is not in the query
SHORT = 4  # syllables
# Weights in the query's vector, before idf. Words share theirs by their weights in the phrase.
BOOSTS = {Role.PHRASE: 1.0, Role.QUOTED: 1.0, Role.WORD: 0.7, Role.TOPIC: 0.7, Role.EXCLUDED: 0.0}

WeightedSyllables = tuple[tuple[int, int, float], ...]  # base, tone and weight


class Term(NamedTuple):
    """One dimension of the query's vector."""

    leaf: Leaf
    boost: float
    suffices: bool  # whether it answers the query by itself, so that each occurrence is a hit
    needed: bool  # whether the query's condition asks for it, alone or with others
    bases: tuple[int, ...] = ()  # its likeliest reading
    shortest: int = 0  # syllables, in its shortest reading


@dataclass(frozen=True)
class Plan:
    query: Query
    pattern: Pattern  # characters are toneless here, so that they find all that their sound does
    toned: Pattern  # and here they have the dictionary's tones
    spans: list[Span]  # the first terms' leaves; those of the rest are Latin words
    terms: list[Term]

    @property
    def nodes(self) -> Ints:
        """A row a span: its first and last."""
        return np.array([(span.low, span.high) for span in self.spans], np.int64).reshape(-1, 2)

    @property
    def is_short(self) -> bool:
        """Whether each term has a few syllables, none of which may be left out."""
        whole = all(term.shortest == len(term.bases) <= SHORT for term in self.terms)
        return whole and not self.query.looping

    @property
    def run_on(self) -> int:
        """How many sets of the next passage a match may need, empty ones included."""
        longest = max(len(term.bases) for term in self.terms)
        return 3 * longest + (40 if self.query.looping else 4)


@lru_cache(maxsize=2048)
def column(choices: WeightedSyllables) -> Floats:
    """How much each syllable, and last the empty arc, counts towards one of the choices."""
    likeness = base_likeness()
    tables = [np.outer(likeness[b] * weight, tone_likeness(b, tone)) for b, tone, weight in choices]
    return np.append(np.max(tables, 0).ravel(), np.float32(0))


def spoken(choices: list[Reading]) -> WeightedSyllables:
    """An edge's syllables, likeliest first."""
    found = ((c.base, c.tone, c.weight) for c in choices if c.base is not None)
    return tuple(sorted(dict.fromkeys(found), key=lambda choice: -choice[2]))


def _pattern(query: Query, toneless: list[Span]) -> Pattern:
    weights = np.empty((EMPTY + 1, len(query.edges) + 1), np.float32)
    missed = []
    for place, ((start, end), readings) in enumerate(query.edges.items()):
        choices = spoken(readings)
        if any(span.low <= start and end <= span.high for span in toneless):
            choices = tuple((base, ANY_TONE, weight) for base, _, weight in choices)
        weights[:, place] = column(choices)
        missed.append(max((r.weight for r in readings if r.base is None), default=MISSED))
    weights[:, -1] = INSERTED
    weights[EMPTY, -1] = 1
    source, target = np.array(list(query.edges), np.int64).reshape(-1, 2).T.copy()
    return Pattern(source, target, np.array(missed, float), weights)


def _fewest_syllables(query: Query, span: Span) -> int:
    fewest = {span.low: 0}
    for (start, end), readings in query.edges.items():
        if start in fewest and end <= span.high:
            count = fewest[start] + all(reading.base is not None for reading in readings)
            fewest[end] = min(fewest.get(end, count), count)
    return max(fewest[span.high], 1)


def _leaves(condition: Condition) -> list[Leaf]:
    leaves: list[Leaf] = []

    def note(leaf: Leaf) -> float:
        leaves.append(leaf)
        return 0.0

    degree(condition, note)
    return leaves


def plan(query: Query) -> Plan:
    leaves = _leaves(query.condition)

    def term(leaf: Leaf) -> Term:
        needed = leaf in leaves and not leaf.excluded
        suffices = needed and bool(degree(query.condition, lambda other: float(other == leaf)))
        if isinstance(leaf, LatinTerm):
            return Term(leaf, float(not leaf.excluded), suffices, needed)
        path = query.likeliest(leaf.low, leaf.high)
        bases = tuple(spoken(query.edges[edge])[0][0] for edge in path)
        boost = BOOSTS[leaf.role] * leaf.weight
        return Term(leaf, boost, suffices, needed, bases, _fewest_syllables(query, leaf))

    spans = query.spans + query.topic_words
    spelled = [span for span in spans if span.spellings]
    toned = _pattern(query, [])
    pattern = _pattern(query, spelled) if spelled else toned
    return Plan(query, pattern, toned, spans, [*map(term, spans), *map(term, query.latin)])
