"""The list of the postings files, and of the passages that each covers."""

import json
from collections.abc import Iterable
from typing import NamedTuple

from indexer.store.part import Part
from indexer.store.snapshot import Snapshot, checksum

SCHEMA = """
CREATE TABLE shards (
    name TEXT PRIMARY KEY,
    first INTEGER NOT NULL,
    last INTEGER NOT NULL,
    passages INTEGER NOT NULL,
    gone TEXT NOT NULL,
    checksum INTEGER NOT NULL
);
"""


class Listing(NamedTuple):
    """A shard's row."""

    name: str
    first: int
    last: int
    passages: int
    gone: str = "[]"  # JSON: the first and last of each run of passages removed since

    @property
    def runs_gone(self) -> list[list[int]]:
        return json.loads(self.gone)

    @property
    def remaining(self) -> int:
        return self.passages - sum(last + 1 - first for first, last in self.runs_gone)


def listed(db: Snapshot) -> list[Listing]:
    """In order of passage. A damaged row is left out, so that its shard is built again."""
    rows = db.execute("SELECT * FROM shards ORDER BY first")
    return [Listing(*row[:-1]) for row in rows if checksum(row[:-1]) == row[-1]]


def replace_all(db: Snapshot, listings: Iterable[Listing]) -> None:
    db.execute("DELETE FROM shards")
    for listing in listings:
        db.put("shards", listing)
    db.renew("passages")


def note_gone(db: Snapshot, first: int, last: int) -> None:
    """Shards are immutable, so their rows note the passages that were removed."""

    def noted(listing: Listing) -> Listing:
        run = [max(listing.first, first), min(listing.last, last)]
        gone = json.dumps([*listing.runs_gone, run]) if run[0] <= run[1] else listing.gone
        return listing._replace(gone=gone)

    replace_all(db, map(noted, listed(db)))


PART = Part(SCHEMA)  # those of format 1 are dropped, and built again
