"""The default ranking: passages, by the expected counts of the query's phrases."""

from collections.abc import Collection

import numpy as np

from indexer.index import passage_arrays
from indexer.index.passage_arrays import PassageArrays
from indexer.query.terms import Plan
from indexer.search.candidates import candidates, enough_for
from indexer.search.rankings.base import Ranking, RecordingScorer
from indexer.search.scored import Scored, best_of_each, score_arrays, score_stored
from indexer.search.scoring import query_vector, score_passages
from indexer.store.snapshot import Snapshot

SETTLED = 0.4  # once every place holds a match this sure, spare candidates are not scored


class PhraseRanking(Ranking):
    def score(self, db: Snapshot, plan: Plan, limit: int, among: Collection[int] | None) -> Scored:
        index = self.index
        vector, allowed = query_vector(plan, index), index.passages_of(db, among)
        if index.whole:
            return score_arrays(plan, vector, [index.whole]).keep_only(allowed)
        least, most = enough_for(plan, limit)
        chosen = candidates(plan, index.shards_for, allowed, most)
        first, spare = np.split(chosen, [least if least < most else len(chosen)])
        scored = score_stored(db, plan, vector, first)
        if len(spare) and (scored.scores.coverage >= SETTLED).sum() < limit:
            scored = scored.joined(score_stored(db, plan, vector, spare))
        return scored.keep_only(allowed)

    def over_one_best(self, db: Snapshot) -> RecordingScorer:
        return self._over(passage_arrays.one_best(passage_arrays.load_all(db)))

    def over_lattices(self, db: Snapshot) -> RecordingScorer:
        return self._over(passage_arrays.load_lattices(db))

    def _over(self, arrays: PassageArrays) -> RecordingScorer:
        return lambda plan: best_of_each(
            arrays.recordings, score_passages(plan, query_vector(plan, self.index), arrays).score
        )
