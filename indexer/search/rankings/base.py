"""What a ranking must do."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection

from indexer.index.reader import IndexReader
from indexer.query.terms import Plan
from indexer.search.scored import Scored
from indexer.store.snapshot import Snapshot

RecordingScorer = Callable[[Plan], dict[int, float]]


class Ranking(ABC):
    """One is made for each state of the index, so it may keep what it derives from that."""

    def __init__(self, index: IndexReader) -> None:
        self.index = index

    @abstractmethod
    def score(self, db: Snapshot, plan: Plan, limit: int, among: Collection[int] | None) -> Scored:
        """Scores enough passages to fill `limit` places, from the recordings in `among`."""

    @abstractmethod
    def over_one_best(self, db: Snapshot) -> RecordingScorer:
        """The same ranking of recordings by their lattices' best paths, for comparisons."""

    @abstractmethod
    def over_lattices(self, db: Snapshot) -> RecordingScorer:
        """The same ranking of recordings by their kept lattices, for comparisons."""
