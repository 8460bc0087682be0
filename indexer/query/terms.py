"""A query as the terms of a vector: its phrases and words, and their fragments and syllables."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from indexer.query.parsing import Query, Role, Span
from indexer.query.pattern import Pattern
from indexer.query.similarity import base_likeness, tone_likeness
from sdr.common.arrays import Floats
from sdr.lattice.network import EMPTY
from sdr.lm.lexicon import LONGEST_UNIT
from sdr.mandarin.pinyin import Reading
from sdr.mandarin.syllables import BASES

MISSED = 3e-5  # a syllable of the query that was not heard
INSERTED = 1e-3  # a syllable heard inside the phrase that is not in the query
# Weights in the query's vector, before idf. The parts only tell near misses apart.
BOOSTS = {Role.PHRASE: 1.0, Role.QUOTED: 1.0, Role.WORD: 0.7, Role.EXCLUDED: 0.0}
FRAGMENT_BOOST, SYLLABLE_BOOST = 0.03, 0.003

WeightedSyllables = tuple[tuple[int, int, float], ...]  # base, tone and weight
Bases = tuple[int, ...]


class Term(NamedTuple):
    low: int
    high: int
    bases: Bases  # its likeliest reading
    boost: float
    span: Span | None = None  # for what the user typed, as against its parts
    names: tuple[str, ...] = ()  # and its pinyin


@dataclass(frozen=True)
class Plan:
    query: Query
    pattern: Pattern
    terms: list[Term]

    @property
    def longest(self) -> int:
        return max(len(term.bases) for term in self.terms)

    @property
    def run_on(self) -> int:
        """How many sets of the next passage a match may need, empty ones included."""
        return 3 * self.longest + (40 if self.query.looping else 4)


@lru_cache(maxsize=2048)
def column(choices: WeightedSyllables) -> Floats:
    likeness = base_likeness()
    tables = [np.outer(likeness[b] * weight, tone_likeness(b, tone)) for b, tone, weight in choices]
    return np.append(np.max(tables, 0).ravel(), np.float32(0))


def spoken(choices: list[Reading]) -> WeightedSyllables:
    """An edge's syllables, likeliest first."""
    found = ((c.base, c.tone, c.weight) for c in choices if c.base is not None)
    return tuple(sorted(dict.fromkeys(found), key=lambda choice: -choice[2]))


def pattern_of(query: Query) -> Pattern:
    weights = np.empty((EMPTY + 1, len(query.edges) + 1), np.float32)
    missed = []
    for place, choices in enumerate(query.edges.values()):
        weights[:, place] = column(spoken(choices))
        missed.append(max((c.weight for c in choices if c.base is None), default=MISSED))
    weights[:, -1] = INSERTED
    weights[EMPTY, -1] = 1
    source, target = np.array(list(query.edges)).T.copy()
    return Pattern(source, target, np.array(missed), weights)


def plan(query: Query, fragments: Collection[Bases]) -> Plan:
    terms, parts = list[Term](), list[Term]()
    for span in query.spans:
        path = query.likeliest(span.low, span.high)
        usual = [spoken(query.edges[edge])[0] for edge in path]
        bases = tuple(base for base, _, _ in usual)
        names = tuple(f"{BASES[base]}{tone or ''}" for base, tone, _ in usual)
        # A word counts by its share of the phrase, which comes first.
        share = len(bases) / len(terms[0].bases) if span.role is Role.WORD else 1
        terms.append(Term(span.low, span.high, bases, BOOSTS[span.role] * share, span, names))
        if span.role is not Role.PHRASE:
            continue
        for size in range(1, min(LONGEST_UNIT + 1, len(path))):
            for first in range(len(path) - size + 1):
                part = bases[first : first + size]
                if size == 1 or part in fragments:
                    boost = SYLLABLE_BOOST if size == 1 else FRAGMENT_BOOST
                    parts.append(Term(path[first][0], path[first + size - 1][1], part, boost))
    return Plan(query, pattern_of(query), terms + parts)
