"""The passages that a search may read."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

import numpy as np

from indexer.store.extents import Extent
from sdr.common.arrays import Ints


class Scope(NamedTuple):
    first: int  # the id of the passage that `owners` begins with
    owners: Ints  # each passage's recording; 0 where it is gone, or is not to be searched
    size: int  # how many are to be searched

    @classmethod
    def of(cls, extents: Iterable[Extent]) -> "Scope":
        runs = [(extent.first, extent.last + 1, extent.recording) for extent in extents]
        first = min((run[0] for run in runs), default=0)
        owners = np.zeros(max((run[1] for run in runs), default=0) - first, np.int32)
        for start, end, recording in runs:
            owners[start - first : end - first] = recording
        return cls(first, owners, int(np.count_nonzero(owners)))

    def among(self, recordings: Collection[int]) -> "Scope":
        owners = self.owners * np.isin(self.owners, np.fromiter(recordings, np.int64))
        return Scope(self.first, owners, int(np.count_nonzero(owners)))

    def owners_of(self, passages: Ints) -> Ints:
        return self.owners[passages - self.first]

    def holds(self, passage: int) -> bool:
        return (
            0 <= passage - self.first < len(self.owners) and self.owners[passage - self.first] > 0
        )
