"""Evaluation by the judgements that an archive keeps."""

from functools import lru_cache
from typing import Any

from indexer.archive import Archive
from indexer.evaluation import comparison, trec
from indexer.evaluation.runs import evaluate
from indexer.query.parsing import Query
from indexer.store import judgements, recordings
from indexer.store.database import stamp
from sdr.common.errors import SdrError

MOST_UPLOADED = 2000  # queries


def report(archive: Archive) -> dict[str, Any] | None:
    """As `evaluate --compare --json` gives, or None with no judgements."""
    with archive.database.reading() as db:
        stamps = tuple(stamp(db, subject) for subject in ("passages", "catalogue", "judgements"))
        return _report(archive, stamps)


@lru_cache(maxsize=1)
def _report(archive: Archive, stamps: tuple[str, ...]) -> dict[str, Any] | None:
    with archive.database.reading() as db:
        if not judgements.load(db)[0]:
            return None
        result = archive.evaluate()
        if archive.searcher(db).total > comparison.MOST_PASSAGES:
            return result.as_json()
        return {**result.as_json(), "compare": comparison.compare(archive, result, lattices=False)}


def average_precision(archive: Archive, text: str) -> float | None:
    """Of one query, if it has judgements."""
    with archive.database.reading() as db:
        key = judgements.query_id(db, text)
        queries, qrels = judgements.load(db, key) if key else ({}, {})
        return archive.evaluate(queries, qrels).map if queries else None


def upload(archive: Archive, queries_text: str, qrels_text: str) -> list[str]:
    """Keeps them, and returns what is amiss with them."""
    queries = trec.read_queries(queries_text, "The queries file")
    if len(queries) > MOST_UPLOADED:
        raise SdrError(f"At most {MOST_UPLOADED:,} queries may be uploaded.")
    qrels = trec.read_qrels(qrels_text, "The qrels file")
    with archive.database.reading() as db:

        def only_checked(query: Query) -> dict[str, float]:
            archive.allowed(db, query)  # a wrong filter is refused here
            return {}

        result = evaluate(only_checked, queries, qrels, recordings.names(db).values())
    with archive.database.writing() as db:
        judgements.save(db, result.queries, result.qrels)
    return result.warnings()
