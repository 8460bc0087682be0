"""Hits that people marked right or wrong. In exports they share a table with the uploads."""

import json
from collections.abc import Callable, Collection, Iterable, Iterator
from itertools import count
from typing import NamedTuple

from indexer.store import recordings, uploads
from indexer.store.part import ExportTable, Imported, Part
from indexer.store.snapshot import Row, Snapshot
from indexer.store.uploads import Qrels, Queries
from sdr.common.time import Seconds

SAME_HIT: Seconds = 0.35  # a mark survives decoding again, and keeps off a word said twice
WHOLE = -1.0  # in an export, the start of an uploaded judgement, which is of a whole recording
UNNAMED = "earlier uploads"  # format 1 kept them together
SCHEMA = """
CREATE TABLE queries (id TEXT PRIMARY KEY, text TEXT NOT NULL, checksum INTEGER NOT NULL);
CREATE TABLE judgements (
    query TEXT NOT NULL REFERENCES queries ON DELETE CASCADE,
    recording INTEGER NOT NULL REFERENCES recordings ON DELETE CASCADE,
    track INTEGER NOT NULL,
    start REAL NOT NULL,
    relevant INTEGER NOT NULL,
    checksum INTEGER NOT NULL,
    PRIMARY KEY (query, recording, track, start)
);
CREATE INDEX judgements_by_recording ON judgements (recording);
"""


Renumbering = Callable[[int, Seconds], int]  # from a former track and a time to the present track


class Place(NamedTuple):
    """Where a hit begins."""

    recording: int
    track: int
    start: Seconds


def queries(db: Snapshot) -> Queries:
    """The queries that have marks, oldest first."""
    db.verify("judgements")
    marked = "WHERE id IN (SELECT query FROM judgements) ORDER BY rowid"
    return dict(db.select("queries", marked))


def add_query(db: Snapshot, text: str, wanted: str = "") -> str:
    """The id of the query with that text. A new one gets `wanted`, if that is free."""
    texts: Queries = dict(db.select("queries"))
    for key, known in texts.items():
        if known == text:
            return key
    if not wanted or wanted in texts:
        wanted = next(key for number in count(1) if (key := f"q{number}") not in texts)
    db.put("queries", (wanted, text))
    return wanted


def marks(db: Snapshot, key: str) -> dict[Place, bool]:
    """Whether each marked hit of a query is right."""
    rows = db.select("judgements", "WHERE query = ?", (key,))
    return {Place(*place): grade > 0 for _, *place, grade in rows}


def unmark(db: Snapshot, key: str, place: Place) -> bool:
    """Takes a query's mark off a hit, and returns whether it had one."""
    db.renew("judgements")
    near = "query = ? AND recording = ? AND track = ? AND abs(start - ?) < ?"
    return db.execute(f"DELETE FROM judgements WHERE {near}", (key, *place, SAME_HIT)).rowcount > 0


def mark(db: Snapshot, key: str, place: Place, relevant: bool) -> None:
    unmark(db, key, place)
    db.put("judgements", (key, *place, relevant))


def move_marks(db: Snapshot, recording: int, track_of: Renumbering) -> None:
    """Puts each of a recording's marks on the track that now holds its speech."""
    rows = list(db.select("judgements", "WHERE recording = ?", (recording,)))
    db.execute("DELETE FROM judgements WHERE recording = ?", (recording,))
    for key, _, track, start, grade in rows:
        db.put("judgements", (key, recording, track_of(track, start), start, grade), "DO NOTHING")
    db.renew("judgements")


def count_in(db: Snapshot, numbers: Collection[int]) -> int:
    """How many marks these recordings have."""
    db.verify("judgements")
    among = "SELECT count(*) FROM judgements WHERE recording IN (SELECT value FROM json_each(?))"
    return db.execute(among, (json.dumps(list(numbers)),)).fetchone()[0]


def _exported(db: Snapshot) -> Iterator[Row]:
    names = recordings.names(db)
    for key, text in queries(db).items():
        for (number, track, start), relevant in marks(db, key).items():
            yield key, text, names[number], start, int(relevant), track, ""
    for upload, asked, qrels in uploads.contents(db):
        for key, grades in qrels.items():
            for name, grade in grades.items():
                yield key, asked[key], name, WHOLE, grade, 0, upload


def _merge(db: Snapshot, rows: list[Row], imported: Imported) -> None:
    _add(db, rows, imported.ids)


def _add(db: Snapshot, rows: list[Row], ids: dict[str, int]) -> None:
    """Adds rows in the form of an export. The archive's own marks and uploads overrule them."""
    keys: dict[str, str] = {}
    for key, text, name, start, grade, track, _ in rows:
        if start != WHOLE:
            keys[text] = keys.get(text) or add_query(db, text, key)
            db.put("judgements", (keys[text], ids[name], track, start, grade), "DO NOTHING")
    db.renew("judgements")
    names = recordings.names(db)
    renamed = {name: names[number] for name, number in ids.items()}
    _merge_uploads(db, (row for row in rows if row[3] == WHOLE), renamed)


def _merge_uploads(db: Snapshot, rows: Iterable[Row], renamed: dict[str, str]) -> None:
    theirs: dict[str, tuple[Queries, Qrels]] = {}
    for key, text, name, _, grade, _, upload in rows:
        asked, qrels = theirs.setdefault(upload or UNNAMED, ({}, {}))
        asked[key] = text
        qrels.setdefault(key, {})[renamed.get(name) or name] = grade
    ours = {name: (asked, qrels) for name, asked, qrels in uploads.contents(db)}
    for name, content in reversed(theirs.items()):
        if content not in ours.values():
            free = recordings.numbered(name, ours)
            uploads.save(db, free, *content, overruling=False)
            ours[free] = content


def _from_format_1(db: Snapshot) -> None:
    rows = db.execute(
        "SELECT query, text, name, start, relevant, 0, '' FROM old_judgements "
        "JOIN old_queries ON query = old_queries.id JOIN recordings ON recording = recordings.id "
        "ORDER BY query"
    )
    ids = {name: number for number, name in recordings.names(db).items()}
    _add(db, rows.fetchall(), ids)


_COLUMNS = {
    "query": str,
    "text": str,
    "recording": str,
    "start": float,
    "relevant": int,
    "track": int,
    "upload": str,
}
PART = Part(
    SCHEMA + uploads.SCHEMA,
    _from_format_1,
    (ExportTable("judgements", _COLUMNS, _exported, _merge),),
)
