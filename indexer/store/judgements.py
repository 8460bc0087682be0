"""Queries and judgements that are kept in the archive."""

from collections import defaultdict
from collections.abc import Iterator

from indexer.store import recordings
from indexer.store.part import Frame, Imported, Part
from indexer.store.snapshot import Row, Snapshot
from sdr.common.time import Seconds

WHOLE = -1.0  # in place of a hit's start
SAME_HIT: Seconds = 0.5  # so that a judgement survives decoding again
SCHEMA = """
CREATE TABLE queries (id TEXT PRIMARY KEY, text TEXT NOT NULL, checksum INTEGER NOT NULL);
CREATE TABLE judgements (
    query TEXT NOT NULL REFERENCES queries ON DELETE CASCADE,
    recording INTEGER NOT NULL REFERENCES recordings ON DELETE CASCADE,
    start REAL NOT NULL,  -- of the judged hit, or -1 for the recording as a whole
    relevant INTEGER NOT NULL,
    checksum INTEGER NOT NULL,
    PRIMARY KEY (query, recording, start)
);
"""

Queries = dict[str, str]
Qrels = dict[str, dict[str, int]]  # by query, then by recording


def _tidy(text: str) -> str:
    return " ".join(text.split())


def query_id(db: Snapshot, text: str) -> str | None:
    rows = db.select("queries", "WHERE text = ? ORDER BY id", (_tidy(text),))
    return next((key for key, _ in rows), None)


def add_query(db: Snapshot, text: str, wanted: str = "") -> str:
    """Returns its id: `wanted`, unless another query has that."""
    text = _tidy(text)
    if not wanted and (known := query_id(db, text)):
        return known
    key, number = wanted or "q1", 1
    while db.execute("SELECT 1 FROM queries WHERE id = ? AND text != ?", (key, text)).fetchone():
        number += 1
        key = f"{wanted}_{number}" if wanted else f"q{number}"
    db.put("queries", (key, text), "DO NOTHING")
    return key


def record(db: Snapshot, key: str, recording: int, start: Seconds, relevant: int | None) -> None:
    """None takes a judgement back."""
    db.execute(
        "DELETE FROM judgements WHERE query = ? AND recording = ? AND abs(start - ?) < ?",
        (key, recording, start, SAME_HIT),
    )
    if relevant is not None:
        db.put("judgements", (key, recording, start, relevant))
    db.renew("judgements")


def save(db: Snapshot, queries: Queries, qrels: Qrels) -> None:
    """Adds to what is kept. Judgements of unknown queries and recordings are passed over."""
    numbers = {name: number for number, name in recordings.names(db).items()}
    for wanted in sorted(queries.keys() & qrels):
        key = add_query(db, queries[wanted], wanted)
        for name, grade in qrels[wanted].items():
            if name in numbers:
                record(db, key, numbers[name], WHOLE, grade)


def _named(db: Snapshot, only: str | None = None) -> Iterator[Row]:
    """Each judgement's query, its text, the recording's name, the start and the grade."""
    clauses, values = ("WHERE query = ?", [only]) if only else ("", [])
    rows = list(db.select("judgements", f"{clauses} ORDER BY query, recording, start", values))
    texts = {row[0]: row[1] for row in db.select("queries", "WHERE id = ?" * bool(only), values)}
    names = {number: recordings.get(db, number).name for number in {row[1] for row in rows}}
    return ((key, texts[key], names[number], start, grade) for key, number, start, grade in rows)


def load(db: Snapshot, only: str | None = None) -> tuple[Queries, Qrels]:
    """A recording is relevant if any of its hits is. Judged hits overrule an uploaded grade."""
    queries: Queries = {}
    qrels: Qrels = {}
    for key, text, name, _, grade in sorted(_named(db, only), key=_precedence):
        queries[key] = text
        qrels.setdefault(key, {})[name] = grade
    return queries, qrels


def _precedence(row: Row) -> Row:
    key, _, name, start, grade = row
    return key, name, start != WHOLE, grade


def verdicts(db: Snapshot, key: str) -> dict[int, list[tuple[Seconds, bool]]]:
    """By recording: the start of each judged hit of a query, and whether it is relevant."""
    found = defaultdict(list)
    for _, recording, start, grade in db.select("judgements", "WHERE query = ?", (key,)):
        found[recording].append((start, grade > 0))
    return found


def _merge(db: Snapshot, rows: list[Row], imported: Imported) -> None:
    for key, text, name, start, grade in rows:
        judged = add_query(db, text, key), imported.ids[name], start, grade
        db.put("judgements", judged, "DO NOTHING")
    db.renew("judgements")


def _from_format_1(db: Snapshot) -> None:
    for table in ("queries", "judgements"):
        for row in db.execute(f"SELECT * FROM old_{table}"):
            db.put(table, row)


_COLUMNS = {"query": str, "text": str, "recording": str, "start": float, "relevant": int}
PART = Part(SCHEMA, _from_format_1, (Frame("judgements", _COLUMNS, _named, _merge),))
