"""The index as it stands at one moment, opened for searching."""

import threading
from collections.abc import Collection, Sequence

import numpy as np

from indexer.index import merging, passage_arrays
from indexer.index.postings import Shard
from indexer.store import fragments, passages
from indexer.store.database import Database
from indexer.store.snapshot import Snapshot
from sdr.common.arrays import Ints
from sdr.lm.fragments import SYLLABLE_KEYS

EVERYTHING = np.zeros(0, bool)


def load_terms(db: Snapshot) -> Ints:
    """The columns of a vector: every syllable, then the fragments that the archive has heard."""
    return np.r_[SYLLABLE_KEYS, fragments.every(db)]


def _flags(runs: Sequence[Sequence[int]], value: bool) -> Ints:
    """`value` from the first to the last of each run. The final flag stands for all later ones."""
    flags = np.full(max((last for _, last in runs), default=0) + 2, not value)
    for first, last in runs:
        flags[first : last + 1] = value
    return flags


class IndexReader:
    """Valid while the archive's `passages` stamp is `self.stamp`. Threads may share it."""

    def __init__(self, db: Snapshot, database: Database) -> None:
        self.stamp = db.stamp("passages")
        self._database, self._healing = database, threading.Lock()
        self._shards = merging.open_shards(db)
        self.total = sum(shard.listing.remaining for shard in self._shards)
        gone = [run for shard in self._shards for run in shard.listing.runs_gone]
        self.present = _flags(gone, False) if gone else EVERYTHING
        # Every passage of a small archive is held, and scored for every query.
        self.whole = passage_arrays.load_all(db) if self.total <= merging.SMALL_ARCHIVE else None
        self.terms = load_terms(db)
        self._ranges: dict[int, list[tuple[int, int]]] | None = None

    def shards_for(self, terms: Ints) -> list[Shard]:
        """Every shard in order, with its postings of these terms verified or else built again."""
        for shard in self._shards:
            if not shard.is_sound(terms):
                with self._healing, self._database.reading() as db:
                    self._shards = merging.healed(db, self._shards, terms)
                break
        return [stored.shard for stored in self._shards]

    def ranges(self, db: Snapshot) -> dict[int, list[tuple[int, int]]]:
        """By recording: the first and last passage of each track."""
        if self._ranges is None:
            self._ranges = passages.id_ranges(db)
        return self._ranges

    def passages_of(self, db: Snapshot, recordings: Collection[int] | None) -> Ints:
        """A flag for each passage, or none if all are allowed. None stands for every recording."""
        if recordings is None:
            return self.present
        ranges = self.ranges(db)
        return _flags([run for number in recordings for run in ranges.get(number, ())], True)
