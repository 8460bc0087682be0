"""The list of the postings files, and of the passages that each covers."""

from collections.abc import Iterable
from typing import NamedTuple

from indexer.store.part import Part
from indexer.store.snapshot import Snapshot, checksum

POSTINGS_EVERY = 256  # passages; searches build the postings of fewer in memory

SCHEMA = """
CREATE TABLE shards (
    name TEXT PRIMARY KEY,
    first INTEGER NOT NULL,
    last INTEGER NOT NULL,
    passages INTEGER NOT NULL,
    checksum INTEGER NOT NULL
);
"""


class Listing(NamedTuple):
    """A shard's row."""

    name: str
    first: int
    last: int
    passages: int


def listed(db: Snapshot) -> list[Listing]:
    """In order of passage. A damaged row is left out, so that its shard is built again."""
    rows = db.execute("SELECT * FROM shards ORDER BY first")
    return [Listing(*row[:-1]) for row in rows if checksum(row[:-1]) == row[-1]]


def replace_all(db: Snapshot, listings: Iterable[Listing]) -> None:
    db.execute("DELETE FROM shards")
    for listing in listings:
        db.put("shards", listing)
    db.renew("passages")


PART = Part(SCHEMA)  # those of format 1 are dropped, and built again
