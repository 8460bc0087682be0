"""The same queries over one-best transcripts, lattices and confusion networks."""

from collections.abc import Callable
from functools import cache, partial
from typing import Any

from indexer.evaluation import runs
from indexer.evaluation.judged import Judged
from indexer.evaluation.measures import paired_p_value
from indexer.evaluation.runs import Evaluation, Ranker
from indexer.search.rankings.base import RecordingScorer
from indexer.search.searcher import Searcher
from indexer.store import recordings, tracks
from indexer.store.snapshot import Snapshot
from sdr.common.errors import SdrError

ONE_BEST, LATTICE, NETWORK = "one-best", "lattice", "network"
MOST_PASSAGES = 25_000  # about 200 hours; the other forms have no postings, and are held in memory
NO_LATTICES = "Lattices are not compared: index with --keep-lattices (and --redo) to keep them."


def form_ranker(
    searcher: Searcher,
    db: Snapshot,
    names: dict[int, str],
    form: Callable[[Snapshot], RecordingScorer],
) -> Ranker:
    """Ranks by another form of the archive, which is read when the first query comes."""
    scorer = cache(partial(form, db))

    def rank(text: str) -> tuple[dict[str, float], None]:
        query = searcher.parse(db, text)
        among, scores = searcher.allowed(db, query), scorer()(searcher.plan(db, query))
        return {names[n]: s for n, s in scores.items() if among is None or n in among}, None

    return rank


def side_by_side(forms: dict[str, Evaluation], network: Evaluation) -> dict[str, Any]:
    """Each form's measures, and the p-value of its difference from the network's."""
    rows = {}
    for form, result in forms.items():
        precisions = ([m.ap for m in each.measures.values()] for each in (result, network))
        rows[form] = {**result.as_json(), "p_value": paired_p_value(*precisions)}
    return rows | {NETWORK: {**network.as_json(), "p_value": None}}


def compare(searcher: Searcher, network: Evaluation, ranking: str = "default") -> dict[str, Any]:
    """As `Archive.compare`."""
    with searcher.database.reading() as db:
        ranked_by, names = searcher.ranking(db, ranking), recordings.names(db)
        if ranked_by.index.total > MOST_PASSAGES:
            raise SdrError(f"Comparing forms is limited to archives of {MOST_PASSAGES:,} passages.")
        forms = {ONE_BEST: ranked_by.over_one_best}
        if tracks.all_have_lattices(db):
            forms[LATTICE] = ranked_by.over_lattices
        asked, results = Judged(network.queries, network.qrels), {}
        for name, form in forms.items():
            answerer = partial(runs.answer, form_ranker(searcher, db, names, form))
            results[name] = runs.evaluate(answerer, asked, names.values())
    return side_by_side(results, network)
