"""The files that could not be indexed, and why."""

from indexer.store.part import Part
from indexer.store.snapshot import Snapshot

SCHEMA = "CREATE TABLE failures (path BLOB PRIMARY KEY, reason TEXT NOT NULL);"


def every(db: Snapshot) -> dict[bytes, str]:
    """Each file's reason, in order of path."""
    return dict(db.execute("SELECT path, reason FROM failures ORDER BY path"))


def record(db: Snapshot, path: bytes, reason: str) -> None:
    db.execute("REPLACE INTO failures VALUES (?, ?)", (path, reason))


def forget(db: Snapshot, path: bytes) -> None:
    db.execute("DELETE FROM failures WHERE path = ?", (path,))


def _from_format_1(db: Snapshot) -> None:
    db.execute("INSERT INTO failures SELECT path, reason FROM old_failures")


PART = Part(SCHEMA, _from_format_1)
