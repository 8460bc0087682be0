"""Reading a whole archive to find its damage, without stopping at the first."""

import sqlite3
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from indexer.store import extents, recordings, schema, tracks
from indexer.store.extents import SEARCHED, SET_ASIDE
from indexer.store.fragments import PRIME
from indexer.store.snapshot import BeyondRepairError, DamageError, Row, Snapshot, checksum

INCOMPLETE = " (incomplete)"  # ends the model's name where a repair had to drop some of the speech
SPEECH_TABLES = ("tracks", "extents", SEARCHED, SET_ASIDE, "lattices")
LAST_ROWID = (1 << 63) - 1
TRIES_A_STEP = 256


class Fault(NamedTuple):
    table: str  # empty for the file's own structure
    recording: int | None = None  # whose row it is, if that is known


def _is_sound(table: str, row: Row, guarded: bool) -> bool:
    if table == "fragments":
        return row[1] == row[0] % PRIME
    return not guarded or checksum(row[:-1]) == row[-1]


def readable_rows(db: Snapshot, table: str) -> Iterator[tuple[Row, bool]]:
    """Each row that can be reached, as it is stored, and whether it is as it was written.

    At a page that cannot be read it seeks on, by steps that grow, or with no rowids to seek by,
    reads back from the end. A row may come twice.
    """
    guarded, after, misses = "checksum" in db.columns(table), -LAST_ROWID, 0
    if key := [row[2] for row in db.execute(f"PRAGMA index_info({table})")]:  # it has no rowids
        for order in (", ".join(key), ", ".join(f"{column} DESC" for column in key)):
            with suppress(sqlite3.DatabaseError, MemoryError):
                for row in db.execute(f"SELECT * FROM {table} ORDER BY {order}"):
                    yield row, _is_sound(table, row, guarded)
                break
        return
    while after < LAST_ROWID:
        # A cursor steps before it returns a row, so the last before a bad page must come alone.
        limit, reached = 1 if misses else -1, after
        rest = f"SELECT rowid, * FROM {table} NOT INDEXED WHERE rowid > ? LIMIT ?"
        with suppress(sqlite3.DatabaseError, MemoryError):
            stored = None
            for stored in db.execute(rest, (after, limit)):
                yield stored[1:], (sound := _is_sound(table, stored[1:], guarded))
                reached = max(reached, stored[0]) if sound else reached
            if not stored or not misses:
                return
        if not misses:
            after, misses = reached, 1
        elif reached > after:
            after, misses = reached, 0
        else:
            after, misses = max(after + (1 << misses // TRIES_A_STEP), 0), misses + 1


def _owner_place(db: Snapshot, table: str) -> int | None:
    """The column that holds a recording's id."""
    columns, owner = db.columns(table), "id" if table == "recordings" else "recording"
    return columns.index(owner) if owner in columns else None


def owners_in(db: Snapshot, table: str) -> set[int]:
    """The recordings that have rows in a table, damaged or not."""
    place = db.columns(table).index("recording")
    return {row[place] for row, _ in readable_rows(db, table)}


def _faults_of(db: Snapshot, table: str) -> set[Fault]:
    place, found, ids = _owner_place(db, table), set(), set[int]()
    for row, sound in readable_rows(db, table):
        if table in (SEARCHED, SET_ASIDE):  # their extents say whose they are
            ids.update(row[:sound])
        elif not sound:
            found.add(Fault(table, None if place is None else row[place]))
    if table in (SEARCHED, SET_ASIDE):
        listed = (extents.Extent(*row[:-1]) for row, ok in readable_rows(db, "extents") if ok)
        lacking = (e for e in listed if e.home == table and not ids.issuperset(e.ids))
        found |= {Fault(table, extent.recording) for extent in lacking}
    try:
        db.verified.discard(table)
        db.verify(table)
    except (DamageError, sqlite3.DatabaseError):
        return found or {Fault(table)}
    return found


def _faults_of_speech(db: Snapshot) -> set[Fault]:
    found = {fault for table in SPEECH_TABLES for fault in _faults_of(db, table)}
    for row, sound in readable_rows(db, "tracks") if not found else ():
        try:
            if sound and row[-2]:
                tracks.lattices(db, *row[:2])
        except (DamageError, sqlite3.DatabaseError):
            found.add(Fault("lattices", row[0]))
    return found


def faults(db: Snapshot) -> set[Fault]:
    """All the damage in an archive of the current format."""
    if any(db.columns(table) != columns for table, columns in schema.columns().items()):
        raise BeyondRepairError
    others = (table for table in schema.tables() if table not in SPEECH_TABLES)
    found = _faults_of_speech(db).union(*(_faults_of(db, table) for table in others))
    with suppress(DamageError, sqlite3.DatabaseError):
        schema.verify(db)
        db.stamp("")
        if found or db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]:
            return found
    return found | {Fault("")}


def to_decode_again(db: Snapshot, verify: bool) -> set[int]:
    """The recordings that lost speech in a repair, and with `verify`, those that would."""
    incomplete = {each.id for each in recordings.every(db) if each.model.endswith(INCOMPLETE)}
    damaged = _faults_of_speech(db) if verify else ()
    return incomplete | {fault.recording for fault in damaged if fault.recording}


def names_and_paths(db: Snapshot) -> dict[int, tuple[str, bytes]]:
    """Of every recording that can be reached, damaged or not, by id."""
    return {
        number: (name, path) if sound else (db.name_of(number) or "", b"")
        for (number, name, path, *_), sound in readable_rows(db, "recordings")
    }


def rebuild_indexes(db: Snapshot) -> None:
    """SQLite will not delete a row that no longer agrees with its table's indexes."""
    for table in schema.counted_tables():
        db.execute(f"REINDEX main.{table}")
