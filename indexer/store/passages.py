"""The rows of passages: what is searched, and the machine's own where a text was mixed in."""

import json
import math
import sqlite3
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice, takewhile
from typing import NamedTuple

from indexer.store import extents, fragments, latin_words
from indexer.store.extents import SEARCHED, SET_ASIDE
from indexer.store.part import Part
from indexer.store.passage_coding import Passage, cut, restore, tokens_in, widened_sets
from indexer.store.snapshot import DamageError, Row, Snapshot
from sdr.common.errors import SdrError
from sdr.common.time import FRAME_RATE, Frames, Seconds
from sdr.lattice.network import Network
from sdr.text.tokens import Token

# They are read by id alone; `extents` says which ids there are.
SCHEMA = "".join(
    f"""
CREATE TABLE {table} (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    recording INTEGER NOT NULL,
    track INTEGER NOT NULL,
    start INTEGER NOT NULL,
    sets BLOB NOT NULL,
    arcs BLOB NOT NULL,
    crossings BLOB NOT NULL,
    tokens BLOB NOT NULL,
    checksum INTEGER NOT NULL
);
"""
    for table in (SEARCHED, SET_ASIDE)
)
AT_ONCE = 256  # rows


class PassageRow(NamedTuple):
    """A `Passage` with its place in the archive."""

    id: int
    recording: int
    track: int
    start: Frames
    sets: bytes
    arcs: bytes
    crossings: bytes
    tokens: bytes


def sound_row(db: Snapshot, table: str, number: int) -> Row | None:
    """None if it is absent or damaged."""
    with suppress(DamageError, sqlite3.DatabaseError):
        return db.find(table, id=number)
    return None


def _rows(db: Snapshot, table: str, ids: Iterable[int]) -> Iterator[PassageRow]:
    """`ids` ascend. Raises DamageError at one that should exist, and is absent or damaged."""
    clauses, waiting = "WHERE id IN (SELECT value FROM json_each(?))", iter(ids)
    while batch := list(islice(waiting, AT_ONCE)):
        found = {}
        with suppress(DamageError, sqlite3.DatabaseError):  # each is then tried alone, below
            found = {row[0]: row for row in db.select(table, clauses, (json.dumps(batch),))}
        for number in batch:
            if row := found.get(number) or sound_row(db, table, number):
                yield PassageRow._make(row)
            elif extent := extents.holding(db, number, table):
                raise DamageError(table, db.name_of(extent.recording))


def every(db: Snapshot) -> Iterator[PassageRow]:
    """In order of id."""
    return _rows(db, SEARCHED, chain.from_iterable(extent.ids for extent in extents.every(db)))


def with_ids(db: Snapshot, ids: Sequence[int]) -> Iterator[PassageRow]:
    """Those that exist, in order of id."""
    return _rows(db, SEARCHED, sorted(set(ids)))


def ids_between(db: Snapshot, after: int, before: int, limit: int) -> list[int]:
    ids = (n for extent in extents.every(db, SEARCHED, after) for n in extent.ids if n > after)
    return list(islice(takewhile(lambda number: number < before, ids), limit))


def _reaching(
    db: Snapshot, table: str, recording: int, track: int, start: Seconds, end: Seconds
) -> Iterator[Passage]:
    """The passages that hold a stretch, from the last that begins before it."""
    if extent := extents.find(db, recording, track, table):
        starts = extent.starts
        earliest = starts[max(bisect_left(starts, start * FRAME_RATE) - 1, 0)]
        ids = extent.ids[bisect_left(starts, earliest) : bisect_right(starts, end * FRAME_RATE)]
        yield from (Passage(*row[3:]) for row in _rows(db, table, ids))


def network(
    db: Snapshot,
    recording: int,
    track: int = 0,
    start: Seconds = 0,
    end: Seconds = math.inf,
    table: str = SEARCHED,
) -> Network:
    """A track's whole network, or the passages that reach into a stretch."""
    return Network.join(list(map(restore, _reaching(db, table, recording, track, start, end))))


def joined_network(db: Snapshot, recording: int) -> Network:
    """The networks of all a recording's tracks, end to end, for counting its terms."""
    rows = (row for e in extents.of_recording(db, recording) for row in _rows(db, SEARCHED, e.ids))
    return Network.join([restore(Passage(*row[3:])) for row in rows])


def transcript(
    db: Snapshot,
    recording: int,
    track: int = 0,
    start: Seconds = 0,
    end: Seconds = math.inf,
    table: str = SEARCHED,
) -> list[Token]:
    """A track's tokens, or those that begin from `start` on and before `end`."""
    found = _reaching(db, table, recording, track, start, end)
    return [token for passage in found for token in tokens_in(passage, start, end)]


def write(
    db: Snapshot,
    recording: int,
    track: int,
    network: Network,
    tokens: Sequence[Token],
    table: str = SEARCHED,
) -> None:
    """Replaces a track's passages. Callers outside the store go through `tracks`."""
    forget(db, recording, track, table)
    first, parts = db.next_id(table), cut(network, tokens)
    for number, passage in enumerate(parts, first):
        db.put(table, (number, recording, track, *passage))
    extents.add(db, recording, track, table, first, [part.start for part in parts])
    for run in latin_words.runs(tokens) if table == SEARCHED else ():
        place = bisect_right(parts, run[0].start_frame, 1, key=lambda part: part.start) - 1
        latin_words.add(db, first + place, recording, run)
    fragments.add(db, network.crossings["key"])


def forget(db: Snapshot, recording: int, track: int, table: str = SEARCHED) -> None:
    """Deletes a track's passages, damaged or not."""
    try:
        extent = extents.find(db, recording, track, table)
        first, last = (extent.first, extent.last) if extent else (None, None)
    except DamageError:
        scan = f"SELECT min(id), max(id) FROM {table} WHERE recording = ? AND track = ?"
        first, last = db.execute(scan, (recording, track)).fetchone()
    db.execute(f"DELETE FROM {table} WHERE id BETWEEN ? AND ?", (first, last))
    own = "recording = ? AND track = ? AND home = ?"
    db.execute(f"DELETE FROM extents WHERE {own}", (recording, track, table))
    db.renew("passages")


def _from_format_1(db: Snapshot) -> None:
    """Old rows go as they are copied, so that their pages are used again."""
    earliest = f"SELECT * FROM old_passages ORDER BY id LIMIT {AT_ONCE}"
    starts: dict[int, tuple[int, list[Frames]]] = {}
    while rows := db.execute(earliest).fetchall():
        db.execute("DELETE FROM old_passages WHERE id <= ?", rows[-1][:1])
        for number, recording, start, sets, arcs, crossings in rows:
            with suppress(SdrError):  # one that is damaged is left out, and so reported as missing
                restore(passage := Passage(start, widened_sets(sets), arcs, crossings, b""))
                db.put(SEARCHED, (number, recording, 0, *passage))
            starts.setdefault(recording, (number, []))[1].append(start)
    for recording, (first, own) in starts.items():
        extents.add(db, recording, 0, SEARCHED, first, own)


PART = Part(SCHEMA + latin_words.SCHEMA, _from_format_1)
