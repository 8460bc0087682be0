"""Copies what is sound of a damaged archive into a new database, and derives the rest again."""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Collection
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from indexer.store import catalogue, extents, fragments, passages, recordings, schema, turns
from indexer.store.checking import INCOMPLETE, Fault, readable_rows
from indexer.store.extents import SEARCHED, SET_ASIDE, Extent
from indexer.store.passage_coding import Passage, restore
from indexer.store.recordings import COLUMNS, Recording
from indexer.store.snapshot import Row, Snapshot
from sdr.common.errors import SdrError
from sdr.common.files import written_whole
from sdr.common.time import LATEST, Seconds, seconds

NOT_COPIED = ("row_counts", "stamps", "shards", "extents", "kept_searches", "kept_mentions")
UNKNOWN = Recording(0, "", b"", b"", 0, 0, "", "", "{}", 0, 0, 0, 0, "[]")
ExtentKey = tuple[int, int, str]  # a recording, a track, and the table of its passages


def repair(old: Snapshot, faults: Collection[Fault], kept: Path) -> set[int]:
    """Rewrites `old`, after copying it as it is to `kept`.

    Returns the recordings whose texts must be mixed in again.
    """
    version = old.execute("PRAGMA data_version").fetchone()
    with (
        TemporaryDirectory(".partial", ".", kept.parent) as scratch,
        closing(schema.create(Path(scratch, "repaired"))) as new,
    ):
        new.executescript("PRAGMA journal_mode = OFF; PRAGMA foreign_keys = OFF; BEGIN")
        new.verified = set(schema.tables())
        to_mix = _salvage(old, new, {fault.table for fault in faults})
        schema.recount(new)
        new.commit()
        with written_whole(kept) as partial, closing(sqlite3.connect(partial)) as copy:
            old.backup(copy)
        if version != old.execute("PRAGMA data_version").fetchone():
            raise SdrError("The archive was edited during the repair; run it again.")
        new.backup(old)  # in one transaction, and unlike a rename, safe beside open readers
    return to_mix


def _salvage(old: Snapshot, new: Snapshot, damaged: set[str]) -> set[int]:
    for table in schema.tables():
        if table not in NOT_COPIED:
            rows = (row for row, sound in readable_rows(old, table) if sound)
            marks = ", ".join("?" * len(new.columns(table)))
            new.executemany(f"INSERT OR IGNORE INTO {table} VALUES ({marks})", rows)
    for (table, last), _ in readable_rows(old, "sqlite_sequence"):  # no id is ever used twice
        if isinstance(last, int) and last < 1 << 40:
            last = max(last, new.next_id(table) - 1)
            new.execute("DELETE FROM sqlite_sequence WHERE name = ?", (table,))
            new.execute("INSERT INTO sqlite_sequence VALUES (?, ?)", (table, last))
    lost = _list_passages(old, new, bool(damaged & {SEARCHED, SET_ASIDE}))
    _recover_recordings(old, new, {recording for recording, _, _ in lost})
    to_mix = set()
    for (recording, track, home), times in lost.items():
        if home == SEARCHED and extents.find(new, recording, track, SET_ASIDE):
            to_mix.add(recording)
        else:
            _mark_incomplete(new, recording, times)
    _recover_tracks(new)
    _derive(new, damaged, lost)
    for table in schema.tables():  # parents come first
        for _, _, parent, column, *_ in new.execute(f"PRAGMA foreign_key_list({table})").fetchall():
            key = new.columns(parent)[0]
            new.execute(f"DELETE FROM {table} WHERE {column} NOT IN (SELECT {key} FROM {parent})")
    return to_mix


def _list_passages(old: Snapshot, new: Snapshot, any_lost: bool) -> dict[ExtentKey, list[Seconds]]:
    """Writes the extents. Returns the tracks that lack passages, with their starts if known."""
    listed = {row[:3]: Extent(*row[:-1]) for row, sound in readable_rows(old, "extents") if sound}
    held: dict[ExtentKey, dict[int, int]] = defaultdict(dict, {place: {} for place in listed})
    for home in (SEARCHED, SET_ASIDE):
        rows = new.execute(f"SELECT id, recording, track, start FROM {home} ORDER BY id")
        for number, recording, track, start in rows:
            held[recording, track, home][number] = start
    lost = {}
    for place, starts in held.items():
        first, last = min(starts, default=0), max(starts, default=0)
        if extent := listed.get(place):
            expected = zip(extent.ids, extent.starts, strict=True)
            if times := [seconds(start) for number, start in expected if number not in starts]:
                lost[place] = times
        elif any_lost or last + 1 - first > len(starts):
            lost[place] = []
        if starts and last + 1 - first > len(starts):
            first = _renumbered(new, place[2], list(starts))
        extents.add(new, *place, first, list(starts.values()))
    return lost


