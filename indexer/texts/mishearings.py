"""Finds other places where the machine wrote what a person has just corrected."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from itertools import accumulate, pairwise
from typing import Any

from rapidfuzz.distance import Levenshtein

from indexer.search.hits import Hit
from indexer.search.options import SearchOptions
from indexer.search.searcher import Searcher
from indexer.store import passages
from indexer.store.corrections import TEXT, Correction
from indexer.store.snapshot import Snapshot
from sdr.common.time import Seconds
from sdr.lattice.network import Source
from sdr.mandarin.hanzi import simplify
from sdr.mandarin.words import cut_words
from sdr.text.lines import written

MOST_PLACES = 200  # that are looked at, for each mishearing
MOST_MISHEARINGS = 8  # in one correction
CONTEXT: Seconds = 3


@dataclass(frozen=True)
class Suggestion:
    """A correction that nobody has made yet, with the words on each side of it."""

    recording: str
    track: int
    start: Seconds
    end: Seconds
    was: str
    text: str
    before: str
    after: str

    def as_json(self) -> dict[str, Any]:
        return asdict(self)


@dataclass(frozen=True)
class Suggestions:
    places: list[Suggestion]
    more: bool  # whether the archive may hold others; ask again when these are done

    def __iter__(self) -> Iterator[Suggestion]:
        return iter(self.places)

    def __len__(self) -> int:
        return len(self.places)

    def as_json(self) -> dict[str, Any]:
        return {"places": [place.as_json() for place in self.places], "more": self.more}


def mishearings(was: str, text: str) -> list[tuple[str, str]]:
    """The wrong and the right words of each change, widened to whole words of `text`.

    One character alone is right in most places, so it takes a neighbour on either side.

    >>> mishearings("冥想党今天开会", "民进党今天开会。")
    [('冥想党', '民进党')]
    """
    was, text = ("".join(filter(str.isalnum, each)) for each in (was, text))
    old_place = dict[int, int]()  # of each edge of the unchanged characters
    unchanged = set[int]()
    for block in Levenshtein.opcodes(simplify(was), simplify(text)).as_matching_blocks():
        unchanged.update(range(block.b, block.b + block.size))
        old_place |= {block.b + n: block.a + n for n in range(block.size + 1) if block.size}
    old_place |= {0: 0, len(text): len(was)}
    edges = [edge for edge in accumulate(map(len, cut_words(text)), initial=0) if edge in old_place]
    found = []
    for first, end in pairwise(edges):
        low, high = old_place[first], old_place[end]
        if simplify(was[low:high]) == simplify(text[first:end]):
            continue
        sides = [(0, 0)] if high - low > 1 else [(1, 0), (0, 1)]
        for left, right in sides:
            if (not left or first - 1 in unchanged) and (not right or end in unchanged):
                found.append((was[low - left : high + right], text[first - left : end + right]))
    return [pair for pair in dict.fromkeys(found) if len(pair[0]) > 1]


def same_mishearings(searcher: Searcher, correction: Correction) -> Suggestions:
    pairs = mishearings(correction.was, correction.value) if correction.field == TEXT else []
    places: dict[tuple[str, int, Seconds], Suggestion] = {}
    more = len(pairs) > MOST_MISHEARINGS
    with searcher.database.reading() as db:
        for wrong, right in pairs[:MOST_MISHEARINGS]:
            hits = searcher.search(f'"{wrong}"', SearchOptions(MOST_PLACES))
            found = [each for hit in hits for each in _in_transcript(db, hit, wrong, right)]
            more |= hits.cut
            places |= {(each.recording, each.track, each.start): each for each in found}
    return Suggestions([places[key] for key in sorted(places)], more)


def _in_transcript(db: Snapshot, hit: Hit, wrong: str, right: str) -> Iterator[Suggestion]:
    """Where the transcript around a hit has `wrong`, and no person put it there."""
    tokens = passages.transcript(
        db, hit.recording_id, hit.track, hit.start - CONTEXT, hit.end + CONTEXT
    )
    wanted = simplify(wrong)
    for first, token in enumerate(tokens):
        lengths = list(accumulate(len(each.text) for each in tokens[first : first + len(wrong)]))
        if not hit.start - 1 <= token.start <= hit.end or len(wrong) not in lengths:
            continue
        end = first + lengths.index(len(wrong)) + 1
        run = tokens[first:end]
        inner = (
            written(run).removeprefix(token.opening.strip()).removesuffix(run[-1].closing.strip())
        )
        if simplify(inner) == wanted and all(each.source != Source.PERSON for each in run):
            yield Suggestion(
                hit.recording, hit.track, token.start, run[-1].end, written(run),
                written(run).replace(inner, right), written(tokens[:first]), written(tokens[end:]),
            )  # fmt: skip
