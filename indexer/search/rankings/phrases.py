"""The default ranking: passages, by the confidence that they hold the query's phrases."""

import numpy as np

from indexer.index import passage_arrays
from indexer.index.passage_arrays import PassageArrays
from indexer.query.terms import Plan
from indexer.search.confidence import trust
from indexer.search.matching import expected_counts
from indexer.search.rankings.base import Ranking, RecordingScorer
from indexer.search.scan import Scan
from indexer.search.scoring import best_of_each, query_vector, tf
from indexer.store.snapshot import Snapshot


class PhraseRanking(Ranking):
    """Its scores are those that `scoring` gives every match."""

    def of_recordings(self, scan: Scan, depth: int) -> np.ndarray:
        return scan.matches(scan.standing_for(depth))

    def over_one_best(self, db: Snapshot) -> RecordingScorer:
        return self._over(passage_arrays.one_best(passage_arrays.load_all(db)))

    def over_lattices(self, db: Snapshot) -> RecordingScorer:
        return self._over(passage_arrays.load_lattices(db))

    def _over(self, arrays: PassageArrays) -> RecordingScorer:
        """These forms have no transcript, so a count on a two-syllable scale is the confidence."""

        def scores(plan: Plan) -> dict[int, float]:
            nodes = plan.nodes
            counts = expected_counts(arrays.steps, arrays.bounds, plan.toned, nodes, plan.run_on)
            syllables = np.array([max(len(term.bases), 2) for term in plan.terms[: len(nodes)]])
            sure = (counts * trust(arrays.certainty)[:, None]) ** (2 / syllables)
            vector = query_vector(plan, self.index, {})[: len(nodes)]
            return best_of_each(arrays.recordings, tf(sure) @ vector)

        return scores
