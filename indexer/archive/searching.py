"""Searching an archive."""

from collections.abc import Collection
from typing import TYPE_CHECKING, Any

from indexer.archive.base import ArchiveBase
from indexer.search.options import MOST_HITS, SearchOptions
from sdr.common.time import Seconds

if TYPE_CHECKING:
    from indexer.query.query import Query
    from indexer.search.results import Results


class Searching(ArchiveBase):
    """Further `options` are the fields of `SearchOptions`."""

    def search(
        self,
        query: "str | Query",
        limit: int = 10,
        ranking: str = "default",
        within: int | Collection[int] | None = None,
        weak: int = MOST_HITS,
        **options: Any,
    ) -> "Results":
        """A page of hits, and their total. `weak` limits those that are not likely."""
        return self.searcher.search(query, SearchOptions(limit, ranking, within, weak, **options))

    def all_hits(self, query: "str | Query", **options: Any) -> "Results":
        """Every counted hit. Their words are looked up as they are iterated."""
        return self.searcher.all_hits(query, SearchOptions(**options))

    def search_like(
        self,
        name: str | int,
        start: Seconds,
        end: Seconds,
        limit: int = 10,
        track: int = 0,
        **options: Any,
    ) -> "Results":
        """A page of the other places where a stretch of a recording is heard."""
        from indexer.voice.examples import example_search

        with self.database.reading() as db:
            query, scanning = example_search(db, name, start, end, track)
            return self.searcher.search(query, SearchOptions(limit, **options), scanning)

    def all_like(
        self, name: str | int, start: Seconds, end: Seconds, track: int = 0, **options: Any
    ) -> "Results":
        """As `all_hits`, for `search_like`."""
        from indexer.voice.examples import example_search

        with self.database.reading() as db:
            query, scanning = example_search(db, name, start, end, track)
            return self.searcher.all_hits(query, SearchOptions(**options), scanning)
