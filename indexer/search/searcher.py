"""Answers queries from one state of the archive."""

from bisect import insort
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial, reduce
from pathlib import Path

import numpy as np

from indexer.index import merging, passage_arrays
from indexer.index.passage_arrays import PassageArrays
from indexer.query.parsing import Query
from indexer.query.terms import Plan, plan
from indexer.search.candidates import candidates, enough_for
from indexer.search.hits import Hit, make_hit, matches
from indexer.search.scoring import LIKELY, PassageScores, query_vector, score_passages
from indexer.search.vectors import Vectors, load_terms, network_counts
from indexer.store import recordings
from indexer.store.database import Connection, stamp
from sdr.common.arrays import Floats, Ints
from sdr.common.errors import SdrError
from sdr.lm.lexicon import unpack
from sdr.mandarin.syllables import NAMES, TONES

RANKINGS = ("default", "paper")
CHUNK = 256  # passages held at once, so that memory does not grow with the number of hits
SETTLED = 0.4  # once every place holds a match this sure, spare candidates are not scored
EVERYTHING = np.zeros(0, bool)


@dataclass(frozen=True)
class Scored:
    """A row a passage."""

    plan: Plan
    vector: Floats
    passages: Ints
    recordings: Ints
    scores: PassageScores
    held: list[PassageArrays]  # of all the rows in turn, or empty if they are too many to hold

    def best(self, most: int) -> Ints:
        order = np.lexsort((self.passages, -self.scores.score))[:most]
        return order[self.scores.score[order] > 0]

    def read(self, db: Connection, rows: Ints) -> Iterator[tuple[PassageArrays, int]]:
        """For each row, arrays that holds its passage, and its place there."""
        for chunk in _in_chunks(self.passages[rows]):
            parts = self.held or [passage_arrays.load(db, chunk, self.plan.run_on)]
            places = {n: (p, place) for p in parts for place, n in enumerate(p.passages.tolist())}
            yield from map(places.__getitem__, chunk.tolist())


def _in_chunks(passages: Ints) -> list[Ints]:
    return np.split(passages, range(CHUNK, len(passages), CHUNK))


def best_of_each(owners: Ints, scores: Floats) -> dict[int, float]:
    """A recording scores as its best passage, so that length neither helps nor hurts it."""
    order = np.argsort(scores, kind="stable")
    order = order[scores[order] > 0]
    return dict(zip(owners[order].tolist(), scores[order].tolist(), strict=True))


def _flags(runs: Sequence[Sequence[int]], value: bool) -> Ints:
    """`value` from the first to the last of each run. The final flag stands for all later ones."""
    flags = np.full(max((last for _, last in runs), default=0) + 2, not value)
    for first, last in runs:
        flags[first : last + 1] = value
    return flags


