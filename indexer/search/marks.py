"""The hits of a query that people marked right or wrong.

A mark says whether words were said, so it holds whatever filters the query has.
"""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache

from indexer.query.filter_syntax import QUOTES, without_filters
from indexer.store import judgements
from indexer.store.judgements import SAME_HIT, Place
from indexer.store.snapshot import Snapshot
from sdr.common.time import Seconds
from sdr.mandarin.hanzi import simplify

ONE_PHRASE = re.compile(r'"[^"\s]+"|"[a-zü0-9 ]+"')

# The ids of the marked queries by their spoken parts, for the last stamp that was asked about.
_marked_queries: tuple[str, dict[str, list[str]]] = ("", {})


class Marks:
    """False if there are none."""

    def __init__(self, marked: dict[Place, bool]) -> None:
        self.right = [place for place, relevant in marked.items() if relevant]
        self.wrong = [place for place, relevant in marked.items() if not relevant]
        self._tracks: dict[tuple[int, int], list[tuple[Seconds, bool]]] = defaultdict(list)
        for (recording, track, start), relevant in sorted(marked.items()):
            self._tracks[recording, track].append((start, relevant))

    def __bool__(self) -> bool:
        return bool(self._tracks)

    def verdict(self, recording: int, track: int, start: Seconds) -> bool | None:
        """Whether the hit that begins there is right, or None if it has no mark."""
        marked = self._tracks.get((recording, track), [])
        place = bisect_left(marked, (start,))
        nearest = marked[max(place - 1, 0) : place + 1]
        gap, relevant = min(((abs(t - start), r) for t, r in nearest), default=(SAME_HIT, None))
        return relevant if gap < SAME_HIT else None


@lru_cache(maxsize=1 << 13)
def plain_form(text: str) -> str:
    """A query's text without differences of case, spacing, width or character set."""
    return " ".join(simplify(text.translate(QUOTES)).lower().split())


@lru_cache(maxsize=1 << 13)
def _spoken_part(text: str) -> str:
    """Without filters, and without quotes that hold it all and hardly change what is found."""
    words = plain_form(without_filters(text))
    return words[1:-1] if ONE_PHRASE.fullmatch(words) else words


def _same_words(db: Snapshot, text: str) -> list[str]:
    """The ids of the marked queries that ask for the same words."""
    global _marked_queries
    stamp, by_words = _marked_queries
    if stamp != db.stamp("judgements"):
        by_words = {}
        for key, known in judgements.queries(db).items():
            by_words.setdefault(_spoken_part(known), []).append(key)
        _marked_queries = db.stamp("judgements"), by_words
    return by_words.get(_spoken_part(text), []) if by_words else []


def marks_of(db: Snapshot, text: str) -> Marks:
    found: dict[Place, bool] = {}
    for key in _same_words(db, text):
        found |= judgements.marks(db, key)
    return Marks(found)


def mark(db: Snapshot, text: str, places: Iterable[Place], relevant: bool | None) -> None:
    """None takes the marks back. Those made on the same hits under other filters change too."""
    texts, related = judgements.queries(db), _same_words(db, text)
    own = next((key for key in related if plain_form(texts[key]) == plain_form(text)), None)
    own = own or judgements.add_query(db, " ".join(text.split()))
    for place in places:
        had_one = {key for key in related if judgements.unmark(db, key, place)}
        if relevant is not None:
            for key in had_one | {own}:
                judgements.mark(db, key, place, relevant)
