"""Evaluates an archive's search, by given judgements or by its own."""

from functools import partial

from indexer.evaluation import judged, runs
from indexer.evaluation.judged import Judged
from indexer.evaluation.runs import DEPTH, Evaluation, Ranker
from indexer.search.searcher import Searcher
from indexer.store import recordings
from indexer.store.snapshot import Snapshot
from indexer.store.uploads import Qrels, Queries
from sdr.common.errors import SdrError


def ranker(searcher: Searcher, db: Snapshot, names: dict[int, str], ranking: str) -> Ranker:
    """Ranks recordings as search does, but without regard to marks, which are the answers."""
    searcher.ranking(db, ranking)  # a wrong name is the user's fault, and not each query's

    def rank(text: str) -> tuple[dict[str, float], dict[str, float]]:
        found = searcher.recording_scores(db, searcher.parse(db, text), DEPTH, ranking)
        scores = {names[number]: score for number, (score, _) in found.items()}
        return scores, {names[number]: sure for number, (_, sure) in found.items()}

    return rank


def evaluate(
    searcher: Searcher,
    queries: Queries | None = None,
    qrels: Qrels | None = None,
    ranking: str = "default",
) -> Evaluation:
    """As `Archive.evaluate`."""
    with searcher.database.reading() as db:
        return _evaluate(searcher, db, _completed(db, queries, qrels), ranking)


def _evaluate(searcher: Searcher, db: Snapshot, asked: Judged, ranking: str) -> Evaluation:
    names = recordings.names(db)
    answerer = partial(runs.answer, ranker(searcher, db, names, ranking))
    return runs.evaluate(answerer, asked, names.values(), recordings.totals(db)[1])


def _completed(db: Snapshot, queries: Queries | None, qrels: Qrels | None) -> Judged:
    """Takes from the archive whatever was not given."""
    if queries is not None and qrels is not None:
        return Judged(queries, qrels)
    kept = judged.load(db)
    if not kept.queries:
        raise SdrError("The archive holds no judgements; give --queries and --qrels.")
    if queries is None:
        return kept if qrels is None else Judged(kept.queries, qrels)
    matched = judged.for_queries(kept, queries)
    if not matched.qrels:
        raise SdrError("The archive holds no judgements of these queries; give qrels too.")
    return matched


def average_precision(searcher: Searcher, text: str) -> float | None:
    """The average precision of one query, or None if it has no judgements."""
    with searcher.database.reading() as db:
        asked = judged.load(db, text)
        return _evaluate(searcher, db, asked, "default").map if asked.queries else None


def faults(searcher: Searcher, queries: Queries, qrels: Qrels) -> list[str]:
    """The warnings that evaluating these would give, found without searching."""
    with searcher.database.reading() as db:

        def only_checked(text: str) -> tuple[dict[str, float], None]:
            searcher.allowed(db, searcher.parse(db, text))  # a wrong filter is refused here
            return {}, None

        answerer, names = partial(runs.answer, only_checked), recordings.names(db).values()
        return runs.evaluate(answerer, Judged(queries, qrels), names).warnings()
