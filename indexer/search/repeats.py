"""Finds hits that are the same audio aired again: adverts, trailers and rebroadcasts."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cached_property
from itertools import pairwise

from indexer.search.hits import Hit
from indexer.search.same_speech import (
    TimedSyllables,
    agreeing,
    agreement,
    best_offset,
    timed_syllables,
)
from indexer.store import passages
from indexer.store.snapshot import Snapshot
from sdr.common.time import FRAME_RATE, Frames, seconds

# The transcripts choose the rows that are worth comparing in time.
FEWEST_PAIRS = 5  # of syllables, that two hits' texts share
COMMON = 30  # a pair in more rows than this is just the language
MOST_COMPARED = 4  # rows, for each hit

# Two people who read one sentence may keep the same time for five seconds, but not for eight.
COMPARED: Frames = 8 * FRAME_RATE  # beside the match; an advert may begin or end with it
START_SLACK: Frames = 5  # between the two hits
SYLLABLE_SLACK: Frames = 1
SAME_SHARE = 0.65  # of the compared syllables, that must be heard at the same moments
FEWEST_SYLLABLES = 14  # that agree so, beside the match


class _Airing:
    def __init__(self, db: Snapshot, hit: Hit) -> None:
        self.db, self.hit = db, hit
        self.start, self.end = round(hit.start * FRAME_RATE), round(hit.end * FRAME_RATE)

    @cached_property
    def syllables(self) -> TimedSyllables:
        """What was heard around the hit."""
        first, end = self.start - COMPARED, self.end + COMPARED
        place = self.hit.recording_id, self.hit.track, seconds(first), seconds(end)
        return timed_syllables(passages.network(self.db, *place).sets).between(first, end)

    def repeats(self, other: "_Airing") -> bool:
        """Whether the speech before, around or after the two hits is the same audio."""
        offset = best_offset(self.syllables, other.syllables, other.start - self.start, START_SLACK)
        everywhere = agreeing(self.syllables, other.syllables, offset, SYLLABLE_SLACK)
        if everywhere.sum() < FEWEST_SYLLABLES:  # so no part of it has enough
            return False
        for before in (COMPARED // 2, 0, COMPARED):
            first, end = self.start - before, self.end + COMPARED - before
            own = self.syllables.between(first, end)
            theirs = other.syllables.between(first + offset, end + offset)
            beside = (own.frames < self.start) | (own.frames >= self.end)
            enough = agreeing(own, theirs, offset, SYLLABLE_SLACK)[beside].sum() >= FEWEST_SYLLABLES
            if enough and agreement(own, theirs, offset, SYLLABLE_SLACK) >= SAME_SHARE:
                return True
        return False

    def is_near(self, hit: Hit) -> bool:
        """Words that are said twice in one breath have not been aired twice."""
        gap = abs(hit.start - self.hit.start)
        return hit.recording_id == self.hit.recording_id and gap <= seconds(COMPARED)


def fold_airings(db: Snapshot, hits: Iterable[Hit]) -> list[list[Hit]]:
    """Rows of airings of the same audio, in the order of each row's first hit."""
    rows: list[list[Hit]] = []
    firsts: list[_Airing] = []
    holders: dict[tuple[str, str], list[int]] = defaultdict(list)
    for hit in hits:
        airing, pairs = _Airing(db, hit), set(pairwise(re.sub(r"\d", "", hit.pinyin).split()))
        shared = Counter(row for pair in sorted(pairs) for row in holders[pair][-COMMON:])
        for row, count in shared.most_common(MOST_COMPARED):
            alike = count >= FEWEST_PAIRS and airing.repeats(firsts[row])
            if alike and not any(map(airing.is_near, rows[row])):
                rows[row].append(hit)
                break
        else:
            for pair in pairs:
                holders[pair].append(len(rows))
            rows.append([hit])
            firsts.append(airing)
    return rows
