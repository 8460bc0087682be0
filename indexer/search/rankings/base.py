"""What a ranking must do."""

from abc import ABC, abstractmethod
from collections.abc import Callable

import numpy as np

from indexer.index.reader import IndexReader
from indexer.query.terms import Plan
from indexer.search.options import SearchOptions
from indexer.search.scan import Scan
from indexer.store.snapshot import Snapshot

RecordingScorer = Callable[[Plan], dict[int, float]]


class Ranking(ABC):
    """It scores and orders matches; which of them are likely is not its business.

    One is made for each state of the index, so it may keep what it derives from that.
    """

    def __init__(self, index: IndexReader) -> None:
        self.index = index

    def rescored(self, scan: Scan, matches: np.ndarray) -> np.ndarray:
        """The same rows of MATCH, with this ranking's scores in place of the default's."""
        return matches

    def listed(self, scan: Scan, matches: np.ndarray, options: SearchOptions) -> np.ndarray:
        """The list that pages are cut from, given the best counted matches and then the others."""
        return matches

    @abstractmethod
    def of_recordings(self, scan: Scan, depth: int) -> np.ndarray:
        """Scored matches, among which is the best of each of the best `depth` recordings."""

    @abstractmethod
    def over_one_best(self, db: Snapshot) -> RecordingScorer:
        """The same ranking of recordings by their lattices' best paths, for comparisons."""

    @abstractmethod
    def over_lattices(self, db: Snapshot) -> RecordingScorer:
        """The same ranking of recordings by their kept lattices, for comparisons."""
