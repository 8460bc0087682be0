"""What a search is asked to give."""

from collections.abc import Collection
from dataclasses import dataclass

MOST_HITS = 10_000  # on a page
CONTEXT, MOST_CONTEXT = 12, 500  # characters on each side of a match
ORDERS = ("score", "newest", "oldest")


@dataclass(frozen=True)
class SearchOptions:
    limit: int = 10
    ranking: str = "default"
    within: int | Collection[int] | None = None  # the ids of the only recordings to search
    weak: int = MOST_HITS  # how many hits that are not counted may follow those that are
    offset: int = 0
    order: str = "score"
    context: int = CONTEXT
    exact: bool = False  # never estimate the total
    count: bool = True  # without it there is no total, and the search stops at `limit` sure hits
    sounds_same: bool = False  # list the hits that only sound the same, in place of likely ones
    marks: bool = True  # heed the hits that people marked right or wrong

    def __post_init__(self) -> None:
        from indexer.query.query import QueryError  # it brings numpy, which `--help` does not need

        if not 1 <= self.limit <= MOST_HITS:
            raise QueryError("The number of hits must be from 1 to {most:,}.", most=MOST_HITS)
        if self.offset < 0:
            raise QueryError("The offset cannot be negative.")
        if not 0 <= self.context <= MOST_CONTEXT:
            raise QueryError("The context must be from 0 to {most} characters.", most=MOST_CONTEXT)
        if self.order not in ORDERS:
            raise QueryError("The order must be one of {orders}.", orders=", ".join(ORDERS))

    @property
    def end(self) -> int:
        """How far the page reaches into the list of hits."""
        return self.offset + self.limit
