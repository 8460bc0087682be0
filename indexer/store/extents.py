"""Where each track's passages are. They are found through these rows, so none goes missing unseen.

A track's passages have consecutive ids, in order of time. A recording's need not.
"""

import struct
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from indexer.store.part import Part
from indexer.store.snapshot import DamageError, Snapshot
from sdr.common.time import Frames

SEARCHED, SET_ASIDE = "passages", "machine_passages"
SCHEMA = """
CREATE TABLE extents (
    recording INTEGER NOT NULL REFERENCES recordings ON DELETE CASCADE,
    track INTEGER NOT NULL,
    home TEXT NOT NULL,
    first INTEGER NOT NULL,
    last INTEGER NOT NULL,
    starts BLOB NOT NULL,
    checksum INTEGER NOT NULL,
    PRIMARY KEY (recording, track, home)
);
CREATE INDEX extents_by_last ON extents (home, last);
"""


class Extent(NamedTuple):
    """The passages of a track that has any."""

    recording: int
    track: int
    home: str  # their table: SEARCHED or SET_ASIDE
    first: int  # id
    last: int
    stored_starts: bytes

    @property
    def ids(self) -> range:
        return range(self.first, self.last + 1)

    @property
    def starts(self) -> Sequence[Frames]:
        return struct.unpack(f"<{len(self.ids)}i", self.stored_starts)


def add(
    db: Snapshot, recording: int, track: int, home: str, first: int, starts: Sequence[Frames]
) -> None:
    if starts:
        stored = struct.pack(f"<{len(starts)}i", *starts)
        db.put("extents", (recording, track, home, first, first + len(starts) - 1, stored))


def find(db: Snapshot, recording: int, track: int, home: str = SEARCHED) -> Extent | None:
    row = db.find("extents", recording=recording, track=track, home=home)
    return Extent(*row) if row else None


def of_recording(db: Snapshot, recording: int) -> list[Extent]:
    """Those that are searched, in order of track."""
    clauses = "WHERE recording = ? AND +home = ? ORDER BY track"
    return list(map(Extent._make, db.select("extents", clauses, (recording, SEARCHED))))


def every(db: Snapshot, home: str = SEARCHED, after: int = 0) -> Iterator[Extent]:
    """Those that hold a passage later than `after`, in order of id."""
    rows = db.select("extents", "WHERE home = ? AND last > ? ORDER BY last", (home, after))
    return map(Extent._make, rows)


def count(db: Snapshot, first: int = 0, last: int = 1 << 62) -> int:
    """How many passages are searched, of those with ids from `first` to `last`."""
    db.verify("extents")
    reach = "coalesce((SELECT min(last) FROM extents WHERE home = ?3 AND last >= ?2), ?2)"
    total, unsound = db.execute(
        "SELECT total(max(min(last, ?2) + 1 - max(first, ?1), 0)), "
        "max(length(starts) IS NOT 4 * (last + 1 - first)) "
        f"FROM extents WHERE home = ?3 AND last BETWEEN ?1 AND {reach}",
        (first, last, SEARCHED),
    ).fetchone()
    if unsound:
        list(every(db))  # which names the recording
        raise DamageError("extents")
    return int(total)


def holding(db: Snapshot, passage: int, home: str = SEARCHED) -> Extent | None:
    extent = next(every(db, home, passage - 1), None)
    return extent if extent and extent.first <= passage else None


PART = Part(SCHEMA)  # `passages` fills it in a migration
