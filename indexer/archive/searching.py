"""Searching an archive."""

from indexer.archive.base import ArchiveBase
from indexer.query.parsing import Query
from indexer.search.hits import Results
from indexer.search.searcher import MOST_HITS
from sdr.common.time import Seconds


class Searching(ArchiveBase):
    def search(
        self,
        query: str | Query,
        limit: int = 10,
        ranking: str = "default",
        within: int | None = None,
        weak: int = MOST_HITS,
    ) -> Results:
        """`within` is the id of the one recording to search. `weak` limits the unlikely hits."""
        return self.searcher.search(query, limit, ranking, within, weak)

    def search_like(
        self, name: str | int, start: Seconds, end: Seconds, limit: int = 10, track: int = 0
    ) -> Results:
        """Where else a stretch of a recording is heard."""
        from indexer.voice.examples import search_like

        return search_like(self.searcher, name, start, end, limit, track)