def _renumbered(db: Snapshot, table: str, ids: list[int]) -> int:
    """Gives passages consecutive ids again, and returns the first."""
    first = db.next_id(table)
    for number, former in enumerate(ids, first):
        row = passages.sound_row(db, table, former) or ()
        db.execute(f"DELETE FROM {table} WHERE id = ?", (former,))
        db.put(table, (number, *row[1:]))
    return first


def _recover_recordings(old: Snapshot, new: Snapshot, owners: set[int]) -> None:
    """A recording whose own row is damaged or lost keeps its speech, under what can be read."""
    unsound = {row[0]: row for row, sound in readable_rows(old, "recordings") if not sound}
    owned = new.execute("SELECT recording FROM tracks UNION SELECT recording FROM extents")
    names = recordings.names(new)
    for number in sorted(owners.union(*owned) - names.keys()):
        name = old.name_of(number)
        if not name or name in names.values():
            name = f"recovered {number}"
        recording = _plausible(unsound.get(number, ()))
        facts = "SELECT total(speech), coalesce(avg(clarity), 0) FROM tracks WHERE recording = ?"
        speech, clarity = new.execute(facts, (number,)).fetchone()
        heard = passages.joined_network(new, number).sets["end"].max(initial=0)
        duration = max(recording.duration, seconds(int(heard)))
        known = {"id": number, "name": name, "speech": speech, "clarity": clarity}
        # With no time of modification, the next `index` reads the file and fills in its facts.
        recordings.write_row(new, replace(recording, **known, duration=duration, modified=0))
        names[number] = name


def _plausible(row: Row) -> Recording:
    """A damaged row, with those fields that are still of the right form."""
    fields: dict[str, Any] = {}
    for (name, kind), value in zip(COLUMNS.items(), row, strict=False):
        empty = getattr(UNKNOWN, name)
        with suppress(ValueError, SdrError):
            if not isinstance(value, kind) or (kind is float and not 0 <= value < LATEST):
                continue
            if empty in ("{}", "[]") and type(json.loads(value)) is not type(json.loads(empty)):
                continue
            fields[name] = catalogue.checked({name: value}).get(name, value)
    return replace(UNKNOWN, **fields)


def _mark_incomplete(db: Snapshot, number: int, times: list[Seconds]) -> None:
    recording = recordings.get(db, number)
    damage = json.dumps(sorted({*json.loads(recording.damage), *times}))
    model = recording.model.removesuffix(INCOMPLETE) + INCOMPLETE
    recordings.write_row(db, replace(recording, model=model, damage=damage))


def _recover_tracks(db: Snapshot) -> None:
    """Stands in for lost rows of tracks, and drops the lattices of a track that lost any."""
    for recording in list(recordings.every(db)):
        own = "WHERE recording = ?", (recording.id,)
        rows = {row[1]: row for row in db.select("tracks", *own)}
        last = max([0, *rows, *(row[1] for row in db.select("extents", *own))])
        for track in range(last + 1):
            key, whose = (recording.id, track), "WHERE recording = ? AND track = ?"
            (lattices,) = db.execute(f"SELECT count(*) FROM lattices {whose}", key).fetchone()
            row = rows.get(track)
            if not row or row[-1] != lattices:
                stand_in = *key, recording.stream, "[]", recording.speech, recording.clarity, "[]"
                for table in ("lattices", "tracks"):
                    db.execute(f"DELETE FROM {table} {whose}", key)
                db.put("tracks", (*(row[:-1] if row else stand_in), 0))
                _mark_incomplete(db, recording.id, [])


def _derive(db: Snapshot, damaged: set[str], renumbered: Collection[ExtentKey]) -> None:
    """Fills the tables that only repeat what the passages hold."""
    for extent in list(extents.every(db)):
        own = extent.recording, extent.track
        if "latin_words" in damaged or extent[:3] in renumbered:
            passages.write(db, *own, passages.network(db, *own), passages.transcript(db, *own))
        if "turns" in damaged:
            turns.write(db, *own, passages.transcript(db, *own))
    if "fragments" in damaged:
        for row in passages.every(db):
            fragments.add(db, restore(Passage(*row[3:])).crossings["key"])
