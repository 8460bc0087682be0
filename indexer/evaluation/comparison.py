"""The same queries over one-best transcripts, lattices and confusion networks."""

from functools import partial
from typing import Any

from indexer.evaluation.measures import paired_p_value
from indexer.evaluation.runs import Evaluation, evaluate
from indexer.query.parsing import Query
from indexer.search.rankings.base import RecordingScorer
from indexer.search.searcher import Searcher
from indexer.store import recordings, tracks
from sdr.common.errors import SdrError

ONE_BEST, LATTICE, NETWORK = "one-best", "lattice", "network"
MOST_PASSAGES = 25_000  # about 200 hours; the other forms have no postings, and are held in memory
NO_LATTICES = "Lattices are not compared: index with --keep-lattices (and --redo) to keep them."


def compare(
    searcher: Searcher, network: Evaluation, ranking: str = "default", lattices: bool = True
) -> dict[str, Any]:
    """Each form's measures, and the p-value of its difference from the network's."""
    rows = {}
    with searcher.database.reading() as db:
        ranker, names = searcher.ranking(db, ranking), recordings.names(db)
        if ranker.index.total > MOST_PASSAGES:
            raise SdrError(f"Comparing forms is limited to archives of {MOST_PASSAGES:,} passages.")

        def rank(score: RecordingScorer, query: Query) -> dict[str, float]:
            among, scores = searcher.allowed(db, query), score(searcher.plan(db, query))
            return {names[n]: s for n, s in scores.items() if among is None or n in among}

        forms = {ONE_BEST: ranker.over_one_best}
        if lattices and tracks.all_have_lattices(db):
            forms[LATTICE] = ranker.over_lattices
        for form, scorer in forms.items():
            result = evaluate(
                partial(rank, scorer(db)), network.queries, network.qrels, names.values()
            )
            precisions = ([m.ap for m in each.measures.values()] for each in (result, network))
            rows[form] = {**result.as_json(), "p_value": paired_p_value(*precisions)}
    return rows | {NETWORK: {**network.as_json(), "p_value": None}}
