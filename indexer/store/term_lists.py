"""Saved lists of terms, and which of their mentions each reader has been given."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from indexer.store import recordings
from indexer.store.judgements import Place, Renumbering
from indexer.store.part import ExportTable, Imported, Part
from indexer.store.snapshot import Row, Snapshot
from sdr.common.errors import SdrError

SCHEMA = """
CREATE TABLE term_lists (
    name TEXT PRIMARY KEY,
    terms TEXT NOT NULL,  -- JSON
    checksum INTEGER NOT NULL
);
CREATE TABLE list_readers (
    list TEXT NOT NULL,
    reader TEXT NOT NULL,
    last_passage INTEGER NOT NULL,  -- the archive's, when mentions were last acknowledged
    checksum INTEGER NOT NULL,
    PRIMARY KEY (list, reader)
);
-- So that a recording that grew, or was corrected or decoded again, gives only what is new in it.
CREATE TABLE acknowledged_mentions (
    list TEXT NOT NULL,
    reader TEXT NOT NULL,
    recording INTEGER NOT NULL REFERENCES recordings ON DELETE CASCADE,
    mentions TEXT NOT NULL,  -- JSON: each one's term, track and start
    checksum INTEGER NOT NULL,
    PRIMARY KEY (recording, list, reader)
);
"""


class Term(NamedTuple):
    """Something whose mentions are counted, and its other names."""

    term: str
    aliases: tuple[str, ...] = ()


class Reader(NamedTuple):
    """Someone who follows a list's new mentions. Terms that are not saved have the list ''."""

    list: str
    name: str


def _terms(stored: str) -> list[Term]:
    return [Term(term, tuple(aliases)) for term, aliases in json.loads(stored)]


def every(db: Snapshot) -> dict[str, list[Term]]:
    """In order of name."""
    return {name: _terms(stored) for name, stored in db.select("term_lists", "ORDER BY name")}


def get(db: Snapshot, name: str) -> list[Term]:
    if row := db.find("term_lists", name=name):
        return _terms(row[1])
    raise SdrError(
        f"The archive has no list called {name}; it has {', '.join(every(db)) or 'none'}."
    )


def save(db: Snapshot, name: str, terms: Sequence[Term]) -> None:
    """Replaces the list of that name. Its readers keep their places."""
    db.execute("DELETE FROM term_lists WHERE name = ?", (name,))
    db.put("term_lists", (name, json.dumps(terms, ensure_ascii=False)))


def delete(db: Snapshot, name: str) -> None:
    get(db, name)
    db.execute("DELETE FROM term_lists WHERE name = ?", (name,))
    for table in ("list_readers", "acknowledged_mentions"):
        db.execute(f"DELETE FROM {table} WHERE list = ?", (name,))


def read_through(db: Snapshot, reader: Reader) -> int:
    """The last passage whose mentions the reader has acknowledged, or 0."""
    row = db.find("list_readers", list=reader.list, reader=reader.name)
    return row[2] if row else 0


def acknowledged(db: Snapshot, reader: Reader, recording: int) -> dict[str, list[Place]]:
    """A recording's mentions that the reader has had, by term."""
    found = defaultdict(list)
    row = db.find(
        "acknowledged_mentions", recording=recording, list=reader.list, reader=reader.name
    )
    for term, track, start in json.loads(row[3]) if row else ():
        found[term].append(Place(recording, track, start))
    return found


def acknowledge(
    db: Snapshot, reader: Reader, last_passage: int, mentions: Iterable[tuple[str, Place]]
) -> None:
    """Notes that the reader has had these mentions, and all that the passages so far hold."""
    last_passage = max(last_passage, read_through(db, reader))
    db.execute("DELETE FROM list_readers WHERE list = ? AND reader = ?", reader)
    db.put("list_readers", (*reader, last_passage))
    _add_mentions(db, reader, mentions)


def _add_mentions(db: Snapshot, reader: Reader, mentions: Iterable[tuple[str, Place]]) -> None:
    by_recording = defaultdict(set)
    for term, (recording, *place) in mentions:
        by_recording[recording].add((term, *place))
    own = "DELETE FROM acknowledged_mentions WHERE list = ? AND reader = ? AND recording = ?"
    for recording, added in by_recording.items():
        if recordings.find(db, recording):  # it may have been removed since the count
            for term, places in acknowledged(db, reader, recording).items():
                added.update((term, *place[1:]) for place in places)
            db.execute(own, (*reader, recording))
            stored = json.dumps(sorted(added), ensure_ascii=False)
            db.put("acknowledged_mentions", (*reader, recording, stored))


def move_acknowledged(db: Snapshot, recording: int, track_of: Renumbering) -> None:
    """Puts a recording's acknowledged mentions on the tracks that now hold their speech."""
    rows = list(db.select("acknowledged_mentions", "WHERE recording = ?", (recording,)))
    db.execute("DELETE FROM acknowledged_mentions WHERE recording = ?", (recording,))
    for name, reader, _, stored in rows:
        moved = (
            (term, Place(recording, track_of(track, start), start))
            for term, track, start in json.loads(stored)
        )
        _add_mentions(db, Reader(name, reader), moved)


def _exported_terms(db: Snapshot) -> Iterator[Row]:
    for name, terms in every(db).items():
        for term, aliases in terms:
            yield name, term, "\n".join(aliases)


def _merge_terms(db: Snapshot, rows: list[Row], _: Imported) -> None:
    """Lists of one name are joined, as are the aliases of one term."""
    lists = {name: dict(terms) for name, terms in every(db).items()}
    for name, term, aliases in rows:
        terms = lists.setdefault(name, {})
        terms[term] = tuple(dict.fromkeys([*terms.get(term, ()), *aliases.splitlines()]))
    for name, terms in lists.items():
        save(db, name, [Term(*each) for each in terms.items()])


def _exported_mentions(db: Snapshot) -> Iterator[Row]:
    names = recordings.names(db)
    for name, reader, recording, stored in db.select("acknowledged_mentions"):
        for term, *place in json.loads(stored):
            yield name, reader, term, names[recording], *place


def _merge_mentions(db: Snapshot, rows: list[Row], imported: Imported) -> None:
    by_reader = defaultdict(list)
    for name, reader, term, recording, *place in rows:
        by_reader[Reader(name, reader)].append((term, Place(imported.ids[recording], *place)))
    for reader, mentions in by_reader.items():
        _add_mentions(db, reader, mentions)


_TERMS = {"list": str, "term": str, "aliases": str}
_MENTIONS = {
    "list": str,
    "reader": str,
    "term": str,
    "recording": str,
    "track": int,
    "start": float,
}
PART = Part(
    SCHEMA,
    exported=(
        ExportTable("term_lists", _TERMS, _exported_terms, _merge_terms),
        ExportTable("acknowledged_mentions", _MENTIONS, _exported_mentions, _merge_mentions),
    ),
)
