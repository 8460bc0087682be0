"""Queries and judgements that are kept in the archive."""

from collections import defaultdict
from collections.abc import Iterable

from indexer.evaluation.trec import Qrels, Queries
from indexer.search.hits import Hit
from indexer.store import recordings
from indexer.store.database import Connection, renew
from sdr.common.time import Seconds

WHOLE = -1.0  # in place of a hit's start
SAME_HIT: Seconds = 0.5  # so that a mark survives decoding again


def _tidy(text: str) -> str:
    return " ".join(text.split())


def query_id(db: Connection, text: str) -> str | None:
    row = db.execute("SELECT id FROM queries WHERE text = ? ORDER BY id", (_tidy(text),)).fetchone()
    return row and row[0]


def add_query(db: Connection, text: str, wanted: str = "") -> str:
    """Its id: `wanted`, unless another query has that."""
    text = _tidy(text)
    if not wanted and (known := query_id(db, text)):
        return known
    key, number = wanted or "q1", 1
    while db.execute("SELECT 1 FROM queries WHERE id = ? AND text != ?", (key, text)).fetchone():
        number += 1
        key = f"{wanted}_{number}" if wanted else f"q{number}"
    db.execute("INSERT OR IGNORE INTO queries VALUES (?, ?)", (key, text))
    return key


def record(db: Connection, key: str, recording: int, start: Seconds, relevant: int | None) -> None:
    """None takes a judgement back."""
    db.execute(
        "DELETE FROM judgements WHERE query = ? AND recording = ? AND abs(start - ?) < ?",
        (key, recording, start, SAME_HIT),
    )
    if relevant is not None:
        db.execute("INSERT INTO judgements VALUES (?, ?, ?, ?)", (key, recording, start, relevant))
    renew(db, "judgements")


def save(db: Connection, queries: Queries, qrels: Qrels) -> None:
    """Adds to what is kept. Judgements of unknown queries and recordings are passed over."""
    numbers = {name: number for number, name in recordings.names(db).items()}
    for wanted in sorted(queries.keys() & qrels):
        key = add_query(db, queries[wanted], wanted)
        for name, grade in qrels[wanted].items():
            if name in numbers:
                record(db, key, numbers[name], WHOLE, grade)


def load(db: Connection, only: str | None = None) -> tuple[Queries, Qrels]:
    """A recording is relevant if any of its hits is. Marks on hits overrule an uploaded grade."""
    queries: Queries = {}
    qrels: Qrels = {}
    for key, text, name, grade in db.execute(
        "SELECT query, text, name, "
        "coalesce(max(relevant) FILTER (WHERE start >= 0), max(relevant)) FROM judgements "
        "JOIN queries ON queries.id = query JOIN recordings ON recordings.id = recording "
        "WHERE ?1 IS NULL OR query = ?1 GROUP BY query, recording",
        (only,),
    ):
        queries[key] = text
        qrels.setdefault(key, {})[name] = grade
    return queries, qrels


def verdicts(db: Connection, key: str, hits: Iterable[Hit]) -> dict[Hit, bool]:
    """Those of the hits that have been marked for a query."""
    marks = defaultdict(list)
    for recording, start, grade in db.execute(
        "SELECT recording, start, relevant FROM judgements WHERE query = ?", (key,)
    ):
        marks[recording].append((start, grade > 0))
    return {
        hit: relevant
        for hit in hits
        for start, relevant in marks[hit.recording_id]
        if abs(start - hit.start) < SAME_HIT
    }
