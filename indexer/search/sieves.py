"""What is asked of each match by itself: its day, its speaker, and how people marked it."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from indexer.query.filters import day_test, speaker_test
from indexer.query.query import Filter
from indexer.search.airtime import Catalogue, on_air, same_days
from indexer.search.marks import Marks
from indexer.search.matches import RIGHT, WRONG
from indexer.store import turns
from indexer.store.snapshot import Snapshot
from sdr.common.arrays import Ints
from sdr.common.time import FRAME_RATE, seconds

Sieve = Callable[[np.ndarray], np.ndarray]  # gives the rows of MATCH that pass, perhaps changed


def of_filters(db: Snapshot, catalogue: Catalogue, filters: Sequence[Filter]) -> Iterator[Sieve]:
    if allows_day := day_test(filters):
        yield _by_day(catalogue, allows_day)
    if allows_speaker := speaker_test(filters):
        yield _by_speaker(db, allows_speaker)


def speaking(db: Snapshot, filters: Sequence[Filter]) -> set[int] | None:
    """The only recordings in which the filters' speakers can be heard; None if any may do."""
    allows = speaker_test(filters)
    if not allows or allows(""):
        return None
    return {turn.recording for turn in turns.of_speakers(db, filter(allows, turns.speakers(db)))}


def _by_day(catalogue: Catalogue, allows: Callable[[str], bool]) -> Sieve:
    def passes(number: int, start: int) -> bool:
        recording = catalogue(number)
        return allows((on_air(recording, seconds(start)) or recording.date)[: len("2024-05-01")])

    def sieve(matches: np.ndarray) -> np.ndarray:
        one, group = same_days(catalogue, matches["recording"], matches["start"])
        passing = [passes(*each) for each in matches[["recording", "start"]][one].tolist()]
        return matches[np.array(passing, bool)[group]]

    return sieve


def _moments(recordings: Ints, tracks: Ints, frames: Ints) -> Ints:
    """Numbers that sort by recording, track and time."""
    return (recordings.astype(np.int64) << 8 | tracks) << 30 | frames


def _by_speaker(db: Snapshot, allows: Callable[[str], bool]) -> Sieve:
    """A match is its middle's speaker's."""
    unknown = allows("")
    exceptions = turns.of_speakers(db, [n for n in turns.speakers(db) if allows(n) != unknown])
    rows = [(*turn[:2], turn.start * FRAME_RATE, turn.end * FRAME_RATE) for turn in exceptions]
    recordings, tracks, starts, ends = np.array([(0, 0, 0, 0), *rows]).round().astype(np.int64).T
    starts, ends = _moments(recordings, tracks, starts), _moments(recordings, tracks, ends)

    def sieve(matches: np.ndarray) -> np.ndarray:
        middles = (matches["start"] + matches["end"]) // 2
        moments = _moments(matches["recording"], matches["track"], middles)
        in_turn = moments <= ends[np.searchsorted(starts, moments, "right") - 1]
        return matches[in_turn != unknown]

    return sieve


def of_marks(marks: Marks) -> Sieve:
    marked = [place.recording for place in (*marks.right, *marks.wrong)]

    def sieve(matches: np.ndarray) -> np.ndarray:
        for row in np.flatnonzero(np.isin(matches["recording"], marked)).tolist():
            recording, track, start = matches[row].item()[:3]
            if (verdict := marks.verdict(recording, track, seconds(start))) is not None:
                matches["mark"][row] = RIGHT if verdict else WRONG
        return matches

    return sieve
