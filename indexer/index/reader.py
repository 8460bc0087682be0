"""The index as it stands at one moment, opened for searching."""

import threading
from functools import cached_property

import numpy as np

from indexer.index import merging, passage_arrays
from indexer.index.postings import Shard
from indexer.store import extents, fragments
from indexer.store.database import Database
from indexer.store.snapshot import Snapshot
from sdr.common.arrays import Ints
from sdr.lm.fragments import SYLLABLE_KEYS


def load_terms(db: Snapshot) -> Ints:
    """The columns of a vector: every syllable, then the fragments that the archive has heard."""
    return np.r_[SYLLABLE_KEYS, fragments.every(db)]


class IndexReader:
    """Valid while the archive's `passages` stamp is `self.stamp`. Threads may share it."""

    def __init__(self, db: Snapshot, database: Database) -> None:
        self.stamp = db.stamp("passages")
        self._database, self._healing = database, threading.Lock()
        self._shards = merging.open_shards(db)
        self.total = extents.count(db)
        # Every passage of a small archive is held, and scored for every query.
        self.whole = passage_arrays.load_all(db) if self.total <= merging.SMALL_ARCHIVE else None

    @cached_property
    def terms(self) -> Ints:
        """As `load_terms`."""
        with self._database.reading() as db:
            return load_terms(db)

    def shards_for(self, terms: Ints) -> list[Shard]:
        """Every shard in order, with its postings of these terms verified or else built again."""
        for shard in self._shards:
            if not shard.is_sound(terms):
                with self._healing, self._database.reading() as db:
                    self._shards = merging.healed(db, self._shards, terms)
                break
        return [stored.shard for stored in self._shards]
