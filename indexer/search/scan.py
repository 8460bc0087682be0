"""One query over the recordings that it may search: which passages to read, and their matches."""

from bisect import bisect_right
from collections.abc import Collection, Iterator
from functools import cached_property

import numpy as np

from indexer.index import passage_arrays
from indexer.index.passage_arrays import PassageArrays
from indexer.index.reader import IndexReader
from indexer.query.query import LatinTerm
from indexer.query.terms import SHORT, Plan
from indexer.search.candidates import Candidates
from indexer.search.confidence import FAINT
from indexer.search.evidence import NEIGHBOURS
from indexer.search.matches import joined
from indexer.search.matching import begun_near_the_end
from indexer.search.scope import Scope
from indexer.search.scoring import FOUND, query_vector, score_matches, tf
from indexer.search.sieves import Sieve
from indexer.store import extents, latin_words
from indexer.store.snapshot import Snapshot
from sdr.common.arrays import Floats, Ints
from sdr.common.time import FRAME_RATE, Seconds

CHUNK = 256  # passages held at once, so that memory does not grow with the number of hits
SAMPLED = 16  # one guess in so many
FEW_PASSAGES = 4  # up to here, reading them all is quicker than the postings
PASSAGES_A_RECORDING = 3, 32  # that stand for it in a ranking of recordings: any, and possible ones


class Scan:
    """It lives no longer than its snapshot."""

    def __init__(self, db: Snapshot, index: IndexReader, plan: Plan, scope: Scope) -> None:
        self.db, self.index, self.plan, self.scope = db, index, plan, scope
        self.sieves: list[Sieve] = []
        self._latin = {
            place: self._places_of(term.leaf)
            for place, term in enumerate(plan.terms)
            if isinstance(term.leaf, LatinTerm)
        }
        self._vector = query_vector(plan, index, self._latin)
        self._candidates = Candidates(index, plan, self._latin, scope)
        # Whether `possible` lists every passage.
        self.exhaustive = bool(index.whole) or scope.size <= FEW_PASSAGES

    def possible(self) -> Ints:
        """The passages that could hold a likely hit, the most promising first."""
        if self.exhaustive:
            return np.flatnonzero(self.scope.owners) + self.scope.first
        return self._candidates.possible()

    def nearest(self, count: int, read: Ints) -> Ints:
        """So many more passages that may hold uncertain hits, beside those that were read."""
        if self.exhaustive or not self.plan.spans:
            return read[:0]
        guesses = self._guesses.copy()
        guesses[read - self.scope.first] = -1
        # Most guesses are equal, on which a partition is slow. A sample gives a floor for the best.
        floor = np.sort(guesses[::SAMPLED])[-count:][0] if len(guesses) > SAMPLED * count else -1
        above = np.flatnonzero(guesses > floor)
        above = above if len(above) >= count else np.flatnonzero(guesses >= floor)
        best = above[np.argsort(-guesses[above], kind="stable")[:count]]
        return best[guesses[best] >= 0] + self.scope.first

    def standing_for(self, recordings: Collection[int] | int) -> Ints:
        """The most promising passages of the given recordings, or of so many of the best."""
        possible = self.possible()
        if self.exhaustive:
            return possible
        guesses = self._guesses.copy()
        guesses[possible - self.scope.first] += 1
        order = np.argsort(-guesses, kind="stable")[: self.scope.size]
        order = order[np.argsort(self.scope.owners[order], kind="stable")]
        owners, starts, sizes = np.unique(
            self.scope.owners[order], return_index=True, return_counts=True
        )
        if isinstance(recordings, int):
            recordings = owners[np.argsort(-guesses[order[starts]], kind="stable")[:recordings]]
        most = np.where(np.isin(order + self.scope.first, possible), *PASSAGES_A_RECORDING[::-1])
        rank = np.arange(len(order)) - np.repeat(starts, sizes)
        return (
            order[(rank < most) & np.isin(self.scope.owners[order], list(recordings))]
            + self.scope.first
        )

    def at(self, recording: int, track: int, time: Seconds) -> list[int]:
        """The passage that holds a moment, if it is to be searched."""
        extent = extents.find(self.db, recording, track)
        if not extent or not self.scope.holds(extent.first):
            return []
        return [extent.ids[bisect_right(extent.starts, round(time * FRAME_RATE), 1) - 1]]

    def matches(self, passages: Ints) -> np.ndarray:
        """The rows of MATCH in these passages that pass the sieves."""
        return joined(self.in_chunks(passages))

    def in_chunks(self, passages: Ints) -> Iterator[np.ndarray]:
        for arrays in self._arrays(passages):
            found = self.scored(arrays)
            for sieve in self.sieves:
                found = sieve(found)
            yield found

    def scored(self, arrays: PassageArrays) -> np.ndarray:
        """The matches in some passages, before the sieves."""
        return score_matches(self.plan, self._vector, arrays, self._latin)

    def _arrays(self, passages: Ints) -> Iterator[PassageArrays]:
        if self.index.whole and len(passages):
            yield self.index.whole.only(passages)
            return
        ordered = np.sort(passages)
        for first in range(0, len(ordered), CHUNK):
            chunk = ordered[first : first + CHUNK]
            goes_on = self._goes_on if self.plan.is_short else None
            yield passage_arrays.load(self.db, chunk, self.plan.run_on, goes_on)

    def _goes_on(self, arrays: PassageArrays) -> Ints:
        """Whether a match, or the neighbours that judge it, may reach into the next passage."""
        pattern = self.plan.pattern
        opening = np.flatnonzero(np.isin(pattern.source, self.plan.nodes[:, 0]))
        openers, reach = pattern.weights[:, opening].max(1, initial=0), SHORT + NEIGHBOURS + 1
        return begun_near_the_end(arrays.steps, arrays.bounds, openers, reach, FAINT / 4)

    @cached_property
    def _guesses(self) -> Floats:
        return self._candidates.nearest(self._vector)

    def _places_of(self, term: LatinTerm) -> np.ndarray:
        """The transcript holds the word, so it is likely: its own doubt only halves the rest."""
        words = latin_words.with_key(self.db, term.key)
        places = np.zeros(len(words), FOUND)
        places["term"] = [each.leaf for each in self.plan.terms].index(term)
        for name, field in (("row", "passage"), ("start", "start"), ("end", "end")):
            places[name] = [getattr(word, field) for word in words]
        places["confidence"] = places["sound"] = [(1 + word.confidence) / 2 for word in words]
        places["tf"] = tf(places["confidence"])
        return places
