"""The catalogue's entries, remembered between searches."""

from collections.abc import Collection
from functools import cached_property

import numpy as np

from indexer.search.airtime import places_in_time
from indexer.store import recordings
from indexer.store.database import Database
from indexer.store.recordings import Recording


class Entries:
    """Gives a recording by its id. Valid while the archive's `catalogue` stamp is `self.stamp`."""

    def __init__(self, database: Database, stamp: str) -> None:
        self._database, self.stamp = database, stamp
        self._known: dict[int, Recording] = {}

    def __call__(self, number: int) -> Recording:
        if number not in self._known:
            with self._database.reading() as db:
                self._known[number] = recordings.get(db, number)
        return self._known[number]

    def in_order(self, numbers: Collection[int], order: str) -> list[Recording]:
        """Oldest first if that is the order, and otherwise newest first."""
        ids = np.fromiter(numbers, np.int64)
        ordered = ids[np.argsort(places_in_time(self, ids, order != "oldest"))]
        return list(map(self, ordered.tolist()))

    def hours(self, numbers: Collection[int] | None) -> tuple[float, float]:
        """How long these recordings are, or all, and how long those that were hard to follow."""
        if numbers is None:
            return self._hours_in_all
        with self._database.reading() as db:
            found = (self._known.get(n) or recordings.find(db, n) for n in numbers)
            return _hours([recording for recording in found if recording])

    @cached_property
    def _hours_in_all(self) -> tuple[float, float]:
        with self._database.reading() as db:
            return _hours(list(recordings.every(db)))


def _hours(some: list[Recording]) -> tuple[float, float]:
    unclear = (recording.duration for recording in some if recording.unclear)
    return sum(recording.duration for recording in some) / 3600, sum(unclear) / 3600
