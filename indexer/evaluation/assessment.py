"""Evaluates an archive's search, by given judgements or by its own."""

from functools import partial

from indexer.evaluation import judged, runs
from indexer.evaluation.judged import Judged
from indexer.evaluation.runs import DEPTH, Evaluation, Ranker
from indexer.query.query import Query
from indexer.search.searcher import Searcher
from indexer.store import recordings
from indexer.store.snapshot import Snapshot
from indexer.store.uploads import Qrels, Queries
from sdr.common.errors import SdrError


def ranker(searcher: Searcher, db: Snapshot, names: dict[int, str], ranking: str) -> Ranker:
    """Ranks recordings as search does, but without regard to marks, which are the answers."""
    searcher.ranking(db, ranking)  # a wrong name is the user's fault, and not each query's

    def rank(query: Query) -> tuple[dict[str, float], dict[str, float]]:
        found = _recording_scores(searcher, db, query, ranking)
        scores = {names[number]: score for number, (score, _) in found.items()}
        return scores, {names[number]: sure for number, (_, sure) in found.items()}

    return rank


def _recording_scores(
    searcher: Searcher, db: Snapshot, query: Query, ranking: str
) -> dict[int, tuple[float, float]]:
    among, plan, limit = searcher.allowed(db, query), searcher.plan(db, query), DEPTH
    wanted = min(DEPTH, recordings.totals(db)[0] if among is None else len(among))
    while True:
        scored = searcher.ranking(db, ranking).score(db, plan, limit, among)
        found: dict[int, tuple[float, float]] = {}
        columns = scored.recordings, *scored.scores
        for number, score, sure in zip(*(column.tolist() for column in columns), strict=True):
            if score > 0:
                best, surest = found.get(number, (0, 0))
                found[number] = max(best, score), max(surest, sure)
        if len(found) >= wanted or len(scored.passages) < limit or limit > searcher.index(db).total:
            return found
        limit *= 4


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

        def only_checked(query: Query) -> tuple[dict[str, float], None]:
            searcher.allowed(db, query)  # a wrong filter is refused here
            return {}, None

        answerer, names = partial(runs.answer, only_checked), recordings.names(db).values()
        return runs.evaluate(answerer, Judged(queries, qrels), names).warnings()


# These stay until their callers have moved.
def verdicts(db, text, hits):  # type: ignore[no-untyped-def]
    return {hit: each.relevant for hit, each in judged.verdicts(db, text, hits).items()}


def report(searcher):  # type: ignore[no-untyped-def]
    from pkgutil import resolve_name

    return resolve_name("indexer.evaluation.report:Reporter")(searcher).report()


def upload(searcher, queries, qrels):  # type: ignore[no-untyped-def]
    from pkgutil import resolve_name

    archive = resolve_name("indexer.archive:Archive")(searcher.database.folder)
    return archive.upload_judgements("upload", queries, qrels)
