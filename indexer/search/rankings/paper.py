"""The paper's ranking: whole recordings, by the cosine of their tf-idf vectors."""

from collections.abc import Callable, Collection

import numpy as np

from indexer.index.passage_arrays import kept_lattices
from indexer.query.terms import Plan
from indexer.search.candidates import candidates, enough_for
from indexer.search.rankings.base import Ranking, RecordingScorer
from indexer.search.scored import Scored, best_of_each, score_arrays, score_stored
from indexer.search.scoring import query_vector
from indexer.search.vectors import Counts, Vectors, lattice_counts, network_counts, path_counts
from indexer.store import recordings
from indexer.store.passages import joined_network
from indexer.store.snapshot import Snapshot


class PaperRanking(Ranking):
    """A recording's cosine goes to the passage that matches best, which is shown as its hit."""

    _cosines: RecordingScorer | None = None

    def score(self, db: Snapshot, plan: Plan, limit: int, among: Collection[int] | None) -> Scored:
        if self._cosines is None:
            self._cosines = self._over(db, lambda n: network_counts(joined_network(db, n)))
        cosines = self._cosines(plan)
        top = [n for n in reversed(cosines) if among is None or n in among][:limit]
        scored = self._passages(db, plan, limit, top)
        best = best_of_each(scored.recordings, scored.scores.score)
        pairs = zip(scored.recordings.tolist(), scored.scores.score.tolist(), strict=True)
        scored.scores.score[:] = [cosines[n] if s == best.get(n) else 0 for n, s in pairs]
        return scored

    def _passages(self, db: Snapshot, plan: Plan, limit: int, top: list[int]) -> Scored:
        """Scores at least one passage of each recording, so that each has one to show."""
        index = self.index
        vector, allowed = query_vector(plan, index), index.passages_of(db, top)
        if index.whole:
            return score_arrays(plan, vector, [index.whole]).keep_only(allowed)
        chosen = candidates(plan, index.shards_for, allowed, enough_for(plan, limit)[0])
        chosen = np.union1d(chosen, [index.ranges(db)[number][0][0] for number in top])
        return score_stored(db, plan, vector, chosen).keep_only(allowed)

    def over_one_best(self, db: Snapshot) -> RecordingScorer:
        return self._over(db, lambda n: path_counts(joined_network(db, n), self.index.terms))

    def over_lattices(self, db: Snapshot) -> RecordingScorer:
        return self._over(db, lambda n: lattice_counts(kept_lattices(db, n)))

    def _over(self, db: Snapshot, counts: Callable[[int], Counts]) -> RecordingScorer:
        vectors = Vectors(((n, counts(n)) for n in recordings.names(db)), self.index.terms)
        return lambda plan: best_of_each(vectors.recordings, vectors.cosines(plan))
