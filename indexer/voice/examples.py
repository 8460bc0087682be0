"""Query by example: subsequence dynamic time warping over posteriors.

The example is searched as a spoken query, which gives the matches and their confidence. Warping it
onto each match gives the score.
"""

from functools import partial

import numpy as np

from indexer.index.passage_arrays import PassageArrays, Steps
from indexer.index.reader import IndexReader
from indexer.query.parsing import parse
from indexer.query.query import Query
from indexer.query.similarity import base_likeness
from indexer.query.terms import Plan
from indexer.search.scan import Scan
from indexer.search.scope import Scope
from indexer.search.scoring import as_matches, spoken_places
from indexer.search.searcher import ScanMaker
from indexer.store import passages, recordings
from indexer.store.snapshot import Snapshot
from indexer.voice.spoken_query import as_query
from sdr.common.arrays import Floats, Ints
from sdr.common.compiled import compiled
from sdr.common.errors import SdrError
from sdr.common.time import FRAME_RATE, Seconds
from sdr.lattice.network import EMPTY, Network
from sdr.mandarin.syllables import BASES, TONES

LONGEST_EXAMPLE: Seconds = 15
MARGIN = 3  # sets on each side of a match that the warping may use
STRETCH = 4.0  # natural log; the cost of pairing a syllable with a second one


@compiled
def warp(costs: Floats, stay: Floats, leave_out: Floats) -> tuple[Floats, Ints]:
    """For each column, the cheapest warping of all rows that ends there, and where it starts.

    `stay` is the cost of passing a column without a new row, and `leave_out` the reverse.
    """
    rows, columns = costs.shape
    total, start = np.zeros(columns + 1), np.arange(columns + 1)
    for row in range(rows):
        above, above_start = total.copy(), start.copy()
        total[0] = above[0] + leave_out[row] + STRETCH
        for column in range(columns):
            cost = costs[row, column]
            total[column + 1], start[column + 1] = above[column] + cost, above_start[column]
            across = total[column] + min(stay[column], cost + STRETCH)
            if across < total[column + 1]:
                total[column + 1], start[column + 1] = across, start[column]
            down = above[column + 1] + min(leave_out[row], cost + STRETCH)
            if down < total[column + 1]:
                total[column + 1], start[column + 1] = down, above_start[column + 1]
    return total[1:], start[1:]


def _by_base(sets: Ints, syllables: Ints, posteriors: Floats, count: int) -> Floats:
    """A row a set, with the empty arc in the last column."""
    table = np.zeros((count, len(BASES) + 1), np.float32)
    np.add.at(table, (sets, syllables // TONES), posteriors)
    return table


def _stretch(network: Network, start: Seconds, end: Seconds) -> Network:
    middles = (network.sets["start"] + network.sets["end"]) / (2 * FRAME_RATE)
    return network.split(np.searchsorted(middles, [start, end]).tolist())[0]


class _ExampleScan(Scan):
    def __init__(
        self,
        example: Network,
        source: tuple[int, int],
        db: Snapshot,
        index: IndexReader,
        plan: Plan,
        scope: Scope,
    ) -> None:
        """`source` is the example's recording and track."""
        super().__init__(db, index, plan, scope)
        table = _by_base(
            example.arc_sets, example.arcs["syllable"], example.arcs["posterior"], len(example)
        )
        # With roots (Bhattacharyya), a doubtful sound is as like itself as a sure one.
        self._alike, self._leave_out = np.sqrt(table[:, :-1]) @ base_likeness(), _emptiness(table)
        self._syllables = max(int((example.sets["said"] != EMPTY).sum()), 2)
        start, end = example.sets["start"][0], example.sets["end"][-1]

        def elsewhere(matches: np.ndarray) -> np.ndarray:
            same_track = (matches["recording"] == source[0]) & (matches["track"] == source[1])
            return matches[~(same_track & (matches["start"] < end) & (start < matches["end"]))]

        self.sieves.append(elsewhere)

    def scored(self, arrays: PassageArrays) -> np.ndarray:
        heard, places = spoken_places(self.plan, arrays)
        whole = heard["term"] == 0
        low, _, high = arrays.bounds[heard["row"]].T
        firsts = np.maximum(heard["first"] - MARGIN, low)
        ends = np.minimum(heard["last"] + 1 + MARGIN, high)
        scores = [
            self._likeness(arrays.steps, *each)
            for each in zip(firsts[whole], ends[whole], strict=True)
        ]
        return as_matches(arrays, places[whole], np.array(scores))

    def _likeness(self, steps: Steps, first: int, end: int) -> float:
        """The best warping's likeness in some steps, from 0 to 1, scaled to two syllables."""
        offsets = steps.first_arc[first : end + 1]
        arcs = slice(offsets[0], offsets[-1])
        sets = np.repeat(np.arange(end - first), np.diff(offsets))
        table = _by_base(sets, steps.syllable[arcs], steps.posterior[arcs], end - first)
        costs = -np.log((self._alike @ np.sqrt(table[:, :-1]).T).clip(1e-5, 1))
        cost = max(warp(costs, _emptiness(table), self._leave_out)[0].min(), 0)
        return float(np.exp(-2 * cost / self._syllables))


def _emptiness(table: Floats) -> Floats:
    """The cost of taking each set as empty."""
    return -np.log(table[:, -1] + 1e-4)


def example_search(
    db: Snapshot, name: str | int, start: Seconds, end: Seconds, track: int = 0
) -> tuple[Query, ScanMaker]:
    """What a `Searcher` needs to find where else a stretch of a recording is heard."""
    if not 0 < end - start <= LONGEST_EXAMPLE:
        raise SdrError(
            f"An example must end after it starts, and last at most {LONGEST_EXAMPLE} seconds."
        )
    source = recordings.get(db, name)
    example = _stretch(passages.network(db, source.id, track, start, end), start, end)
    return parse(as_query(example)), partial(_ExampleScan, example, (source.id, track))
