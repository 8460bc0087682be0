"""The archive's SQLite file: connections, transactions and the writer's lock."""

import hashlib
import os
import shutil
import sqlite3
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from pathlib import Path

from indexer.store import schema
from indexer.store.snapshot import Snapshot
from sdr.common.errors import SdrError
from sdr.common.files import written_whole
from sdr.common.output import ARCHIVE_FILE, ARCHIVE_LOCK, ARCHIVE_POSTINGS
from sdr.common.runtime import cache_dir

BUSY_SECONDS = 60


def is_writable(path: Path) -> bool:
    return os.access(path, os.W_OK)


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    """The lock dies with its process."""
    from filelock import FileLock, Timeout

    lock = FileLock(folder / ARCHIVE_LOCK)
    try:
        lock.acquire(timeout=0.2)
    except Timeout:
        print(f"Waiting for another writer to finish with {folder}.", file=sys.stderr)
        lock.acquire()
    try:
        yield
    finally:
        lock.release()


class Database:
    """Each thread gets its own connection. Readers never wait for the writer.

    An archive of an earlier format is migrated when it is first opened, and `rebuild` is then
    called to write its derived files. If it is read-only, a copy in the user's cache is migrated.
    """

    def __init__(self, folder: Path, rebuild: Callable[["Database"], None] | None = None) -> None:
        self.folder, self.file = folder, folder / ARCHIVE_FILE
        self.postings = folder / ARCHIVE_POSTINGS
        self._rebuild, self._local = rebuild, threading.local()

    def create(self) -> None:
        """Makes an empty archive, unless there is one."""
        if self.file.exists():
            return
        self.folder.mkdir(parents=True, exist_ok=True)
        with _locked(self.folder), self._explained():
            if not self.file.exists():
                with written_whole(self.file) as partial, closing(sqlite3.connect(partial)) as db:
                    db.executescript(
                        f"PRAGMA journal_mode = OFF; BEGIN; {schema.SCHEMA} COMMIT;"
                        "PRAGMA journal_mode = WAL;"
                    )

    def _connect(self) -> Snapshot:
        if not self.file.is_file():
            raise SdrError(f"There is no archive in {self.folder}; `sdr index` makes one.")
        # Write-ahead logging needs a side file, which cannot be made on a read-only disk.
        frozen = not is_writable(self.folder) and not Path(f"{self.file}-shm").exists()
        address = self.file.as_uri().replace("file://", "file:////", self.file.drive[:2] == r"\\")
        db = sqlite3.connect(
            f"{address}?{'immutable=1' if frozen else 'mode=rw'}",
            BUSY_SECONDS,
            isolation_level=None,
            factory=Snapshot,
            uri=True,
        )
        db.executescript(
            "PRAGMA trusted_schema = OFF; PRAGMA foreign_keys = ON; "
            "PRAGMA journal_size_limit = 16000000"
        )
        if db.execute("PRAGMA application_id").fetchone()[0] != schema.APPLICATION:
            raise SdrError(f"{self.file} is not an sdr archive.")
        if schema.format_of(db) > schema.FORMAT:
            raise SdrError(f"{self.folder} was written by a newer sdr; upgrade to open it.")
        return db

    def _connection(self) -> Snapshot:
        """This thread's, to an archive of the current format."""
        if hasattr(self._local, "db"):
            return self._local.db
        db = self._connect()
        if schema.format_of(db) == schema.FORMAT:
            self._local.db = db
        elif is_writable(self.folder) and is_writable(self.file):
            with _locked(self.folder):
                schema.migrate(db)
                self._local.db = db
                if self._rebuild:
                    self._rebuild(self)
        else:
            with closing(db):
                copy = self._cached_copy(db)
            self._local.db, self.postings = copy._connection(), copy.postings
            self._local.db.execute("PRAGMA query_only = ON")  # an edit to the copy would be lost
        return self._local.db

    def _cached_copy(self, db: Snapshot) -> "Database":
        """A copy of an archive of format 1, which replaces those of its earlier states."""
        copies = (
            cache_dir() / "migrated" / hashlib.sha256(os.fsencode(self.folder)).hexdigest()[:16]
        )
        state = repr((schema.FORMAT, db.execute("SELECT * FROM state").fetchall())).encode()
        copy = Database(copies / hashlib.sha256(state).hexdigest()[:16], self._rebuild)
        copies.mkdir(parents=True, exist_ok=True)
        with _locked(copies):
            if not copy.file.exists():
                for earlier in copies.glob("*/"):
                    shutil.rmtree(earlier, ignore_errors=True)
                copy.folder.mkdir(exist_ok=True)
                with written_whole(copy.file) as partial, closing(sqlite3.connect(partial)) as new:
                    db.backup(new)
        return copy

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            raise SdrError(f"The archive in {self.folder} cannot be used: {error}.") from error

    @contextmanager
    def _transaction(self, kind: str) -> Iterator[Snapshot]:
        with self._explained():
            db = self._connection()
            if db.in_transaction:
                yield db
                return
            db.execute(f"BEGIN {kind}")
            try:
                yield db
                db.commit()
            finally:
                db.rollback()

    def reading(self) -> AbstractContextManager[Snapshot]:
        """One unchanging view of the archive. Blocks within it share that view."""
        return self._transaction("DEFERRED")

    def writing(self) -> AbstractContextManager[Snapshot]:
        """A transaction that is kept whole or not at all."""
        return self._transaction("IMMEDIATE")

    def sole_writer(self) -> AbstractContextManager[None]:
        """Commands that add or remove passages queue here."""
        with self.reading():  # a migration takes the lock too, so it must come first
            return _locked(self.folder)

    def close(self) -> None:
        """Ends this thread's connection."""
        if hasattr(self._local, "db"):
            self._local.db.close()
            del self._local.db
