"""The mentions of a list of terms: their counts at once, and the hits as they are asked for."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from indexer.mentions.finding import Mention, TermSearch, places_of
from indexer.search.airtime import Catalogue, count_by, group_of, places_in_time
from indexer.search.options import CONTEXT, SearchOptions
from indexer.search.spreadsheet import hits_as_csv, table_csv
from indexer.store.database import Database
from indexer.store.term_lists import Reader
from sdr.common.output import json_in_parts


class TermCount(NamedTuple):
    term: str
    aliases: tuple[str, ...]
    total: int | None  # None if none of its names can be searched
    counts: dict[str, int]  # in order; "" holds those whose day, month or programme is unknown
    query: str  # a search for all its names


class TermMentions:
    """One term's mentions, as rows of FOUND, and their counts."""

    def __init__(
        self, search: TermSearch, found: np.ndarray, catalogue: Catalogue, by: str
    ) -> None:
        self.search, self.found, self.catalogue, self._by = search, found, catalogue, by
        matches, names = found["match"], [query.text for query in search.queries]
        self.count = TermCount(
            *search.term,
            len(found) if names else None,
            count_by(catalogue, matches["recording"], matches["start"], np.ones(len(found)), by),
            " OR ".join(name if re.fullmatch('"[^"]*"', name) else f"({name})" for name in names),
        )

    def hits(self, group: str | None, context: int) -> Iterator[Mention]:
        """From the newest recording on, and in each from its start."""
        found = self.found
        if group is not None:
            groups = (group_of(self.catalogue(n), t, self._by) for n, _, t in places_of(found))
            found = found[np.array([each == group for each in groups], bool)]
        matches = found["match"]
        ages = places_in_time(self.catalogue, matches["recording"], newest_first=True)
        order = np.lexsort((matches["track"], matches["start"], ages))
        return self.search.mentions(found[order], context)


@dataclass(frozen=True)
class Mentions:
    """A list's mentions: likely hits and those marked right, without those marked wrong."""

    database: Database
    reader: Reader
    by: str
    new: bool
    hours: float  # that were searched
    unclear_hours: float  # of those, in recordings that were heard poorly
    last_passage: int
    by_term: list[TermMentions]

    @property
    def terms(self) -> list[TermCount]:
        """In the list's order."""
        return [own.count for own in self.by_term]

    @property
    def total(self) -> int:
        return sum(len(own.found) for own in self.by_term)

    @property
    def warnings(self) -> list[str]:
        problems = (each for own in self.by_term for each in own.search.problems.items())
        return [f"{name} is not counted. {problem}" for name, problem in problems]

    def hits(
        self, term: str | None = None, group: str | None = None, context: int = CONTEXT
    ) -> Iterator[Mention]:
        """By term, and then from the newest recording on. `group` is a key of `counts`."""
        SearchOptions(context=context)  # a wrong width is refused before anything is written
        chosen = (own for own in self.by_term if term in (None, own.count.term))
        return (hit for own in chosen for hit in own.hits(group, context))

    def _summary(self, limit: int | None) -> dict[str, Any]:
        return {
            "list": self.reader.list or None,
            **{name: getattr(self, name) for name in ("by", "new", "hours", "unclear_hours")},
            "total": self.total,
            "cut": limit is not None and limit < self.total,
            "terms": [each._asdict() | {"aliases": list(each.aliases)} for each in self.terms],
            "warnings": self.warnings,
        }

    def as_json(self, limit: int | None = None, context: int = CONTEXT) -> dict[str, Any]:
        """The counts, and at most `limit` hits."""
        hits = islice(self.hits(context=context), limit)
        return self._summary(limit) | {"hits": [hit.as_json() for hit in hits]}

    def json(self, context: int = CONTEXT) -> Iterator[str]:
        """The text of `as_json` with every hit, a part at a time."""
        hits = (hit.as_json() for hit in self.hits(context=context))
        return json_in_parts(self._summary(None), "hits", hits)

    def csv(self, context: int = CONTEXT) -> Iterator[bytes]:
        """A row a mention, with `context` characters on each side."""
        return hits_as_csv(self.database, self.hits(context=context), first=["term"])

    def counts_csv(self) -> Iterator[bytes]:
        """A row for each term and group. A term with no mentions has one row, with no group."""
        rows = (
            (each.term, *count)
            for each in self.terms
            for count in each.counts.items() or [("", each.total)]
        )
        return table_csv(["term", self.by, "mentions"], rows)
