"""Opening an archive's SQLite file, also on a disk that is read-only or full."""

import os
import sqlite3
from functools import partial
from pathlib import Path

from indexer.store.snapshot import Snapshot
from sdr.common.output import ARCHIVE_POSTINGS

BUSY_SECONDS = 60
CANNOT_WRITE = (
    sqlite3.SQLITE_CANTOPEN,
    sqlite3.SQLITE_FULL,
    sqlite3.SQLITE_IOERR,
    sqlite3.SQLITE_READONLY,
)
SETTINGS = """
PRAGMA trusted_schema = OFF; PRAGMA foreign_keys = ON; PRAGMA recursive_triggers = ON;
PRAGMA cell_size_check = ON; PRAGMA temp_store = MEMORY; PRAGMA journal_size_limit = 16000000;
"""
FileState = tuple[int, int, int] | None


def _state(path: str | Path) -> FileState:
    try:
        facts = os.stat(path)
    except FileNotFoundError:
        return None
    return (facts.st_ino, facts.st_size, facts.st_mtime_ns) if facts.st_size else None


def state_of(file: Path) -> tuple[FileState, FileState]:
    """The state of the file and of its write-ahead log. Every commit changes one of them."""
    return _state(file), _state(f"{file}-wal")


def open_file(file: Path, options: str, first: str = "") -> Snapshot:
    """`options` are those of SQLite's URIs, and `first` is SQL to run before anything is read."""
    address = file.as_uri().replace("file://", "file:////", file.drive[:2] == r"\\")
    db = sqlite3.connect(
        f"{address}?{options}", BUSY_SECONDS, isolation_level=None, factory=Snapshot, uri=True
    )
    db.verified, db.postings = set(), file.with_name(ARCHIVE_POSTINGS)
    db.text_factory = partial(str, encoding="utf-8", errors="replace")  # checksums report damage
    try:
        db.executescript(f"{first} {SETTINGS} PRAGMA user_version;")
    except sqlite3.Error:
        db.close()
        raise
    return db


def connect(file: Path, writing: bool = False, first: str = "") -> Snapshot:
    """Locks need a side file. Where none can be made, a reader gets a frozen connection."""
    try:
        return open_file(file, "mode=rw", first)
    except sqlite3.OperationalError as error:
        if writing or error.sqlite_errorcode & 0xFF not in CANNOT_WRITE:
            raise
    state = state_of(file)
    if state[1]:  # an immutable file's log would be ignored, so its index is kept in memory
        unlocked = f"mode=ro&vfs={'win32' if os.name == 'nt' else 'unix'}-none"
        db = open_file(file, unlocked, f"{first} PRAGMA locking_mode = EXCLUSIVE;")
    else:
        db = open_file(file, "immutable=1", first)
    db.frozen_at, db.unlocked = state, True
    return db
