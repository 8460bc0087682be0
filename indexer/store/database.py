"""An archive's database: its transactions, the writer's lock, and opening earlier formats."""

import hashlib
import os
import shutil
import sqlite3
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext, suppress
from pathlib import Path

from indexer.store import schema
from indexer.store.connections import connect, open_file, state_of
from indexer.store.snapshot import BeyondRepairError, DamageError, Snapshot, is_corruption
from sdr.common.errors import SdrError
from sdr.common.files import written_whole
from sdr.common.output import ARCHIVE_FILE, ARCHIVE_LOCK, ARCHIVE_POSTINGS
from sdr.common.runtime import cache_dir

CHEAP_TO_COPY = 100_000_000  # bytes
NEARLY_FULL = 1_000_000  # bytes free
BEAR_WITH_DAMAGE = "PRAGMA writable_schema = ON;"  # else a file that is cut short will not open


@contextmanager
def _locked(folder: Path, wait: bool = True) -> Iterator[bool]:
    """Yields whether the lock is held. It dies with its process."""
    from filelock import FileLock, Timeout

    lock = FileLock(folder / ARCHIVE_LOCK)
    try:
        with suppress(Timeout):
            lock.acquire(timeout=0.2 if wait else 0)
        if wait and not lock.is_locked:
            print(f"Waiting for another writer to finish with {folder}.", file=sys.stderr)
            lock.acquire()
    except OSError as error:
        raise SdrError(f"The archive in {folder} cannot be written: {error.strerror}.") from error
    try:
        yield lock.is_locked
    finally:
        lock.release()


def _reason(error: BaseException, folder: Path) -> object:
    """On a full disk, SQLite often reports only an I/O error."""
    with suppress(OSError):
        if isinstance(error, sqlite3.Error) and shutil.disk_usage(folder).free < NEARLY_FULL:
            return "its disk is full"
    return getattr(error, "strerror", error)


