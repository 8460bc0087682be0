"""Answers queries from one state of the archive."""

from bisect import insort
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from indexer import evidence, inverted, recordings
from indexer.candidates import candidates
from indexer.database import Connection, stamp
from indexer.evidence import Evidence
from indexer.hits import Hit, Match, make_hit, matches
from indexer.query import Query
from indexer.ranking import LIKELY, Scores, query_vector, score_passages
from indexer.terms import Plan, plan
from indexer.vectors import Vectors, load_terms, network_counts
from sdr.errors import SdrError
from sdr.lexicon import unpack
from sdr.syllables import NAMES, TONES
from sdr.units import Floats, Ints

RANKINGS = ("default", "paper")
SPARE_CANDIDATES = 22  # scored beyond twice the number of hits that are asked for
EVERYTHING = np.zeros(0, bool)


@dataclass(frozen=True)
class Scored:
    plan: Plan
    vector: Floats
    evidence: Evidence
    scores: Scores


def best_of_each(owners: Ints, scores: Floats) -> dict[int, float]:
    """A recording scores as its best passage, so that length neither helps nor hurts it."""
    order = np.argsort(scores, kind="stable")
    order = order[scores[order] > 0]
    return dict(zip(owners[order].tolist(), scores[order].tolist(), strict=True))


class Searcher:
    """Valid while the archive's stamp is `self.stamp`. Threads may share it."""

    def __init__(self, db: Connection, folder: Path) -> None:
        self.stamp = stamp(db, "passages")
        self.segments, self.total = inverted.open_segments(db, folder)
        self.whole = evidence.load_all(db) if self.total <= inverted.SMALL_ARCHIVE else None
        self.terms = load_terms(db)
        rows = unpack(self.terms[len(NAMES) :]).tolist()
        self.fragments = {tuple(s // TONES for s in row if s >= 0) for row in rows}
        self._vectors: Vectors | None = None
        self._ranges: dict[int, tuple[int, int]] | None = None

    def prepare(self, query: Query) -> tuple[Plan, Floats]:
        planned = plan(query, self.fragments)
        return planned, query_vector(planned, self.segments, self.total)

    def vectors(self, db: Connection) -> Vectors:
        if self._vectors is None:
            counts = ((n, network_counts(recordings.network(db, n))) for n in recordings.names(db))
            self._vectors = Vectors(counts, self.terms)
        return self._vectors

    def _passages_of(self, db: Connection, numbers: Collection[int] | None) -> Ints:
        """A flag for each passage."""
        if numbers is None:
            return EVERYTHING
        if self._ranges is None:
            rows = db.execute("SELECT recording, min(id), max(id) FROM passages GROUP BY recording")
            self._ranges = {number: (first, last + 1) for number, first, last in rows}
        flags = np.zeros(max((end for _, end in self._ranges.values()), default=0) + 1, bool)
        for number in numbers:
            flags[slice(*self._ranges.get(number, (0, 0)))] = True
        return flags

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
        allowed, wanted = self._passages_of(db, among), 2 * limit + SPARE_CANDIDATES
        if len(query.wanted) < len(query.spans):
            wanted *= 8  # excluded words are only seen in exact scoring
        found = self.whole
        if found is None:
            chosen = candidates(planned, self.segments, allowed, wanted)
            if cosines and self._ranges:  # each of these recordings needs a passage to show
                chosen = np.union1d(chosen, [self._ranges[number][0] for number in among or ()])
            found = evidence.load(db, chosen.astype(np.int64), planned.run_on)
        scores = score_passages(planned, vector, found)
        if len(allowed):
            scores.score[~allowed[found.passages]] = 0
        if ranking == "paper":  # a recording's cosine goes to the passage that matches best
            best = best_of_each(found.recordings, scores.score)
            pairs = zip(found.recordings.tolist(), scores.score.tolist(), strict=True)
            scores.score[:] = [cosines[n] if s == best.get(n) else 0 for n, s in pairs]
        return Scored(planned, vector, found, scores)


def top_hits(db: Connection, scored: Scored, limit: int, weak: int) -> list[Hit]:
    """Matches that overlap, even across two passages, are one hit."""
    found, scores = scored.evidence, scored.scores
    order = np.argsort(-scores.score, kind="stable")[: 2 * limit].tolist()
    last_likely = np.flatnonzero(scores.coverage[order] >= LIKELY).max(initial=0)
    waiting: list[tuple[float, int, Match]] = []
    hits: list[Hit] = []
    taken: dict[int, list[Hit]] = defaultdict(list)
    known: dict[int, recordings.Recording] = {}
    for place, passage in enumerate(order):
        if scores.score[passage] > 0 and (weak > 0 or scores.coverage[passage] >= LIKELY):
            for match in matches(scored.plan, scored.vector, found, passage):
                entry = scores.score[passage] * match.share, passage, match
                insort(waiting, entry, key=lambda entry: entry[0])
        rival = scores.score[order[place + 1]] if place + 1 < len(order) else 0
        while waiting and waiting[-1][0] > rival and len(hits) < limit:
            score, owner, match = waiting.pop()
            sure = min(match.confidence, float(scores.coverage[owner]))
            if sure < LIKELY and weak <= 0:
                continue
            number = int(found.recordings[owner])
            known[number] = known.get(number) or recordings.get(db, number)
            hit = make_hit(known[number], found, owner, match, float(score), sure)
            if not any(hit.start < other.end and other.start < hit.end for other in taken[number]):
                taken[number].append(hit)
                hits.append(hit)
                weak -= not hit.likely
        if len(hits) == limit or (weak <= 0 and place >= last_likely and not waiting):
            break
    return sorted(hits, key=lambda hit: (-hit.score, hit.recording, hit.start))
