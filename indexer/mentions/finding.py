"""Searches for a term under each of its names. What two of them both find is one mention."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import cast

import numpy as np

from indexer.mentions.names import query_for
from indexer.query.query import Query, QueryError
from indexer.search.hits import Hit
from indexer.search.matches import MATCH, WRONG, distinct, joined
from indexer.search.options import SearchOptions
from indexer.search.results import MADE_AT_ONCE, LazyHits
from indexer.search.searcher import Searcher
from indexer.store.judgements import Place
from indexer.store.snapshot import Snapshot
from indexer.store.term_lists import Term
from sdr.common.time import nearest_frame, seconds

# A mention in compact form: its match, and the number of the query that found it.
FOUND = np.dtype([("match", MATCH), ("query", "u2")])


@dataclass(frozen=True, kw_only=True)
class Mention(Hit):
    term: str
    query: str  # the name that found it, as it was searched; marks are made on that


def places_of(found: np.ndarray) -> Iterator[Place]:
    """Where rows of FOUND begin."""
    rows = found["match"][["recording", "track", "start"]].tolist()
    return (Place(recording, track, seconds(start)) for recording, track, start in rows)


class TermSearch:
    """One term's names, parsed. Those that cannot be searched are in `problems`, with why."""

    def __init__(self, searcher: Searcher, db: Snapshot, term: Term) -> None:
        self.searcher, self.term = searcher, term
        self.queries: list[Query] = []
        self.problems: dict[str, str] = {}
        for name in (term.term, *term.aliases):
            try:
                query = query_for(db, name)
                searcher.allowed(db, query)  # a wrong filter is refused here
                self.queries.append(query)
            except QueryError as error:
                self.problems[name] = str(error)

    def find(self, within: Collection[int] | None) -> np.ndarray:
        """Its mentions in these recordings, or in all, as rows of FOUND.

        Of hits that overlap, one that is marked right stands for them all, then one that is marked
        wrong, and then the surest. So a mark on a mention holds for all the term's names.
        """
        queries = self.queries if within is None or within else []
        parts = [self._matches(query, within) for query in queries]
        found = np.zeros(sum(map(len, parts)), FOUND)
        found["match"] = matches = joined(parts)
        found["query"] = np.repeat(np.arange(len(parts)), [len(part) for part in parts])
        return found[distinct(matches) & (matches["mark"] != WRONG)] if len(found) else found

    def _matches(self, query: Query, within: Collection[int] | None) -> np.ndarray:
        """A query's counted matches, and those marked wrong, which get the highest confidence."""
        results = self.searcher.all_hits(query, SearchOptions(within=within, context=0))
        wrong = np.zeros(len(results.rejected), MATCH)
        wrong["mark"], wrong["confidence"] = WRONG, np.inf
        for row, hit in zip(wrong, results.rejected, strict=True):
            row["recording"], row["track"] = hit.recording_id, hit.track
            row["start"], row["end"] = nearest_frame(hit.start), nearest_frame(hit.end)
        return joined([cast(LazyHits, results.hits).matches, wrong])

    def mentions(self, found: np.ndarray, context: int) -> Iterator[Mention]:
        """Rows of FOUND with their words, which are looked up a few at a time."""
        for first in range(0, len(found), MADE_AT_ONCE):
            some = found[first : first + MADE_AT_ONCE]
            hits = self.searcher.hits_of(some["match"], context)
            for hit, number in zip(hits, some["query"].tolist(), strict=True):
                yield Mention(**vars(hit), term=self.term.term, query=self.queries[number].text)
