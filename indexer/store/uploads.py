"""Sets of queries with TREC judgements, each kept whole under a name."""

from collections.abc import Iterator
from typing import NamedTuple

from indexer.store import recordings
from indexer.store.snapshot import Snapshot
from sdr.common.errors import SdrError

# A judgement outlives its recording, or comes before it, and then counts as a miss.
SCHEMA = """
CREATE TABLE uploads (
    id INTEGER PRIMARY KEY,  -- of two uploads that hold a query, the higher one judges it
    name TEXT NOT NULL UNIQUE,
    checksum INTEGER NOT NULL
);
CREATE TABLE uploaded_queries (
    upload INTEGER NOT NULL REFERENCES uploads ON DELETE CASCADE,
    query TEXT NOT NULL,
    text TEXT NOT NULL,
    checksum INTEGER NOT NULL,
    PRIMARY KEY (upload, query)
);
CREATE TABLE uploaded_judgements (
    upload INTEGER NOT NULL REFERENCES uploads ON DELETE CASCADE,
    query TEXT NOT NULL,
    name TEXT NOT NULL,  -- as the file has it
    recording INTEGER NOT NULL,  -- that had the name then, or 0; it is followed when renamed
    relevant INTEGER NOT NULL,
    checksum INTEGER NOT NULL,
    PRIMARY KEY (upload, query, name)
);
"""

Queries = dict[str, str]  # texts, by id
Qrels = dict[str, dict[str, int]]  # grades, by query and then by the recording's name


class Upload(NamedTuple):
    name: str
    queries: int
    judgements: int


class UploadedQuery(NamedTuple):
    upload: int
    id: str
    text: str


def _names(db: Snapshot) -> dict[int, str]:
    return dict(db.select("uploads", "ORDER BY id"))


def every(db: Snapshot) -> list[Upload]:
    """Oldest first."""
    db.verify("uploaded_judgements")
    sizes = "SELECT count(DISTINCT query), count(*) FROM uploaded_judgements WHERE upload = ?"
    return [Upload(name, *db.execute(sizes, (n,)).fetchone()) for n, name in _names(db).items()]


def queries(db: Snapshot) -> list[UploadedQuery]:
    """Those of all uploads, oldest first."""
    return [UploadedQuery(*row) for row in db.select("uploaded_queries", "ORDER BY upload, rowid")]


def grades(
    db: Snapshot, query: UploadedQuery, names: dict[int, str] | None = None
) -> dict[str, int]:
    """By each recording's present name. For many queries, give `recordings.names`."""
    rows = list(db.select("uploaded_judgements", "WHERE upload = ? AND query = ?", query[:2]))
    if names is None:
        names = {r.id: r.name for row in rows if (r := recordings.find(db, row[3]))}
    return {names.get(number) or name: grade for _, _, name, number, grade in rows}


def contents(db: Snapshot) -> Iterator[tuple[str, Queries, Qrels]]:
    """Each upload's name, queries and judgements, oldest first."""
    names, asked = recordings.names(db), queries(db)
    for number, name in _names(db).items():
        own = [query for query in asked if query.upload == number]
        yield name, {q.id: q.text for q in own}, {q.id: grades(db, q, names) for q in own}


def save(db: Snapshot, name: str, asked: Queries, qrels: Qrels, overruling: bool = True) -> None:
    """Replaces the upload of that name. Only queries that have judgements are kept.

    Where other uploads hold the same query, this one's judgements are used if it is `overruling`.
    """
    db.execute("DELETE FROM uploads WHERE name = ?", (name,))
    others = _names(db)
    number = max(others, default=0) + 1 if overruling else min(others, default=0) - 1
    db.put("uploads", (number, name))
    ids = {recording: key for key, recording in recordings.names(db).items()}
    for key in filter(qrels.get, asked):
        db.put("uploaded_queries", (number, key, asked[key]))
        for recording, grade in qrels[key].items():
            db.put("uploaded_judgements", (number, key, recording, ids.get(recording, 0), grade))
    db.renew("uploads")


def delete(db: Snapshot, name: str) -> None:
    if not db.execute("DELETE FROM uploads WHERE name = ?", (name,)).rowcount:
        held = ", ".join(_names(db).values()) or "none"
        raise SdrError(f"The archive has no uploaded judgements called {name}; it has {held}.")
    db.renew("uploads")
