"""An archive's marks and uploads as one set of queries with judgements."""

from collections.abc import Iterable
from typing import NamedTuple

from indexer.search.hits import Hit
from indexer.search.marks import marks_of, plain_form
from indexer.store import judgements, recordings, uploads
from indexer.store.recordings import numbered
from indexer.store.snapshot import Snapshot
from indexer.store.uploads import Qrels, Queries, UploadedQuery


class Judged(NamedTuple):
    queries: Queries
    qrels: Qrels
    # Queries that only have marks. Of an unmarked recording nobody has said that it is wrong.
    partly: frozenset[str] = frozenset()


class Verdict(NamedTuple):
    relevant: bool
    uploaded: bool  # it is the grade of the hit's whole recording, and not a mark on the hit


def _uploaded(db: Snapshot, only: str | None) -> list[UploadedQuery]:
    """The uploaded queries, each from the latest upload that holds it."""
    found = [q for q in uploads.queries(db) if only is None or plain_form(q.text) == only]
    latest = {plain_form(query.text): query.upload for query in found}
    return [query for query in found if query.upload == latest[plain_form(query.text)]]


class _JudgedQuery(NamedTuple):
    text: str
    uploaded: UploadedQuery | None
    marked: str | None  # its id among the marks


def _queries(db: Snapshot, only: str | None = None) -> dict[str, _JudgedQuery]:
    """The judged queries by id. One that is both uploaded and marked has the upload's id."""
    marked = judgements.queries(db)
    marked_as = {plain_form(text): key for key, text in marked.items()}
    found: dict[str, _JudgedQuery] = {}
    for query in _uploaded(db, only):
        twin = marked_as.get(plain_form(query.text))
        found[numbered(query.id, found, "_")] = _JudgedQuery(query.text, query, twin)
    joined = {query.marked for query in found.values()}
    for key, text in marked.items():
        if key not in joined and only in (None, plain_form(text)):
            found[numbered(key, found, "_")] = _JudgedQuery(text, None, key)
    return found


def texts(db: Snapshot) -> Queries:
    return {key: query.text for key, query in _queries(db).items()}


def load(db: Snapshot, text: str | None = None) -> Judged:
    """All the judged queries, or those with one text.

    A recording is relevant if any of its hits is marked right. Marks overrule an uploaded grade.
    """
    found = _queries(db, None if text is None else plain_form(text))
    names = recordings.names(db) if text is None else None
    qrels: Qrels = {}
    for key, (_, uploaded, marked) in found.items():
        qrels[key] = uploads.grades(db, uploaded, names) if uploaded else {}
        marks = judgements.marks(db, marked) if marked else {}
        for place in sorted(marks, key=marks.__getitem__):
            qrels[key][recordings.get(db, place.recording).name] = int(marks[place])
    partly = frozenset(key for key, query in found.items() if not query.uploaded)
    return Judged({key: query.text for key, query in found.items()}, qrels, partly)


def for_queries(kept: Judged, queries: Queries) -> Judged:
    """Other queries, each with the judgements of the kept one that has its text."""
    by_text = {plain_form(text): key for key, text in kept.queries.items()}
    twins = {
        key: key if kept.queries.get(key) == text else by_text[plain_form(text)]
        for key, text in queries.items()
        if plain_form(text) in by_text
    }
    partly = frozenset(key for key, twin in twins.items() if twin in kept.partly)
    return Judged(queries, {key: kept.qrels[twin] for key, twin in twins.items()}, partly)


def verdicts(db: Snapshot, text: str, hits: Iterable[Hit]) -> dict[Hit, Verdict]:
    """The verdicts on those hits of a query that have a mark, or an uploaded grade."""
    marks, grades = marks_of(db, text), dict[str, int]()
    for query in _uploaded(db, plain_form(text)):
        grades |= uploads.grades(db, query)
    found = {}
    for hit in hits:
        if (marked := marks.verdict(hit.recording_id, hit.track, hit.start)) is not None:
            found[hit] = Verdict(marked, uploaded=False)
        elif hit.recording in grades:
            found[hit] = Verdict(grades[hit.recording] > 0, uploaded=True)
    return found
