"""A search from end to end: parse, plan, tally the matches, rank them, and make a page of hits."""

import threading
from collections.abc import Callable, Collection
from dataclasses import replace
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from indexer.index.reader import IndexReader
from indexer.query.filter_syntax import without_filters
from indexer.query.filters import Filters
from indexer.query.parsing import parse
from indexer.query.query import Query, QueryError
from indexer.query.terms import Plan, plan
from indexer.search import sieves
from indexer.search.answer import Answer
from indexer.search.entries import Entries
from indexer.search.hits import Hit, make_hits
from indexer.search.marks import marks_of
from indexer.search.matches import distinct
from indexer.search.options import CONTEXT, SearchOptions
from indexer.search.rankings import ranking_named
from indexer.search.rankings.base import Ranking
from indexer.search.results import LazyHits, Results, Searched
from indexer.search.scan import Scan
from indexer.search.scope import Scope
from indexer.search.scoring import best_of_each
from indexer.search.tally import take_tally
from indexer.store import extents, latin_words
from indexer.store.database import Database
from indexer.store.snapshot import Snapshot

FEW_RECORDINGS = 64  # whose passages are looked up one by one, without a list of all
OFFERED_RECORDINGS = 5  # whose catalogue entries hold the query's words

ScanMaker = Callable[[Snapshot, IndexReader, Plan, Scope], Scan]


class RecordingScore(NamedTuple):
    score: float
    confidence: float  # of its surest hit


