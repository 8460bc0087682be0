"""The rows of passages: what is searched, and the machine's own where a text was mixed in."""

import json
import math
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from indexer.store import fragments, latin_words, shards
from indexer.store.part import Part
from indexer.store.passage_coding import Passage, cut, restore, tokens_in, widened_sets
from indexer.store.snapshot import Snapshot
from sdr.common.time import FRAME_RATE, Frames, Seconds
from sdr.lattice.network import Network
from sdr.text.tokens import Token

SEARCHED, SET_ASIDE = "passages", "machine_passages"
# A track's passages have consecutive ids, in order of time. A recording's need not.
SCHEMA = "".join(
    f"""
CREATE TABLE {table} (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    recording INTEGER NOT NULL REFERENCES recordings ON DELETE CASCADE,
    track INTEGER NOT NULL,
    start INTEGER NOT NULL,
    sets BLOB NOT NULL,
    arcs BLOB NOT NULL,
    crossings BLOB NOT NULL,
    tokens BLOB NOT NULL,
    checksum INTEGER NOT NULL
);
CREATE INDEX {table}_by_track ON {table} (recording, track, start);
"""
    for table in (SEARCHED, SET_ASIDE)
)
MIGRATED_AT_ONCE = 256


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


def count(db: Snapshot) -> int:
    return db.execute("SELECT count(*) FROM passages").fetchone()[0]


def every(db: Snapshot) -> Iterator[PassageRow]:
    """In order of id."""
    return map(PassageRow._make, db.select(SEARCHED, "ORDER BY id"))


def with_ids(db: Snapshot, ids: Sequence[int]) -> Iterator[PassageRow]:
    """Those that exist, in order of id."""
    clauses = "WHERE id IN (SELECT value FROM json_each(?)) ORDER BY id"
    return map(PassageRow._make, db.select(SEARCHED, clauses, (json.dumps(ids),)))


def ids_between(db: Snapshot, after: int, before: int, limit: int) -> list[int]:
    rows = db.execute(
        "SELECT id FROM passages WHERE id > ? AND id < ? ORDER BY id LIMIT ?",
        (after, before, limit),
    )
    return [number for (number,) in rows]


def id_ranges(db: Snapshot) -> dict[int, list[tuple[int, int]]]:
    """By recording: the first and last passage of each track that has any."""
    ranges: dict[int, list[tuple[int, int]]] = {}
    for recording, first, last in db.execute(
        "SELECT recording, min(id), max(id) FROM passages GROUP BY recording, track"
    ):
        ranges.setdefault(recording, []).append((first, last))
    return ranges


def _reaching(
    db: Snapshot, table: str, recording: int, track: int, start: Seconds, end: Seconds
) -> Iterator[Passage]:
    """The passages that hold a stretch, from the last that begins before it."""
    own = "recording = ?1 AND track = ?2"
    earliest = f"coalesce((SELECT max(start) FROM {table} WHERE {own} AND start < ?3), 0)"
    rows = db.select(
        table,
        f"WHERE {own} AND start BETWEEN {earliest} AND ?4 ORDER BY start, id",
        (recording, track, start * FRAME_RATE, end * FRAME_RATE),
    )
    return (Passage(*row[3:]) for row in rows)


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
    rows = db.select(SEARCHED, "WHERE recording = ? ORDER BY track, start, id", (recording,))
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
    for run in latin_words.runs(tokens) if table == SEARCHED else ():
        place = bisect_right(parts, run[0].start_frame, 1, key=lambda part: part.start) - 1
        latin_words.add(db, first + place, recording, run)
    fragments.add(db, network.crossings["key"])


def forget(db: Snapshot, recording: int, track: int, table: str = SEARCHED) -> None:
    own, values = f"FROM {table} WHERE recording = ? AND track = ?", (recording, track)
    first, last = db.execute(f"SELECT min(id), max(id) {own}", values).fetchone()
    if first and table == SEARCHED:
        shards.note_gone(db, first, last)
    db.execute(f"DELETE {own}", values)
    db.renew("passages")


def _from_format_1(db: Snapshot) -> None:
    """Old rows go as they are copied, so that their pages are used again."""
    earliest = f"SELECT * FROM old_passages ORDER BY id LIMIT {MIGRATED_AT_ONCE}"
    while rows := db.execute(earliest).fetchall():
        db.execute("DELETE FROM old_passages WHERE id <= ?", rows[-1][:1])
        for number, recording, start, sets, *blobs in rows:
            db.put(SEARCHED, (number, recording, 0, start, widened_sets(sets), *blobs, b""))


PART = Part(SCHEMA + latin_words.SCHEMA, _from_format_1)
