"""What a search gives."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, overload

import numpy as np

from indexer.search.hits import Hit
from indexer.store.recordings import Recording

MADE_AT_ONCE = 64  # hits of a lazy list


class Searched(NamedTuple):
    """What is known when no hit is likely."""

    hours: float
    unclear_hours: float  # in recordings that were hard to follow
    filtered_out: int  # likely hits that the query's filters removed


class LazyHits(Sequence[Hit]):
    """Hits whose words are looked up a few at a time, so that a long list takes little memory."""

    def __init__(self, matches: np.ndarray, make: Callable[[np.ndarray], list[Hit]]) -> None:
        self.matches, self._make = matches, make

    def __len__(self) -> int:
        return len(self.matches)

    def __iter__(self) -> Iterator[Hit]:
        for first in range(0, len(self), MADE_AT_ONCE):
            yield from self[first : first + MADE_AT_ONCE]

    @overload
    def __getitem__(self, place: int) -> Hit: ...
    @overload
    def __getitem__(self, place: slice) -> list[Hit]: ...
    def __getitem__(self, place: int | slice) -> Hit | list[Hit]:
        if isinstance(place, slice):
            return self._make(self.matches[place])
        return self._make(self.matches[[place]])[0]


@dataclass(frozen=True)
class Results:
    """A sequence of hits, how many there are in all, and how the query was understood.

    The counted hits come first, then those that sound the same, then the uncertain ones.
    """

    query: str
    reading: str
    ignored: list[str]
    suggestion: str | None
    hits: Sequence[Hit]
    total: int | None = 0  # of counted hits in the archive; None if they were not counted
    total_is_estimate: bool = False
    cut: bool = False  # whether more counted hits follow these
    sounds_same_total: int = 0
    rejected: list[Hit] = field(default_factory=list)  # marked wrong
    searched: Searched | None = None
    # Whether the query is only filters. Then `recordings` are a page of those that pass; otherwise
    # they are a few whose catalogue entries hold the query's words.
    lists_recordings: bool = False
    recordings: list[Recording] = field(default_factory=list)
    recordings_total: int = 0
    # Gives the counted hits by one of `airtime.GROUPINGS`.
    counts_by: Callable[[str], dict[str, int]] = field(
        default_factory=lambda: lambda by: {}, compare=False
    )

    def __iter__(self) -> Iterator[Hit]:
        return iter(self.hits)

    def __len__(self) -> int:
        return len(self.hits)

    def __getitem__(self, place: int) -> Hit:
        return self.hits[place]

    def as_json(self) -> dict[str, Any]:
        """The hits come last."""
        plain = {n: value for n, value in vars(self).items() if n not in ("hits", "counts_by")}
        return plain | {
            "rejected": [hit.as_json() for hit in self.rejected],
            "searched": self.searched and self.searched._asdict(),
            "recordings": [recording.as_json() for recording in self.recordings],
            "hits": [hit.as_json() for hit in self.hits],
        }
