"""Passages that have been scored exactly, a chunk at a time."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import reduce

import numpy as np

from indexer.index import passage_arrays
from indexer.index.passage_arrays import PassageArrays
from indexer.query.terms import Plan
from indexer.search.scoring import PassageScores, score_passages
from indexer.store.snapshot import Snapshot
from sdr.common.arrays import Floats, Ints

CHUNK = 256  # passages held at once, so that memory does not grow with the number of hits


@dataclass(frozen=True)
class Scored:
    """The scores of some passages for one query. Each array has a row a passage."""

    plan: Plan
    vector: Floats
    passages: Ints
    recordings: Ints
    scores: PassageScores
    held: list[PassageArrays]  # of all the rows in turn, or empty if they are too many to hold

    def best(self, most: int) -> Ints:
        """The rows that score above zero, best first."""
        order = np.lexsort((self.passages, -self.scores.score))[:most]
        return order[self.scores.score[order] > 0]

    def read(self, db: Snapshot, rows: Ints) -> Iterator[tuple[PassageArrays, int]]:
        """For each row, arrays that hold its passage, and its place there."""
        for chunk in _in_chunks(self.passages[rows]):
            parts = self.held or [passage_arrays.load(db, chunk, self.plan.run_on)]
            places = {n: (p, place) for p in parts for place, n in enumerate(p.passages.tolist())}
            yield from map(places.__getitem__, chunk.tolist())

    def joined(self, other: "Scored") -> "Scored":
        columns = [(each.passages, each.recordings, *each.scores) for each in (self, other)]
        passages, owners, *scores = map(np.concatenate, zip(*columns, strict=True))
        held = self.held + other.held if len(passages) <= CHUNK else []
        return Scored(self.plan, self.vector, passages, owners, PassageScores(*scores), held)

    def keep_only(self, allowed: Ints) -> "Scored":
        """Zeroes the scores of the passages whose flag is false. No flags allow them all."""
        if len(allowed):
            self.scores.score[~allowed.take(self.passages, mode="clip")] = 0
        return self


def _in_chunks(passages: Ints) -> list[Ints]:
    return np.split(passages, range(CHUNK, len(passages), CHUNK))


def score_arrays(plan: Plan, vector: Floats, parts: Iterable[PassageArrays]) -> Scored:
    scored = (
        Scored(plan, vector, p.passages, p.recordings, score_passages(plan, vector, p), [p])
        for p in parts
    )
    return reduce(Scored.joined, scored)


def score_stored(db: Snapshot, plan: Plan, vector: Floats, passages: Ints) -> Scored:
    """Reads and scores the passages with these ids."""
    chunks = _in_chunks(passages.astype(np.int64))
    return score_arrays(plan, vector, (passage_arrays.load(db, c, plan.run_on) for c in chunks))


def best_of_each(owners: Ints, scores: Floats) -> dict[int, float]:
    """Each recording's best score, worst first, so that length neither helps nor hurts it."""
    order = np.argsort(scores, kind="stable")
    order = order[scores[order] > 0]
    return dict(zip(owners[order].tolist(), scores[order].tolist(), strict=True))
