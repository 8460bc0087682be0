"""A tally's matches, ranked and put in the order that was asked for."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from indexer.search.airtime import count_by, places_in_time
from indexer.search.entries import Entries
from indexer.search.matches import by_score, joined
from indexer.search.options import SearchOptions
from indexer.search.rankings.base import Ranking
from indexer.search.scan import Scan
from indexer.search.scope import Scope
from indexer.search.tally import Tally, earliest_in_order, is_counted
from indexer.store.passage_coding import USUAL


@dataclass(frozen=True)
class Answer:
    scan: Scan
    tally: Tally
    ranking: Ranking
    options: SearchOptions
    entries: Entries

    @property
    def is_cut(self) -> bool:
        """Whether counted hits follow the page, or may do if they were not counted."""
        return self.tally.total > self.options.end - (not self.options.count)

    def counted(self) -> np.ndarray:
        """The counted matches in order: all of them, or at least those up to the page's end."""
        matches, options = self.tally.counted, self.options
        if options.order == "score":
            parts = np.split(self.ranking.rescored(self.scan, matches), self.tally.parts)
            return joined(part[by_score(part)] for part in parts)
        if len(self.tally.unread.passages):
            matches = earliest_in_order(self.scan, options, self.tally, self.entries)
        places = places_in_time(self.entries, matches["recording"], options.order == "newest")
        return self.ranking.rescored(
            self.scan, matches[np.lexsort((matches["track"], matches["start"], places))]
        )

    def page(self) -> np.ndarray:
        counted, options = self.counted(), self.options
        others = self.ranking.rescored(self.scan, self.tally.others)
        others = others[by_score(others)]
        others = others[np.argsort(~is_counted(others, sounds_same=True), kind="stable")]
        listed = joined([counted[: options.end], others[: max(options.weak, 0)]])
        if options.order == "score" and not options.sounds_same:
            listed = self.ranking.listed(self.scan, listed, options)
        return listed[options.offset : options.end]

    def counter(self) -> Callable[[str], dict[str, int]]:
        """Gives the counted hits by day, programme and so on. It outlives the snapshot."""
        return partial(_counts_by, self.tally, self.scan.scope, self.entries)


def _counts_by(tally: Tally, scope: Scope, entries: Entries, by: str) -> dict[str, int]:
    """An unread passage adds what it is expected to hold, at about its time."""
    recordings, starts = tally.counted["recording"], tally.counted["start"]
    if len(unread := tally.unread.passages):
        owners = scope.owners_of(unread)
        numbers, firsts = np.unique(scope.owners, return_index=True)
        passages_before = unread - scope.first - firsts[np.searchsorted(numbers, owners)]
        recordings, starts = np.r_[recordings, owners], np.r_[starts, passages_before * USUAL]
    weights = np.r_[np.ones(len(tally.counted)), tally.unread.counted]
    return count_by(entries, recordings, starts, weights, by)
