"""Where the terms of saved lists were found. It only saves searching, and is not exported."""

import json
from collections.abc import Collection, Mapping
from typing import NamedTuple

from indexer.store import recordings
from indexer.store.extents import SEARCHED
from indexer.store.part import Part
from indexer.store.snapshot import Row, Snapshot

SCHEMA = """
CREATE TABLE kept_searches (
    term TEXT PRIMARY KEY,  -- with its aliases
    method TEXT NOT NULL,
    last_passage INTEGER NOT NULL,
    marks TEXT NOT NULL,  -- JSON
    checksum INTEGER NOT NULL
);
CREATE TABLE kept_mentions (
    term TEXT NOT NULL REFERENCES kept_searches ON DELETE CASCADE,
    recording INTEGER NOT NULL REFERENCES recordings ON DELETE CASCADE,
    found BLOB NOT NULL,  -- rows whose form is part of the search's method
    checksum INTEGER NOT NULL,
    PRIMARY KEY (term, recording)
) WITHOUT ROWID;
CREATE INDEX kept_mentions_by_recording ON kept_mentions (recording);
"""


class KeptSearch(NamedTuple):
    """What a term's kept mentions depend on."""

    method: str  # how the term was read, and by which code it was searched
    last_passage: int
    marks: frozenset[Row]  # each begins with its recording


def search_of(db: Snapshot, term: str) -> KeptSearch | None:
    if row := db.find("kept_searches", term=term):
        return KeptSearch(row[1], row[2], frozenset(map(tuple, json.loads(row[3]))))
    return None


def found(db: Snapshot, term: str, after: int = 0) -> dict[int, bytes]:
    """A term's mentions in each recording that has a passage later than `after`."""
    later = (
        "SELECT 1 FROM extents WHERE recording = kept_mentions.recording AND +home = ? AND last > ?"
    )
    db.verify("extents")
    rows = db.select(
        "kept_mentions", f"WHERE term = ? AND EXISTS ({later})", (term, SEARCHED, after)
    )
    return {recording: stored for _, recording, stored in rows}


def update(
    db: Snapshot,
    term: str,
    search: KeptSearch,
    searched: Collection[int] | None,
    mentions: Mapping[int, bytes],
) -> None:
    """Replaces what is kept for the recordings that were searched. None stands for them all."""
    db.execute(
        "DELETE FROM kept_mentions WHERE term = ?"
        + " AND recording IN (SELECT value FROM json_each(?))" * (searched is not None),
        (term,) if searched is None else (term, json.dumps(list(searched))),
    )
    renewed = ", ".join(f"{name} = excluded.{name}" for name in (*KeptSearch._fields, "checksum"))
    row = term, search.method, search.last_passage, json.dumps(list(search.marks))
    db.put("kept_searches", row, f"(term) DO UPDATE SET {renewed}")
    for number, stored in mentions.items():
        if recordings.find(db, number):  # it may have been removed during the search
            db.put("kept_mentions", (term, number, stored))


def keep_only(db: Snapshot, terms: Collection[str]) -> None:
    others = "term NOT IN (SELECT value FROM json_each(?))"
    for table in ("kept_mentions", "kept_searches"):
        db.execute(f"DELETE FROM {table} WHERE {others}", (json.dumps(list(terms)),))


def forget_all(db: Snapshot) -> None:
    """Starts afresh, even if rows have gone missing."""
    for table in ("kept_mentions", "kept_searches"):
        db.execute(f"DELETE FROM {table}")
        db.execute("UPDATE row_counts SET rows = 0 WHERE name = ?", (table,))


PART = Part(SCHEMA)
