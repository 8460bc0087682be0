"""A search from end to end: parse, plan, score the candidates, and make hits."""

import threading
from collections.abc import Collection
from functools import cached_property
from typing import TYPE_CHECKING

from indexer.index.reader import IndexReader
from indexer.query.parsing import Query, QueryError, parse
from indexer.query.terms import Plan, plan
from indexer.search.hits import Results
from indexer.search.rankings import ranking_named
from indexer.search.rankings.base import Ranking
from indexer.search.scored import best_of_each
from indexer.search.top_hits import top_hits
from indexer.store.database import Database
from indexer.store.snapshot import Snapshot

if TYPE_CHECKING:
    from indexer.query.filters import Filters

MOST_HITS = 10_000


class Searcher:
    """Threads may share one. It opens the index again whenever the archive has changed."""

    def __init__(self, database: Database) -> None:
        self.database = database
        self._index: IndexReader | None = None
        self._rankings: dict[str, Ranking] = {}
        self._opening = threading.RLock()

    def search(
        self, query: str | Query, limit: int, ranking: str, within: int | None, weak: int
    ) -> Results:
        """As `Archive.search`."""
        if not 1 <= limit <= MOST_HITS:
            raise QueryError("The number of hits must be from 1 to {most:,}.", most=MOST_HITS)
        with self.database.reading() as db:
            parsed = parse(query) if isinstance(query, str) else query
            among = self.allowed(db, parsed) if within is None else {within}
            scored = self.ranking(db, ranking).score(db, self.plan(db, parsed), limit, among)
            hits = top_hits(db, scored, limit, weak)
        return Results(parsed.text, " ".join(parsed.shown), parsed.ignored, parsed.suggestion, hits)

    def recording_scores(
        self, db: Snapshot, query: Query, limit: int, ranking: str
    ) -> dict[int, float]:
        """By id, the scores of the recordings that hold the best `limit` passages."""
        among = self.allowed(db, query)
        scored = self.ranking(db, ranking).score(db, self.plan(db, query), limit, among)
        return best_of_each(scored.recordings, scored.scores.score)

    def allowed(self, db: Snapshot, query: Query) -> Collection[int] | None:
        """The recordings that pass the query's filters, or None if it has none."""
        return self._filters.allowed(db, query.filters) if query.filters else None

    def plan(self, db: Snapshot, query: Query) -> Plan:
        return plan(query, self.index(db).fragments)

    def index(self, db: Snapshot) -> IndexReader:
        """The index as the snapshot has it."""
        with self._opening:
            if self._index is None or self._index.stamp != db.stamp("passages"):
                self._index, self._rankings = IndexReader(db, self.database), {}
            return self._index

    def ranking(self, db: Snapshot, name: str) -> Ranking:
        with self._opening:
            index = self.index(db)
            if name not in self._rankings:
                self._rankings[name] = ranking_named(name)(index)
            return self._rankings[name]

    @cached_property
    def _filters(self) -> "Filters":
        from indexer.query.filters import Filters

        return Filters(self.database.folder)
