"""The paper's ranking: whole recordings, by the cosine of their tf-idf vectors."""

from collections.abc import Callable

import numpy as np

from indexer.index.passage_arrays import kept_lattices
from indexer.search.matches import WRONG, by_score, distinct, joined
from indexer.search.options import SearchOptions
from indexer.search.rankings.base import Ranking, RecordingScorer
from indexer.search.scan import Scan
from indexer.search.scoring import best_of_each
from indexer.search.tally import is_counted
from indexer.search.vectors import Counts, Vectors, lattice_counts, network_counts, path_counts
from indexer.store import recordings
from indexer.store.passages import joined_network
from indexer.store.snapshot import Snapshot


class PaperRanking(Ranking):
    """A recording's cosine goes to its best match, and a share of it to each of its others."""

    _of_networks: RecordingScorer | None = None

    def rescored(self, scan: Scan, matches: np.ndarray) -> np.ndarray:
        cosines, best = self._cosines(scan), best_of_each(matches["recording"], matches["score"])
        matches = matches.copy()
        matches["score"] *= [cosines.get(n, 0) / best[n] for n in matches["recording"].tolist()]
        return matches

    def listed(self, scan: Scan, matches: np.ndarray, options: SearchOptions) -> np.ndarray:
        """By cosine alone. A recording with no counted hit is listed by its best match."""
        counted = matches[is_counted(matches)]
        others = self.of_recordings(scan, options.end)
        others = others[
            (others["mark"] != WRONG) & ~np.isin(others["recording"], counted["recording"])
        ]
        others = others[by_score(others)]
        others = others[np.sort(np.unique(others["recording"], return_index=True)[1])]
        others = others[is_counted(others) | (np.cumsum(~is_counted(others)) <= options.weak)]
        listed = joined([counted, others])
        return listed[by_score(listed)]

    def of_recordings(self, scan: Scan, depth: int) -> np.ndarray:
        searched = set(np.unique(scan.scope.owners).tolist())
        top = [number for number in self._cosines(scan) if number in searched][:depth]
        matches = scan.matches(scan.standing_for(top))
        return self.rescored(scan, matches[distinct(matches) & np.isin(matches["recording"], top)])

    def over_one_best(self, db: Snapshot) -> RecordingScorer:
        return self._over(db, lambda n: path_counts(joined_network(db, n), self.index.terms))

    def over_lattices(self, db: Snapshot) -> RecordingScorer:
        return self._over(db, lambda n: lattice_counts(kept_lattices(db, n)))

    def _cosines(self, scan: Scan) -> dict[int, float]:
        if self._of_networks is None:
            self._of_networks = self._over(
                scan.db, lambda n: network_counts(joined_network(scan.db, n))
            )
        return self._of_networks(scan.plan)

    def _over(self, db: Snapshot, counts: Callable[[int], Counts]) -> RecordingScorer:
        vectors = Vectors(((n, counts(n)) for n in recordings.names(db)), self.index.terms)
        return lambda plan: best_of_each(vectors.recordings, vectors.cosines(plan))
