"""A parsed query: a graph of readings, the terms marked in it, and the condition on them."""

from collections.abc import Callable
from dataclasses import dataclass, field
from enum import Enum
from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from indexer.store.latin_words import latin_key
from sdr.common.errors import SdrError
from sdr.mandarin.pinyin import Reading

Edge = tuple[int, int]  # the two nodes between which one syllable is spoken


class QueryError(SdrError):
    """A query that cannot be searched. The message keeps its template, for translation."""

    def __init__(self, template: str, **values: object) -> None:
        super().__init__(template.format(**values))
        self.template, self.values = template, values


class Role(Enum):
    PHRASE = "phrase"  # all the loose words of one alternative, one after another
    WORD = "word"  # one of those, as spaces part them
    QUOTED = "quoted"
    EXCLUDED = "excluded"
    TOPIC = "topic"  # a word cut out of characters that were typed with no spaces


class Span(NamedTuple):
    """A term that is searched by sound: the part of the graph between two nodes."""

    low: int
    high: int
    role: Role
    # The ways to write it, one simplified character a syllable, likeliest first. It has none if
    # any of it was typed by sound. If it has some, its tones are a dictionary's, not the user's.
    spellings: tuple[str, ...] = ()
    weight: float = 1.0  # its share of its phrase
    initials: bool = False  # whether any syllable was typed as its initial alone

    @property
    def characters(self) -> str:
        return self.spellings[0] if self.spellings else ""

    @property
    def excluded(self) -> bool:
        return self.role is Role.EXCLUDED


class LatinTerm(NamedTuple):
    """A term that is looked up in transcripts, as one token or several in a row."""

    text: str
    excluded: bool = False

    @property
    def key(self) -> str:
        return latin_key(self.text)


Leaf = Span | LatinTerm


@dataclass(frozen=True)
class AllOf:
    parts: tuple["Condition", ...]


@dataclass(frozen=True)
class AnyOf:
    parts: tuple["Condition", ...]


@dataclass(frozen=True)
class Not:
    part: "Condition"


Condition = Leaf | AllOf | AnyOf | Not


def degree(condition: Condition, sure: Callable[[Leaf], Any]) -> Any:
    """How surely a condition holds, from 0 to 1, given the same of each term (a number or array).

    `AllOf` is as sure as its weakest part, and `AnyOf` as its strongest.
    """
    if isinstance(condition, Span | LatinTerm):
        return sure(condition)
    if isinstance(condition, Not):
        return 1 - degree(condition.part, sure)
    degrees = (degree(part, sure) for part in condition.parts)
    if isinstance(condition, AllOf):
        return reduce(np.minimum, degrees, 1.0)
    return reduce(np.maximum, degrees, 0.0)


class Filter(NamedTuple):
    """A demand on a recording's catalogue entry, or on a hit's speaker."""

    field: str
    value: str
    negated: bool = False
    exact: bool = False  # the whole field, as against some words in it
    alternative: bool = False  # joined by OR to the filter before it


@dataclass
class Query:
    text: str
    edges: dict[Edge, list[Reading]] = field(default_factory=dict)  # sorted
    spans: list[Span] = field(default_factory=list)  # what was typed; each phrase before its words
    condition: Condition = field(default=AllOf(()))  # what a passage must hold to answer it
    topic_words: list[Span] = field(default_factory=list)  # they rank; `condition` needs few
    latin: list[LatinTerm] = field(default_factory=list)
    filters: list[Filter] = field(default_factory=list)
    shown: list[str] = field(default_factory=list)  # joined by spaces, every reading searched
    ignored: list[str] = field(default_factory=list)
    suggestion: str | None = None
    looping: bool = False  # from a grammar, so that a match may be much longer than the shortest

    @property
    def wanted(self) -> list[Span]:
        return [span for span in self.spans if not span.excluded]

    @property
    def outermost(self) -> list[Span]:
        """The wanted phrases, without the words inside them."""
        return [span for span in self.wanted if span.role is not Role.WORD]

    @property
    def only_filters(self) -> bool:
        """Whether it asks for recordings, and not for anything said in them."""
        return not self.spans and not self.latin

    def likeliest(self, low: int, high: int) -> list[Edge]:
        """The edges of the likeliest way between two nodes, and of those the shortest."""
        best: dict[int, tuple[float, list[Edge]]] = {low: (1.0, [])}
        for (start, end), readings in self.edges.items():
            if start in best and end <= high:
                weight = best[start][0] * 0.999 * max(reading.weight for reading in readings)
                if end not in best or weight > best[end][0]:
                    best[end] = weight, [*best[start][1], (start, end)]
        return best[high][1]
