"""The files that could not be indexed, and why."""

from indexer.store.part import Part
from indexer.store.snapshot import Snapshot

SCHEMA = """
CREATE TABLE failures (path BLOB PRIMARY KEY, reason TEXT NOT NULL, checksum INTEGER NOT NULL);
"""


def every(db: Snapshot) -> dict[bytes, str]:
    """Each file's reason, in order of path."""
    return dict(db.select("failures", "ORDER BY path"))


def record(db: Snapshot, path: bytes, reason: str) -> None:
    forget(db, path)
    db.put("failures", (path, reason))


def forget(db: Snapshot, path: bytes) -> None:
    db.execute("DELETE FROM failures WHERE path = ?", (path,))


def _from_format_1(db: Snapshot) -> None:
    for row in db.execute("SELECT path, reason FROM old_failures"):
        db.put("failures", row)


PART = Part(SCHEMA, _from_format_1)
