"""One transaction's view of the archive, and the checksums that guard its rows."""

import sqlite3
import zlib
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from sdr.common.errors import SdrError

Row = tuple[Any, ...]


class DamageError(SdrError):
    """A stored row that does not match its checksum."""

    def __init__(self, table: str, recording: str | None = None) -> None:
        self.table, self.recording = table, recording
        super().__init__(
            f"The archive is damaged: a row of {table} for the recording {recording} is not as "
            "it was written. Remove that recording, and index it again."
            if recording
            else f"The archive is damaged: a row of {table} is not as it was written."
        )


def _spelled(value: Any) -> bytes:
    """The same before storing as after, though SQLite turns True into 1, and 1 into 1.0."""
    if isinstance(value, bytes):
        return value
    if isinstance(value, int) or (isinstance(value, float) and value.is_integer()):
        return b"%d" % value
    return str(value).encode()


def checksum(row: Iterable[Any]) -> int:
    """The CRC-32 of a row's values."""
    return zlib.crc32(b"\0".join(map(_spelled, row)))


class Snapshot(sqlite3.Connection):
    """What `Database.reading` and `writing` yield. Code outside the store only hands it on.

    A guarded table has `checksum` as its last column, and is used through `put` and `select`.
    """

    def put(self, table: str, row: Sequence[Any], conflict: str = "") -> None:
        """Inserts a row with its checksum. `conflict` is SQL that follows ON CONFLICT."""
        self.execute(
            f"INSERT INTO {table} VALUES ({'?, ' * len(row)}?)"
            + f" ON CONFLICT {conflict}" * bool(conflict),
            (*row, checksum(row)),
        )

    def select(self, table: str, clauses: str = "", values: Sequence[Any] = ()) -> Iterator[Row]:
        """Whole rows without their checksums. Raises DamageError at one that does not match."""
        cursor = self.execute(f"SELECT * FROM {table} {clauses}", values)
        for stored in cursor:
            if checksum(row := stored[:-1]) != stored[-1]:
                cells = dict(zip((column[0] for column in cursor.description), row, strict=False))
                owner = cells.get("id" if table == "recordings" else "recording")
                named = self.execute("SELECT name FROM recordings WHERE id = ?", (owner,))
                raise DamageError(table, *named.fetchone() or ())
            yield row

    def next_id(self, table: str) -> int:
        """An id that an AUTOINCREMENT table has never used. A checksum covers its row's id."""
        last = self.execute("SELECT max(seq) FROM sqlite_sequence WHERE name = ?", (table,))
        return (last.fetchone()[0] or 0) + 1

    def stamp(self, subject: str) -> str:
        """A random word that changes whenever the subject does, such as `passages`."""
        return self.execute(
            "SELECT stamp FROM stamps WHERE subject IN (?, '') ORDER BY subject DESC", (subject,)
        ).fetchone()[0]

    def renew(self, *subjects: str) -> None:
        """Gives the subjects new stamps, so that whatever was cached of them is dropped."""
        self.executemany("REPLACE INTO stamps VALUES (?, hex(randomblob(8)))", zip(subjects))
