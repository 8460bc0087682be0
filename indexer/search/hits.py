"""A hit: where the query was said, and what the transcript has there."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import Any

import numpy as np

from indexer.search.airtime import Catalogue, on_air
from indexer.search.confidence import LIKELY
from indexer.search.matches import UNMARKED
from indexer.store import passages
from indexer.store.recordings import Recording
from indexer.store.snapshot import Snapshot
from sdr.common.time import Frames, Seconds, seconds
from sdr.text.tokens import Token

USUAL_PACE, SLOW_PACE = 0.25, 0.6  # seconds a character, for how far context is looked for
LONGEST_TOKEN: Seconds = 4  # a number that holds a match may have begun this long before it


@dataclass(frozen=True)
class Hit:
    recording: str
    start: Seconds
    end: Seconds
    score: float
    confidence: float
    likely: bool
    text: str  # `before`, `match` and `after` together
    pinyin: str  # of `text`, with Latin words as they are
    before: str
    match: str  # empty where the transcript has no word there
    after: str
    recording_id: int
    on_air: str | None  # local date and time, if the catalogue has the recording's
    track: int = 0  # the recording's tracks are numbered from 0, the main one
    on_air_guessed: bool = False
    pinyin_parts: tuple[str, str, str] = ("", "", "")  # of `before`, `match` and `after`
    speaker: str = ""
    source: str = "machine"  # who wrote `match`; or "script", or "person"
    sounds_same: bool = False  # it is not likely, but its sound is
    verdict: bool | None = None  # whether someone marked it right

    @property
    def counted(self) -> bool:
        """Whether it is in the query's total."""
        return self.likely if self.verdict is None else self.verdict

    def overlaps(self, recording_id: int, track: int, start: Seconds, end: Seconds) -> bool:
        same_track = (self.recording_id, self.track) == (recording_id, track)
        return same_track and self.start < end and start < self.end

    def as_json(self) -> dict[str, Any]:
        return {**vars(self), "pinyin_parts": list(self.pinyin_parts), "counted": self.counted}


def make_hits(db: Snapshot, catalogue: Catalogue, matches: np.ndarray, context: int) -> list[Hit]:
    """The hits of rows of MATCH, with `context` characters on each side."""
    return [_hit(db, catalogue(row[0]), row, context) for row in matches.tolist()]


def _hit(db: Snapshot, recording: Recording, match: tuple[Any, ...], context: int) -> Hit:
    _, track, first, last, score, confidence, sound, mark = match
    start, end = seconds(first), seconds(last)
    left, inside, right = _around(db, recording.id, track, first, last, context)
    before, words, after = map(_written, (left, inside, right))
    if inside:  # the marks at its ends are no part of what matched
        opening, closing = inside[0].opening, inside[-1].closing
        words = words[len(opening) : len(words) - len(closing)]
        before, after = before + opening * bool(context), closing * bool(context) + after
    before, after = before.lstrip(), after.rstrip()
    pinyin = _pinyin(left), _pinyin(inside), _pinyin(right)
    middle = (inside[len(inside) // 2 :] or left[-1:] or right)[:1]
    return Hit(
        recording.name,
        start,
        min(end, max(recording.duration, start)),
        score,
        int(confidence * 10_000 + 0.001) / 10_000,  # never rounded up to likely
        confidence >= LIKELY,
        before + words + after,
        " ".join(filter(None, pinyin)),
        before,
        words,
        after,
        recording.id,
        on_air(recording, start),
        track,
        recording.on_air_is_guess,
        pinyin,
        middle[0].speaker if middle else "",
        middle[0].source.label if inside else "machine",
        confidence < LIKELY <= sound,
        None if mark == UNMARKED else bool(mark),
    )


def _parted(tokens: list[Token], start: Frames, end: Frames) -> tuple[list[Token], ...]:
    """The tokens before, in and after a stretch. A number or a Latin word is never cut."""

    def lies_in(token: Token) -> bool:
        """Whether more than half of a syllable of it does, or of the stretch."""
        syllable = (token.end_frame - token.start_frame) / max(len(token.syllables), 1)
        overlap = min(token.end_frame, end) - max(token.start_frame, start)
        return 2 * overlap > min(syllable, end - start)

    first = bisect_left(tokens, start, key=attrgetter("start_frame"))
    last = max(bisect_left(tokens, end, key=attrgetter("start_frame")), first)
    first -= first > 0 and lies_in(tokens[first - 1])
    last -= last > first + 1 and not lies_in(tokens[last - 1])
    return tokens[:first], tokens[first:last], tokens[last:]


def _around(
    db: Snapshot, recording: int, track: int, first: Frames, last: Frames, context: int
) -> tuple[list[Token], ...]:
    """As `_parted`, with `context` characters on each side unless a long silence comes first."""
    for reach in (1 + context * USUAL_PACE, LONGEST_TOKEN + context * SLOW_PACE):
        start, end = seconds(first) - reach, seconds(last) + reach
        left, inside, right = _parted(
            passages.transcript(db, recording, track, start, end), first, last
        )
        if inside and min(len(left), len(right)) >= context:
            break
    return _filling(left[::-1], context)[::-1], inside, _filling(right, context)


def _filling(tokens: Sequence[Token], characters: int) -> list[Token]:
    """The first tokens, until they have so many characters without their punctuation."""
    taken = []
    for token in tokens:
        if characters <= 0:
            break
        taken.append(token)
        characters -= len(token.text)
    return taken


def _written(tokens: Iterable[Token]) -> str:
    return "".join([token.written for token in tokens])


def _pinyin(tokens: Iterable[Token]) -> str:
    return " ".join([token.pinyin for token in tokens])
