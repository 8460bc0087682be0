"""A hit: where the query was said, and what the transcript has there."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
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

SLOW_PACE: Seconds = 0.4  # a character; context is looked for as far as this would take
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
    start, end, reach = seconds(first), seconds(last), LONGEST_TOKEN + context * SLOW_PACE
    tokens = passages.transcript(db, recording.id, track, start - reach, end + reach)
    left, inside, right = _parted(tokens, first, last)
    left, right = _filling(left[::-1], context)[::-1], _filling(right, context)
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

    def reaches_in(token: Token) -> int:
        """How far it must overlap the stretch, in half frames."""
        length = token.end_frame - token.start_frame
        return min(length // max(len(token.syllables), 1), end - start)

    first = sum(
        t.start_frame < start and 2 * (t.end_frame - start) <= reaches_in(t) for t in tokens
    )
    after = sum(t.end_frame > end and 2 * (end - t.start_frame) <= reaches_in(t) for t in tokens)
    last = max(len(tokens) - after, first)
    return tokens[:first], tokens[first:last], tokens[last:]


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
