"""Reads a query's possible passages until its hits are all counted, or are known to be many."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from indexer.search.airtime import Catalogue, places_in_time
from indexer.search.confidence import LIKELY
from indexer.search.matches import RIGHT, UNMARKED, WRONG, by_score, distinct, joined
from indexer.search.options import SearchOptions
from indexer.search.scan import CHUNK, Scan
from sdr.common.arrays import Floats, Ints

COUNTED_EXACTLY = 1000  # hits; a greater total may be an estimate
SAMPLE, STRATA = 128, 4  # an estimate reads so many passages, from so many bands of promise
FIRST_READ = 32  # passages, before the first look at whether there are too many to count
# A search with no total stops once it could fill its page with hits this sure, or so many times.
SURE, PLENTY = 0.9, 3
SPARE = 32  # passages read for uncertain hits, beyond two for each place


def is_counted(matches: np.ndarray, sounds_same: bool = False) -> Ints:
    """A flag for each: it is likely or marked right, or with `sounds_same` it only sounds so."""
    likely = matches["confidence"] >= LIKELY
    chosen = ~likely & (matches["sound"] >= LIKELY) if sounds_same else likely
    return chosen & (matches["mark"] == UNMARKED) | (matches["mark"] == RIGHT) & (not sounds_same)


class Unread(NamedTuple):
    """Possible passages that were not read, and the hits that each is expected to hold."""

    passages: Ints
    counted: Floats
    sounds_same: Floats
    error: float  # the standard error of the sum of `counted`

    @property
    def at_least(self) -> float:
        """How many counted hits they surely hold."""
        return max(float(self.counted.sum()) - 3 * self.error, 0)

    def last(self, count: int) -> "Unread":
        passages, counted, sounds_same = (column[-count:] for column in self[:3])
        return Unread(passages, counted, sounds_same, self.error)


NOTHING_UNREAD = Unread(np.zeros(0, np.int64), np.zeros(0), np.zeros(0), 0.0)


@dataclass(frozen=True)
class Tally:
    """Rows of MATCH, with no two overlapping."""

    counted: np.ndarray
    others: np.ndarray  # those that sound the same, and the best uncertain ones
    rejected: np.ndarray
    unread: Unread = NOTHING_UNREAD
    # Where `counted` is parted between readings, once there are too many to count. Each part is
    # ranked by itself, so that no hit changes its page when a later page needs more of them.
    parts: tuple[int, ...] = ()

    @property
    def total(self) -> int:
        return len(self.counted) + round(self.unread.counted.sum())

    @property
    def sounds_same_total(self) -> int:
        return int(is_counted(self.others, True).sum()) + round(self.unread.sounds_same.sum())


class _Reading:
    """The matches of the passages read so far. Of the uncertain ones only the best are kept."""

    def __init__(self, scan: Scan, options: SearchOptions) -> None:
        self.scan, self.options = scan, options
        self.firm: list[np.ndarray] = []
        self.uncertain = joined([])
        self.counted = self.sure = self.firm_rows = 0

    def read(self, passages: Ints) -> None:
        for found in self.scan.in_chunks(passages):
            firm = (found["sound"] >= LIKELY) | (found["mark"] != UNMARKED)
            self.firm.append(found[firm])
            self.firm_rows += len(self.firm[-1])
            counted = self.firm[-1][is_counted(self.firm[-1], self.options.sounds_same)]
            counted = counted[distinct(counted)]
            self.counted += len(counted)
            self.sure += int((counted["confidence"] >= SURE).sum())
            if self.options.weak > 0:
                uncertain = joined([self.uncertain, found[~firm]])
                self.uncertain = uncertain[by_score(uncertain)[: 2 * self.options.end + SPARE]]

    def tally(self, unread: Unread = NOTHING_UNREAD, stops: Sequence[int] = ()) -> Tally:
        matches = joined([*self.firm, self.uncertain])
        kept = distinct(matches)
        counted = kept & is_counted(matches, self.options.sounds_same)
        rejected = kept & (matches["mark"] == WRONG)
        others = kept & ~counted & ~rejected & (not self.options.sounds_same)
        parts = tuple(int(counted[:rows].sum()) for rows in stops)
        return Tally(matches[counted], matches[others], matches[rejected], unread, parts)


def _estimate(scan: Scan, passages: Ints, sounds_same: bool) -> Unread:
    """From evenly spaced passages in each band of promise."""
    counted, homophones, variance = [], [], 0.0
    for band in np.array_split(passages, STRATA):
        sample = band[np.linspace(0, len(band) - 1, SAMPLE // STRATA).astype(int)]
        found = scan.matches(sample)
        found = found[distinct(found)]
        hits = is_counted(found, sounds_same).sum()
        counted.append(np.full(len(band), hits / len(sample)))
        homophones.append(np.full(len(band), is_counted(found, True).sum() / len(sample)))
        variance += (hits + 1) * (len(band) / len(sample)) ** 2  # as of a Poisson count
    return Unread(passages, np.concatenate(counted), np.concatenate(homophones), variance**0.5)


def take_tally(scan: Scan, options: SearchOptions, marked: Sequence[int] = ()) -> Tally:
    """`marked` passages are read whatever the postings say of them."""
    reading, possible = _Reading(scan, options), scan.possible()
    if len(marked):
        possible = np.r_[np.unique(marked), possible[~np.isin(possible, marked)]]
    size = max(FIRST_READ if options.count else options.end + 2, len(marked))
    if options.exact or scan.exhaustive or (options.count and len(possible) <= 2 * CHUNK):
        size = len(possible)
    done, unread, stops = 0, None, list[int]()
    while done < len(possible):
        reading.read(possible[done : done + size])
        done, size = done + size, min(2 * size, CHUNK)
        rest, many = possible[done:], False
        if not options.count:
            if reading.sure >= options.end or reading.counted >= PLENTY * options.end:
                return reading.tally()
        elif len(rest) > 2 * SAMPLE and reading.counted * len(possible) > done * COUNTED_EXACTLY:
            unread = (unread or _estimate(scan, rest, options.sounds_same)).last(len(rest))
            many = reading.counted + unread.at_least > COUNTED_EXACTLY
        if stops or (many and reading.counted >= options.limit):
            stops.append(reading.firm_rows)
        if unread and many and reading.counted >= options.end:
            return reading.tally(unread, stops)
    room = min(options.end - reading.counted, options.weak)
    if room > 0 and not options.sounds_same:
        reading.read(scan.nearest(2 * room + SPARE, possible))
    return reading.tally(stops=stops)


def earliest_in_order(
    scan: Scan, options: SearchOptions, tally: Tally, catalogue: Catalogue
) -> np.ndarray:
    """Counted matches that fill the page in order of time, though not all passages were read."""
    newest_first, unread = options.order == "newest", tally.unread.passages
    owners = np.r_[tally.counted["recording"], scan.scope.owners_of(unread)]
    known, waiting = np.split(places_in_time(catalogue, owners, newest_first), [len(tally.counted)])
    order, parts, found = np.argsort(waiting, kind="stable"), [tally.counted], 0
    unread, waiting, done = unread[order], waiting[order], 0
    while done < len(unread) and found + (known < waiting[done]).sum() < options.end:
        end = np.searchsorted(waiting, waiting[min(done + SAMPLE, len(waiting)) - 1], "right")
        more = scan.matches(unread[done:end])
        parts.append(more[distinct(more) & is_counted(more, options.sounds_same)])
        found, done = found + len(parts[-1]), end
    matches = joined(parts)
    return matches[distinct(matches)]
