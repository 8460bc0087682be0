"""Where in a passage the query was said, and what was said around it."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from indexer.index.passage_arrays import PassageArrays
from indexer.query.terms import Plan, Term
from indexer.search.matching import occurrences
from indexer.search.scoring import LIKELY, confidence, tf
from indexer.store.recordings import Recording
from sdr.common.arrays import Floats
from sdr.common.time import Seconds
from sdr.lattice.network import EMPTY
from sdr.mandarin.syllables import NAMES
from sdr.text.tokens import characters

CONTEXT = 12  # characters on each side of a match
ANOTHER_HIT = 0.05  # the confidence that a passage's second match needs


class Match(NamedTuple):
    share: float  # of its passage's score
    first: int  # step
    last: int
    confidence: float
    term: Term


@dataclass(frozen=True)
class Hit:
    recording: str
    start: Seconds
    end: Seconds
    score: float
    confidence: float
    likely: bool
    text: str  # `before`, `match` and `after` together
    pinyin: str  # of `text`, a syllable a character
    before: str
    match: str
    after: str
    recording_id: int
    on_air: str | None  # local date and time, if the catalogue has the recording's
    track: int = 0  # the recording's tracks are numbered from 0, the main one

    def overlaps(self, recording_id: int, track: int, start: Seconds, end: Seconds) -> bool:
        same_track = (self.recording_id, self.track) == (recording_id, track)
        return same_track and self.start < end and start < self.end

    def as_json(self) -> dict[str, Any]:
        return dict(vars(self))


@dataclass(frozen=True)
class Results:
    """A sequence of hits, best first, and how the query was understood."""

    query: str
    reading: str
    ignored: list[str]
    suggestion: str | None
    hits: list[Hit]

    def __iter__(self) -> Iterator[Hit]:
        return iter(self.hits)

    def __len__(self) -> int:
        return len(self.hits)

    def __getitem__(self, place: int) -> Hit:
        return self.hits[place]

    def as_json(self) -> dict[str, Any]:
        return {**vars(self), "hits": [hit.as_json() for hit in self.hits]}


def matches(plan: Plan, vector: Floats, arrays: PassageArrays, passage: int) -> list[Match]:
    """Best first. Those of different terms may overlap."""
    found = []
    for term, weight in zip(plan.terms, vector.tolist(), strict=True):
        if term.span and weight:
            size = len(term.bases)
            least = ANOTHER_HIT ** (max(size, 2) / 2)
            for first, last, count in occurrences(
                arrays.steps,
                arrays.bounds[passage],
                plan.pattern,
                *term[:2],
                plan.run_on,
                least,
            ):
                strength, sure = weight * tf(count, size), confidence(min(count, 1), size)
                found.append(Match(float(strength), first, last, float(sure), term))
    found.sort(key=lambda match: -match.share)
    others = [match for match in found[1:] if match.confidence >= ANOTHER_HIT]
    return [match._replace(share=match.share / found[0].share) for match in found[:1] + others]


def make_hit(
    recording: Recording,
    arrays: PassageArrays,
    passage: int,
    match: Match,
    score: float,
    sure: float,
) -> Hit:
    low, _, high = arrays.bounds[passage].tolist()
    low, high = max(low, match.first - 2 * CONTEXT), min(high, match.last + 1 + 2 * CONTEXT)
    sets = arrays.stored_sets[low:high]
    said, written = sets["said"].tolist(), characters(sets)
    places = [place for place, syllable in enumerate(said) if syllable < EMPTY]
    first, end = bisect_left(places, match.first - low), bisect_right(places, match.last - low)
    parts = places[:first][-CONTEXT:], places[first:end], places[end : end + CONTEXT]
    before, text, after = ["".join([written[place] for place in part]) for part in parts]
    pinyin, likely = [[NAMES[said[place]] for place in part] for part in parts], sure >= LIKELY
    if likely and match.term.span and match.term.span.characters:
        # Homophones cannot be told apart by ear, so the user's own spelling is the best guess.
        text, pinyin[1] = match.term.span.characters, list(match.term.names)
    start, finish = arrays.times(match.first)[0], arrays.times(match.last)[1]
    return Hit(
        recording.name,
        start,
        min(finish, max(recording.duration, start)),
        score,
        round(sure, 4),
        likely,
        before + text + after,
        " ".join(pinyin[0] + pinyin[1] + pinyin[2]),
        before,
        text,
        after,
        recording.id,
        on_air(recording, start),
        int(arrays.tracks[passage]),
    )


def on_air(recording: Recording, offset: Seconds) -> str | None:
    if len(recording.date) < len("2024-05-01") or not recording.time:
        return None
    began = datetime.fromisoformat(f"{recording.date}T{recording.time}")
    return (began + timedelta(seconds=int(offset))).isoformat(" ")
