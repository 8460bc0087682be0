"""The archive's SQLite file: its schema, connections and transactions."""

import os
import sqlite3
import sys
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from sdr.common.errors import SdrError

FILE_NAME = "archive.sqlite"
FORMAT = 1
APPLICATION = 0x53445241  # "SDRA"
BUSY_SECONDS = 60
SCHEMA = """
CREATE TABLE state (
    passages TEXT NOT NULL,  -- each is a random stamp, renewed when its subject changes
    catalogue TEXT NOT NULL,
    judgements TEXT NOT NULL
);
INSERT INTO state VALUES (hex(randomblob(8)), hex(randomblob(8)), hex(randomblob(8)));
CREATE TABLE recordings (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL UNIQUE,
    path BLOB NOT NULL,
    audio BLOB NOT NULL,
    size INTEGER NOT NULL,
    modified INTEGER NOT NULL,
    digest TEXT NOT NULL,
    model TEXT NOT NULL,
    settings TEXT NOT NULL,
    duration REAL NOT NULL,
    speech REAL NOT NULL,
    clarity REAL NOT NULL,
    track INTEGER NOT NULL,
    damage TEXT NOT NULL,
    title TEXT NOT NULL,
    programme TEXT NOT NULL,
    station TEXT NOT NULL,
    date TEXT NOT NULL,
    time TEXT NOT NULL,
    notes TEXT NOT NULL,
    guessed TEXT NOT NULL
);
CREATE INDEX recordings_by_digest ON recordings (digest);
CREATE TABLE marks (
    recording INTEGER PRIMARY KEY REFERENCES recordings ON DELETE CASCADE,
    marks BLOB NOT NULL
);
CREATE TABLE passages (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    recording INTEGER NOT NULL REFERENCES recordings ON DELETE CASCADE,
    start INTEGER NOT NULL,
    sets BLOB NOT NULL,
    arcs BLOB NOT NULL,
    crossings BLOB NOT NULL
);
CREATE INDEX passages_by_recording ON passages (recording);
CREATE TABLE lattices (
    recording INTEGER NOT NULL REFERENCES recordings ON DELETE CASCADE,
    lattice BLOB NOT NULL
);
CREATE INDEX lattices_by_recording ON lattices (recording);
CREATE TABLE fragments (key INTEGER PRIMARY KEY);
CREATE TABLE segments (
    name TEXT PRIMARY KEY,
    first INTEGER NOT NULL,
    last INTEGER NOT NULL,
    passages INTEGER NOT NULL,
    gone TEXT NOT NULL  -- JSON: the first and last of each run of passages removed since
);
CREATE TABLE failures (path BLOB PRIMARY KEY, reason TEXT NOT NULL);
CREATE TABLE queries (id TEXT PRIMARY KEY, text TEXT NOT NULL);
CREATE TABLE judgements (
    query TEXT NOT NULL REFERENCES queries ON DELETE CASCADE,
    recording INTEGER NOT NULL REFERENCES recordings ON DELETE CASCADE,
    start REAL NOT NULL,  -- of the judged hit, or -1 for the recording as a whole
    relevant INTEGER NOT NULL,
    PRIMARY KEY (query, recording, start)
);
"""

Connection = sqlite3.Connection


def stamp(db: Connection, subject: str) -> str:
    return db.execute(f"SELECT {subject} FROM state").fetchone()[0]


def renew(db: Connection, *subjects: str) -> None:
    db.execute(f"UPDATE state SET {', '.join(f'{s} = hex(randomblob(8))' for s in subjects)}")


class Database:
    """Each thread gets its own connection. Readers never wait for the writer."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.file = folder, folder / FILE_NAME
        self._local = threading.local()

    def create(self) -> None:
        if self.file.exists():
            return
        self.folder.mkdir(parents=True, exist_ok=True)
        with self.sole_writer():
            if self.file.exists():
                return
            partial = self.file.with_suffix(".partial")  # so that a kill leaves no half archive
            partial.unlink(missing_ok=True)
            db = sqlite3.connect(partial)
            db.executescript(
                f"PRAGMA journal_mode = OFF; {SCHEMA} PRAGMA application_id = {APPLICATION};"
                f"PRAGMA user_version = {FORMAT}; PRAGMA journal_mode = WAL;"
            )
            db.close()
            partial.replace(self.file)

    def _connect(self) -> Connection:
        if not self.file.is_file():
            raise SdrError(f"There is no archive in {self.folder}; `sdr index` makes one.")
        # Write-ahead logging needs a side file, which cannot be made on a read-only disk.
        frozen = not os.access(self.folder, os.W_OK) and not Path(f"{self.file}-shm").exists()
        address = self.file.as_uri().replace("file://", "file:////", self.file.drive[:2] == r"\\")
        db = sqlite3.connect(
            f"{address}?{'immutable=1' if frozen else 'mode=rw'}",
            BUSY_SECONDS,
            isolation_level=None,
            uri=True,
        )
        db.executescript(
            "PRAGMA trusted_schema = OFF; PRAGMA foreign_keys = ON; "
            "PRAGMA journal_size_limit = 16000000"
        )
        if db.execute("PRAGMA application_id").fetchone()[0] != APPLICATION:
            raise SdrError(f"{self.file} is not an sdr archive.")
        if db.execute("PRAGMA user_version").fetchone()[0] > FORMAT:
            raise SdrError(f"{self.folder} was written by a newer sdr; upgrade to open it.")
        return db

    @contextmanager
    def _transaction(self, kind: str) -> Iterator[Connection]:
        try:
            if not hasattr(self._local, "db"):
                self._local.db = self._connect()
            db = self._local.db
            if db.in_transaction:
                yield db
                return
            db.execute(f"BEGIN {kind}")
            try:
                yield db
                db.commit()
            finally:
                db.rollback()
        except sqlite3.DatabaseError as error:
            raise SdrError(f"The archive in {self.folder} cannot be used: {error}.") from error

    def reading(self) -> AbstractContextManager[Connection]:
        """One unchanging view of the archive."""
        return self._transaction("DEFERRED")

    def writing(self) -> AbstractContextManager[Connection]:
        return self._transaction("IMMEDIATE")

    @contextmanager
    def sole_writer(self) -> Iterator[None]:
        """Commands that add or remove recordings queue here. The lock dies with its process."""
        from filelock import FileLock, Timeout

        lock = FileLock(self.folder / "writer.lock")
        try:
            lock.acquire(timeout=0.2)
        except Timeout:
            print(f"Waiting for another writer to finish with {self.folder}.", file=sys.stderr)
            lock.acquire()
        try:
            yield
        finally:
            lock.release()

    def close(self) -> None:
        if hasattr(self._local, "db"):
            self._local.db.close()
            del self._local.db