def _digest(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()[:16]


class Database:
    """Each thread gets its own connection. Readers never wait for the writer.

    An archive of an earlier format is migrated when it is first written to, and `rebuild` is then
    called to write its derived files. Until then a migrated copy is read, if that is cheap or the
    only way.
    """

    def __init__(self, folder: Path, rebuild: Callable[["Database"], None] | None = None) -> None:
        self.folder, self.file = folder, folder / ARCHIVE_FILE
        self._rebuild, self._local, self._verified = rebuild, threading.local(), set[str]()

    @property
    def postings(self) -> Path:
        """The folder of its shards."""
        db = getattr(self._local, "db", None)
        return db.postings if db else self.folder / ARCHIVE_POSTINGS

    @property
    def frozen(self) -> bool:
        """Whether it is read as a copy or without locks. Nothing optional is then written."""
        with self.reading() as db:
            return db.frozen_at is not None

    def create(self) -> None:
        """Makes an empty archive, unless there is one."""
        if self.file.exists():
            return
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            with _locked(self.folder):
                if not self.file.exists():
                    with written_whole(self.file) as partial:
                        schema.create(partial).close()
        except (OSError, sqlite3.Error) as error:
            reason = _reason(error.__cause__ or error, self.folder)
            raise SdrError(f"No archive can be made in {self.folder}: {reason}.") from error

    def _connect(self, writing: bool, first: str = "") -> Snapshot:
        """A new connection to the file as it is, of any format up to the current one."""
        if not self.file.is_file():
            raise SdrError(f"There is no archive in {self.folder}; `sdr index` makes one.")
        try:
            db = connect(self.file, writing, first)
        except sqlite3.DatabaseError as error:
            if error.sqlite_errorcode == sqlite3.SQLITE_NOTADB:
                raise BeyondRepairError from error
            raise
        if db.execute("PRAGMA application_id").fetchone()[0] != schema.APPLICATION:
            raise SdrError(f"{self.file} is not an sdr archive, or its header is damaged.")
        if schema.format_of(db) > schema.FORMAT:
            raise SdrError(f"{self.folder} was written by a newer sdr; upgrade to open it.")
        return db

    def _connection(self, writing: bool) -> Snapshot:
        """This thread's, to an archive of the current format."""
        db = getattr(self._local, "db", None)
        if db and db.in_transaction:
            return db
        state = state_of(self.file)
        inode = state[0][0] if state[0] else 0
        if db and db.inode == inode and db.frozen_at in (None, None if writing else state):
            return db
        self.close()
        db = self._connect(writing)
        if schema.format_of(db) != 1:
            return self._adopt(db, inode)
        if writing or (not db.frozen_at and self.file.stat().st_size > CHEAP_TO_COPY):
            try:
                return self._migrated(db, inode)
            except (SdrError, sqlite3.OperationalError):
                if writing:
                    raise
        with closing(db):
            self._local.db = copy = self._migrated_copy(db, state)
        copy.inode, copy.frozen_at = inode, state
        copy.execute("PRAGMA query_only = ON")  # an edit to the copy would be lost
        return copy

    def _adopt(self, db: Snapshot, inode: int) -> Snapshot:
        schema.guard(db)
        db.inode, db.verified = inode, self._verified
        self._local.db = db
        return db

    def _migrated(self, db: Snapshot, inode: int) -> Snapshot:
        with _locked(self.folder):
            schema.migrate(db)
            self._adopt(db, inode)
            if self._rebuild:
                self._rebuild(self)
        with suppress(OSError):
            shutil.rmtree(self._copies())
        return db

    def _copies(self) -> Path:
        return cache_dir() / "migrated" / _digest(os.fsencode(self.folder))

    def _migrated_copy(self, db: Snapshot, state: object) -> Snapshot:
        """It is kept in the user's cache, or if there is no room there, in memory."""
        name = _digest((schema.SCHEMA, state))
        with suppress(OSError, SdrError, sqlite3.OperationalError):
            copies = self._copies()
            copy = Database(copies / name, self._rebuild)
            copies.mkdir(parents=True, exist_ok=True)
            with _locked(copies):
                if not copy.file.exists():
                    for earlier in copies.glob("*/"):
                        shutil.rmtree(earlier, ignore_errors=True)
                    copy.folder.mkdir(exist_ok=True)
                    with written_whole(copy.file) as path, closing(sqlite3.connect(path)) as new:
                        db.backup(new)
                return copy._connection(writing=True)
        held = open_file(self.file, "mode=memory")
        db.backup(held)
        schema.migrate(held)
        held.execute("UPDATE stamps SET stamp = ?", (name,))  # the same for every thread's
        return held

    @contextmanager
    def _explained(self) -> Iterator[None]:
        """Turns SQLite's errors into ours."""
        try:
            yield
        except sqlite3.DatabaseError as error:
            if is_corruption(error):
                raise DamageError(f"SQLite says of {self.file}, “{error}”") from error
            reason = _reason(error, self.folder)
            raise SdrError(f"The archive in {self.folder} cannot be used: {reason}.") from error

    @contextmanager
    def _transaction(self, writing: bool) -> Iterator[Snapshot]:
        with self._explained():
            db = self._connection(writing)
            if db.in_transaction:
                yield db
                return
            db.execute("BEGIN IMMEDIATE" if writing else "BEGIN")
            try:
                yield db
                db.commit()
            finally:
                db.rollback()
                if db.unlocked and db.frozen_at and db.frozen_at[0] != state_of(self.file)[0]:
                    raise SdrError("The archive changed while it was being read; try again.")

    def reading(self) -> AbstractContextManager[Snapshot]:
        """One unchanging view of the archive. Blocks within it share that view."""
        return self._transaction(writing=False)

    def writing(self) -> AbstractContextManager[Snapshot]:
        """A transaction that is kept whole or not at all."""
        return self._transaction(writing=True)

    def sole_writer(self, wait: bool = True) -> AbstractContextManager[bool]:
        """Commands that add or remove passages queue here. Yields whether the turn is ours."""
        with self._explained():
            self._connection(writing=True)  # a migration takes the lock too, so it comes first
        return _locked(self.folder, wait)

    @contextmanager
    def examining(self, writing: bool = False) -> Iterator[Snapshot]:
        """A connection that bears with damage: one view, or for `writing`, the sole writer's."""
        with self._explained(), closing(self._connect(writing, BEAR_WITH_DAMAGE)) as db:
            if schema.format_of(db) == 1 and not writing:
                with self.reading() as copy:
                    yield copy
                return
            with _locked(self.folder) if writing else nullcontext():
                if writing:
                    schema.migrate(db)
                else:
                    db.execute("BEGIN")
                yield db

    def close(self) -> None:
        """Ends this thread's connection."""
        if hasattr(self._local, "db"):
            self._local.db.close()
            del self._local.db
