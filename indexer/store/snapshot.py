"""One transaction's view of the archive, and the checksums and counts that guard its rows."""

import sqlite3
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from sdr.common.errors import SdrError

Row = tuple[Any, ...]
# No count is kept of these. `extents` and `tracks` list the rows of the first three, which are too
# large to be verified whole, and no result depends on the others.
UNCOUNTED = {"passages", "machine_passages", "lattices", "shards", "stamps", "row_counts"}


class DamageError(SdrError):
    """Something stored that is missing, or is not as it was written."""

    def __init__(self, what: str, recording: str | None = None) -> None:
        """`what` is a table's name, or a clause that says what is wrong."""
        owner = f" for the recording {recording}" if recording else ""
        fault = what if " " in what else f"a row of {what}{owner} is missing or has changed"
        super().__init__(f"The archive is damaged: {fault}. Run `sdr check --repair`.")


class BeyondRepairError(SdrError):
    def __init__(self) -> None:
        super().__init__(
            "The archive's header or its list of tables is damaged, which cannot be repaired. "
            "Restore a copy, or import an export into a new archive."
        )


def is_corruption(error: sqlite3.Error) -> bool:
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    return code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_TOOBIG)


def _spelled(value: Any) -> bytes:
    """The same before storing as after, though SQLite turns True into 1, and 1 into 1.0."""
    if isinstance(value, bytes):
        return b"x" + value  # one flipped bit makes a text the blob of the same bytes
    if isinstance(value, int) or (isinstance(value, float) and value.is_integer()):
        return b"%d" % value
    return str(value).encode()


def checksum(row: Iterable[Any]) -> int:
    """The CRC-32 of a row's values."""
    return zlib.crc32(b"\0".join(map(_spelled, row)))


class Snapshot(sqlite3.Connection):
    """What `Database.reading` and `writing` yield. Code outside the store only hands it on.

    A guarded table has `checksum` as its last column, and is used through `put`, `select` and
    `find`. A checksum shows that a row has changed. `verify` shows that one cannot be reached.
    """

    verified: set[str]  # tables
    postings: Path  # the folder of the shards that it lists
    # A connection that holds no locks, or reads a copy, is valid only while the files stay so.
    frozen_at: tuple[object, object] | None = None
    unlocked = False  # so the file may change beneath it
    inode: int

    def put(self, table: str, row: Sequence[Any], conflict: str = "") -> None:
        """Inserts a row with its checksum. `conflict` is SQL that follows ON CONFLICT."""
        self.execute(
            f"INSERT INTO {table} VALUES ({'?, ' * len(row)}?)"
            + f" ON CONFLICT {conflict}" * bool(conflict),
            (*row, checksum(row)),
        )

    def select(self, table: str, clauses: str = "", values: Sequence[Any] = ()) -> Iterator[Row]:
        """Whole rows without their checksums. Raises DamageError unless they are as written."""
        self.verify(table)
        yield from self._matching(table, clauses, values)

    def find(self, table: str, **key: Any) -> Row | None:
        """The row with a unique key. One that is found proves itself, so this is cheap."""
        clauses = "WHERE " + " AND ".join(f"{column} = ?" for column in key)
        cursor = self.execute(f"SELECT * FROM {table} {clauses}", tuple(key.values()))
        if stored := cursor.fetchone():
            cells = _cells(cursor, stored)
            if checksum(stored[:-1]) == stored[-1] and key.items() <= cells.items():
                return stored[:-1]
        return next(self.select(table, clauses, tuple(key.values())), None)

    def _matching(self, table: str, clauses: str, values: Sequence[Any]) -> Iterator[Row]:
        cursor = self.execute(f"SELECT * FROM {table} {clauses}", values)
        for stored in cursor:
            if checksum(row := stored[:-1]) != stored[-1]:
                owner = _cells(cursor, stored).get("id" if table == "recordings" else "recording")
                raise DamageError(table, self.name_of(owner))
            yield row

    def verify(self, table: str) -> None:
        """Raises DamageError unless all its rows can be reached, also through its indexes.

        That reads the whole table, so it is done once for as long as the archive is open.
        """
        if table in self.verified or table in UNCOUNTED:
            return
        counts = f"SELECT rows = (SELECT count(*) FROM {table}) FROM row_counts WHERE name = ?"
        sound = self.execute(f"PRAGMA integrity_check({table})").fetchall() == [("ok",)]
        if not sound or self.execute(counts, (table,)).fetchone() != (1,):
            if "checksum" in self.columns(table):  # to name the recording, if a row is at fault
                list(self._matching(table, "NOT INDEXED", ()))
            raise DamageError(table)
        self.verified.add(table)

    def columns(self, table: str) -> list[str]:
        """The names of a table's columns, or none if its definition is damaged."""
        with suppress(UnicodeDecodeError, sqlite3.DatabaseError):
            return [row[1] for row in self.execute(f"PRAGMA table_info({table})")]
        return []

    def name_of(self, recording: Any) -> str | None:
        """A recording's name, for a report of damage. Its own row may be the damaged one."""
        for source in () if recording is None else ("INDEXED BY recordings_by_name", "NOT INDEXED"):
            with suppress(sqlite3.DatabaseError):
                named = f"SELECT name FROM recordings {source} WHERE id = ?"
                if row := self.execute(named, (recording,)).fetchone():
                    return str(row[0])
        return None

    def next_id(self, table: str) -> int:
        """An id that an AUTOINCREMENT table has never used. A checksum covers its row's id."""
        last = self.execute("SELECT max(seq) FROM sqlite_sequence WHERE name = ?", (table,))
        return (last.fetchone()[0] or 0) + 1

    def stamp(self, subject: str) -> str:
        """A random word that changes whenever the subject does, such as `passages`."""
        latest = "SELECT stamp FROM stamps WHERE subject IN (?, '') ORDER BY subject DESC"
        if row := self.execute(latest, (subject,)).fetchone():
            return row[0]
        raise DamageError("stamps")

    def renew(self, *subjects: str) -> None:
        """Gives the subjects new stamps, so that whatever was cached of them is dropped."""
        self.executemany("REPLACE INTO stamps VALUES (?, hex(randomblob(8)))", zip(subjects))


def _cells(cursor: sqlite3.Cursor, row: Row) -> dict[str, Any]:
    return dict(zip((column[0] for column in cursor.description), row, strict=True))