class Searcher:
    """Threads may share one. It opens the index again whenever the archive has changed."""

    def __init__(self, database: Database) -> None:
        self.database = database
        self._index: IndexReader | None = None
        self._rankings: dict[str, Ranking] = {}
        self._everything: Scope | None = None
        self._entries: Entries | None = None
        self._opening = threading.RLock()

    def search(
        self, query: str | Query, options: SearchOptions, scanning: ScanMaker = Scan
    ) -> Results:
        """A page of hits."""
        with self.database.reading() as db:
            query = self.parse(db, query) if isinstance(query, str) else query
            if query.only_filters:
                return self._listing(db, query, options, options.end)
            answer = self._answer(db, query, options, scanning)
            hits = make_hits(db, answer.entries, answer.page(), options.context)
            results = self._results(db, answer, hits, scanning)
            if options.within is not None or not options.count or scanning is not Scan:
                return results
            offered = self._filters.mentioning(db, without_filters(query.text))
            offered &= self._filters.allowed(db, query.filters)
            newest = answer.entries.in_order(offered, "newest")[:OFFERED_RECORDINGS]
            return replace(results, recordings=newest, recordings_total=len(offered))

    def all_hits(
        self, query: str | Query, options: SearchOptions, scanning: ScanMaker = Scan
    ) -> Results:
        """Every counted hit, in a lazy list."""
        options = replace(options, exact=True, count=True, weak=0, offset=0)
        with self.database.reading() as db:
            query = self.parse(db, query) if isinstance(query, str) else query
            if query.only_filters:
                return self._listing(db, query, options, None)
            answer = self._answer(db, query, options, scanning)
            hits = LazyHits(answer.counted(), partial(self.hits_of, context=options.context))
            return replace(self._results(db, answer, hits, scanning), cut=False)

    def hits_of(self, matches: np.ndarray, context: int = CONTEXT) -> list[Hit]:
        """The hits of rows of MATCH. It raises if one's recording has since been removed."""
        with self.database.reading() as db:
            return make_hits(db, self.entries(db), matches, context)

    def recording_scores(
        self, db: Snapshot, query: Query, depth: int, ranking: str = "default"
    ) -> dict[int, RecordingScore]:
        """By id, best first: the best `depth` recordings at least. Marks have no say."""
        matches = self.ranking(db, ranking).of_recordings(self._scan(db, query, None, Scan), depth)
        matches = matches[distinct(matches)]
        surest = best_of_each(matches["recording"], matches["confidence"])
        scores = best_of_each(matches["recording"], matches["score"])
        return {n: RecordingScore(score, surest.get(n, 0.0)) for n, score in scores.items()}

    def parse(self, db: Snapshot, text: str) -> Query:
        """With the Latin words that the archive's transcripts hold."""
        return parse(text, partial(latin_words.is_written, db))

    def allowed(self, db: Snapshot, query: Query) -> Collection[int] | None:
        """The recordings that pass the query's filters, or None if it has none."""
        if not query.filters:
            return None
        allowed = self._filters.allowed(db, query.filters)
        speaking = sieves.speaking(db, query.filters)
        return allowed if speaking is None else allowed & speaking

    def plan(self, db: Snapshot, query: Query) -> Plan:
        if query.only_filters:
            raise QueryError(
                "The query has nothing to look for; type pinyin or Chinese characters."
            )
        return plan(query)

    def index(self, db: Snapshot) -> IndexReader:
        """The index as the snapshot has it."""
        with self._opening:
            if self._index is None or self._index.stamp != db.stamp("passages"):
                self._index, self._rankings = IndexReader(db, self.database), {}
                self._everything = None
            return self._index

    def ranking(self, db: Snapshot, name: str) -> Ranking:
        with self._opening:
            index = self.index(db)
            if name not in self._rankings:
                self._rankings[name] = ranking_named(name)(index)
            return self._rankings[name]

    def entries(self, db: Snapshot) -> Entries:
        """The catalogue as the snapshot has it."""
        entries, stamp = self._entries, db.stamp("catalogue")
        if not entries or entries.stamp != stamp:
            entries = self._entries = Entries(self.database, stamp)
        return entries

    def _answer(
        self, db: Snapshot, query: Query, options: SearchOptions, scanning: ScanMaker
    ) -> Answer:
        ranking, marked = self.ranking(db, options.ranking), []
        scan = self._scan(db, query, options.within, scanning)
        if options.marks and (marks := marks_of(db, query.text)):
            scan.sieves.append(sieves.of_marks(marks))
            marked = [p for place in (*marks.right, *marks.wrong) for p in scan.at(*place)]
        return Answer(scan, take_tally(scan, options, marked), ranking, options, self.entries(db))

    def _scan(
        self, db: Snapshot, query: Query, within: int | Collection[int] | None, scanning: ScanMaker
    ) -> Scan:
        planned, among = self.plan(db, query), self._among(db, query, within)
        with self._opening:
            index = self.index(db)
            if among is not None and len(among) <= FEW_RECORDINGS:
                scope = Scope.of(each for n in among for each in extents.of_recording(db, n))
            else:
                self._everything = self._everything or Scope.of(extents.every(db))
                scope = self._everything if among is None else self._everything.among(among)
        scan = scanning(db, index, planned, scope)
        scan.sieves += sieves.of_filters(db, self.entries(db), query.filters)
        return scan

    def _among(
        self, db: Snapshot, query: Query, within: int | Collection[int] | None
    ) -> Collection[int] | None:
        allowed = self.allowed(db, query)
        if within is None:
            return allowed
        given = {within} if isinstance(within, int) else set(within)
        return given if allowed is None else given.intersection(allowed)

    def _results(
        self, db: Snapshot, answer: Answer, hits: list[Hit] | LazyHits, scanning: ScanMaker
    ) -> Results:
        query, tally, options = answer.scan.plan.query, answer.tally, answer.options
        nothing = options.count and not tally.total
        return replace(
            _understood(query, hits),
            total=tally.total if options.count else None,
            total_is_estimate=bool(len(tally.unread.passages)),
            cut=answer.is_cut,
            sounds_same_total=tally.sounds_same_total,
            rejected=make_hits(db, answer.entries, tally.rejected, options.context),
            searched=self._searched(db, query, options, scanning) if nothing else None,
            counts_by=answer.counter(),
        )

    def _searched(
        self, db: Snapshot, query: Query, options: SearchOptions, scanning: ScanMaker
    ) -> Searched:
        hours = self.entries(db).hours(self._among(db, query, options.within))
        if not query.filters:
            return Searched(*hours, 0)
        quick = replace(options, limit=1, offset=0, weak=0, exact=False)
        return Searched(
            *hours, self._answer(db, replace(query, filters=[]), quick, scanning).tally.total
        )

    def _listing(
        self, db: Snapshot, query: Query, options: SearchOptions, end: int | None
    ) -> Results:
        """The recordings that pass the query's filters, from the offset to `end`."""
        allowed = self._among(db, query, options.within) or ()
        listed = self.entries(db).in_order(allowed, options.order)[options.offset : end]
        return replace(
            _understood(query, []),
            cut=options.offset + len(listed) < len(allowed),
            lists_recordings=True,
            recordings=listed,
            recordings_total=len(allowed),
        )

    @cached_property
    def _filters(self) -> Filters:
        return Filters(self.database.folder)


def _understood(query: Query, hits: list[Hit] | LazyHits) -> Results:
    return Results(query.text, " ".join(query.shown), query.ignored, query.suggestion, hits)
