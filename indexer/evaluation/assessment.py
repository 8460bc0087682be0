"""Evaluation by the judgements that an archive keeps."""

from collections.abc import Iterable
from functools import lru_cache
from typing import Any

from indexer.evaluation import comparison, runs, trec
from indexer.evaluation.runs import DEPTH, Evaluation
from indexer.query.parsing import Query
from indexer.search.hits import Hit
from indexer.search.searcher import Searcher
from indexer.store import judgements, recordings
from indexer.store.judgements import Qrels, Queries
from indexer.store.snapshot import Snapshot
from sdr.common.errors import SdrError

MOST_UPLOADED = 2000  # queries


def evaluate(
    searcher: Searcher,
    queries: Queries | None = None,
    qrels: Qrels | None = None,
    ranking: str = "default",
) -> Evaluation:
    """As `Archive.evaluate`."""
    with searcher.database.reading() as db:
        if queries is None or qrels is None:
            queries, qrels = judgements.load(db)
            if not queries:
                raise SdrError("The archive holds no judgements; give --queries and --qrels.")
        names = recordings.names(db)

        def rank(query: Query) -> dict[str, float]:
            scores = searcher.recording_scores(db, query, DEPTH, ranking)
            return {names[number]: score for number, score in scores.items()}

        return runs.evaluate(rank, queries, qrels, names.values())


def verdicts(db: Snapshot, text: str, hits: Iterable[Hit]) -> dict[Hit, bool]:
    """Whether each of the hits that have been judged for a query is relevant."""
    key = judgements.query_id(db, text)
    judged = judgements.verdicts(db, key) if key else {}
    return {
        hit: relevant
        for hit in hits
        for start, relevant in judged.get(hit.recording_id, ())
        if abs(start - hit.start) < judgements.SAME_HIT
    }


def report(searcher: Searcher) -> dict[str, Any] | None:
    """As `evaluate --compare --json` gives, or None with no judgements."""
    with searcher.database.reading() as db:
        stamps = tuple(db.stamp(subject) for subject in ("passages", "catalogue", "judgements"))
        return _report(searcher, stamps)


@lru_cache(maxsize=1)
def _report(searcher: Searcher, stamps: tuple[str, ...]) -> dict[str, Any] | None:
    with searcher.database.reading() as db:
        if not judgements.load(db)[0]:
            return None
        result = evaluate(searcher)
        if searcher.index(db).total > comparison.MOST_PASSAGES:
            return result.as_json()
        return {**result.as_json(), "compare": comparison.compare(searcher, result, lattices=False)}


def average_precision(searcher: Searcher, text: str) -> float | None:
    """Of one query, if it has judgements."""
    with searcher.database.reading() as db:
        key = judgements.query_id(db, text)
        queries, qrels = judgements.load(db, key) if key else ({}, {})
        return evaluate(searcher, queries, qrels).map if queries else None


def upload(searcher: Searcher, queries_text: str, qrels_text: str) -> list[str]:
    """Keeps them, and returns what is amiss with them."""
    queries = trec.read_queries(queries_text, "The queries file")
    if len(queries) > MOST_UPLOADED:
        raise SdrError(f"At most {MOST_UPLOADED:,} queries may be uploaded.")
    qrels = trec.read_qrels(qrels_text, "The qrels file")
    with searcher.database.reading() as db:

        def only_checked(query: Query) -> dict[str, float]:
            searcher.allowed(db, query)  # a wrong filter is refused here
            return {}

        result = runs.evaluate(only_checked, queries, qrels, recordings.names(db).values())
    with searcher.database.writing() as db:
        judgements.save(db, result.queries, result.qrels)
    return result.warnings()