class Searcher:
    """Valid while the archive's stamp is `self.stamp`. Threads may share it."""

    def __init__(self, db: Connection, folder: Path) -> None:
        self.stamp = stamp(db, "passages")
        self.shards, self.total, gone = merging.open_shards(db, folder)
        self.present = _flags(gone, False) if gone else EVERYTHING
        self.whole = passage_arrays.load_all(db) if self.total <= merging.SMALL_ARCHIVE else None
        self.terms = load_terms(db)
        rows = unpack(self.terms[len(NAMES) :]).tolist()
        self.fragments = {tuple(s // TONES for s in row if s >= 0) for row in rows}
        self._vectors: Vectors | None = None
        self._ranges: dict[int, tuple[int, int]] | None = None

    def prepare(self, query: Query) -> tuple[Plan, Floats]:
        planned = plan(query, self.fragments)
        return planned, query_vector(planned, self.shards, self.total)

    def vectors(self, db: Connection) -> Vectors:
        if self._vectors is None:
            counts = ((n, network_counts(recordings.network(db, n))) for n in recordings.names(db))
            self._vectors = Vectors(counts, self.terms)
        return self._vectors

    def _passages_of(self, db: Connection, numbers: Collection[int] | None) -> Ints:
        """A flag for each passage."""
        if numbers is None:
            return self.present
        if self._ranges is None:
            rows = db.execute("SELECT recording, min(id), max(id) FROM passages GROUP BY recording")
            self._ranges = {number: (first, last) for number, first, last in rows}
        return _flags([self._ranges[n] for n in numbers if n in self._ranges], True)

    def score(
        self, db: Connection, query: Query, limit: int, among: Collection[int] | None, ranking: str
    ) -> Scored:
        """Scores enough passages to fill `limit` places, from the recordings in `among`."""
        if ranking not in RANKINGS:
            raise SdrError(f"There is no ranking {ranking}; choose {' or '.join(RANKINGS)}.")
        planned, vector = self.prepare(query)
        cosines: dict[int, float] = {}
        if ranking == "paper":
            vectors = self.vectors(db)
            cosines = best_of_each(vectors.recordings, vectors.cosines(planned))
            among = [n for n in reversed(cosines) if among is None or n in among][:limit]
        allowed = self._passages_of(db, among)
        if self.whole:
            scored = _score_parts(planned, vector, [self.whole])
        elif cosines and self._ranges:  # each of these recordings needs a passage to show
            chosen = candidates(planned, self.shards, allowed, enough_for(planned, limit)[0])
            chosen = np.union1d(chosen, [self._ranges[number][0] for number in among or ()])
            scored = _score_parts(planned, vector, _loaded(db, planned, chosen))
        else:
            least, most = enough_for(planned, limit)
            chosen = candidates(planned, self.shards, allowed, most)
            first, spare = np.split(chosen, [least if least < most else len(chosen)])
            scored = _score_parts(planned, vector, _loaded(db, planned, first))
            if len(spare) and (scored.scores.coverage >= SETTLED).sum() < limit:
                scored = _joined(scored, _score_parts(planned, vector, _loaded(db, planned, spare)))
        score = scored.scores.score
        if len(allowed):
            score[~allowed.take(scored.passages, mode="clip")] = 0
        if ranking == "paper":  # a recording's cosine goes to the passage that matches best
            best = best_of_each(scored.recordings, score)
            pairs = zip(scored.recordings.tolist(), score.tolist(), strict=True)
            score[:] = [cosines[n] if s == best.get(n) else 0 for n, s in pairs]
        return scored


def _loaded(db: Connection, planned: Plan, passages: Ints) -> Iterator[PassageArrays]:
    chunks = _in_chunks(passages.astype(np.int64))
    return (passage_arrays.load(db, chunk, planned.run_on) for chunk in chunks)


def _score_parts(planned: Plan, vector: Floats, parts: Iterable[PassageArrays]) -> Scored:
    scored = (
        Scored(planned, vector, p.passages, p.recordings, score_passages(planned, vector, p), [p])
        for p in parts
    )
    return reduce(_joined, scored)


def _joined(first: Scored, second: Scored) -> Scored:
    columns = [(each.passages, each.recordings, *each.scores) for each in (first, second)]
    passages, owners, *scores = map(np.concatenate, zip(*columns, strict=True))
    held = first.held + second.held if len(passages) <= CHUNK else []
    return Scored(first.plan, first.vector, passages, owners, PassageScores(*scores), held)


def top_hits(db: Connection, scored: Scored, limit: int, weak: int) -> list[Hit]:
    """Matches that overlap, even across two passages, are one hit."""
    order = scored.best(2 * limit)
    scores, coverage = (column[order].tolist() for column in scored.scores)
    last_likely = max((place for place, sure in enumerate(coverage) if sure >= LIKELY), default=0)
    recording = cache(partial(recordings.get, db))
    waiting: list[Hit] = []
    hits: list[Hit] = []
    taken: dict[str, list[Hit]] = defaultdict(list)
    for place, (found, passage) in enumerate(scored.read(db, order)):
        if weak > 0 or coverage[place] >= LIKELY:
            owner = recording(int(found.recordings[passage]))
            for match in matches(scored.plan, scored.vector, found, passage):
                score, sure = scores[place] * match.share, min(match.confidence, coverage[place])
                hit = make_hit(owner, found, passage, match, score, sure)
                insort(waiting, hit, key=lambda hit: hit.score)
        rival = scores[place + 1] if place + 1 < len(order) else 0
        while waiting and waiting[-1].score > rival and len(hits) < limit:
            hit = waiting.pop()
            others = taken[hit.recording]
            overlaps = any(other.overlaps(hit.recording_id, hit.start, hit.end) for other in others)
            if (hit.likely or weak > 0) and not overlaps:
                others.append(hit)
                hits.append(hit)
                weak -= not hit.likely
        if len(hits) == limit or (weak <= 0 and place >= last_likely and not waiting):
            break
    return sorted(hits, key=lambda hit: (-hit.score, hit.recording, hit.start))
