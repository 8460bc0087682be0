"""Matches: hits in compact form, before their words are looked up."""

from collections.abc import Iterable

import numpy as np

from sdr.common.arrays import Ints
from sdr.common.compiled import compiled

UNMARKED, WRONG, RIGHT = -1, 0, 1
MATCH = np.dtype(
    [
        ("recording", "i4"),
        ("track", "i4"),
        ("start", "i4"),  # frames
        ("end", "i4"),
        ("score", "f8"),
        ("confidence", "f4"),
        ("sound", "f4"),  # the confidence that it sounds like the query, whatever the words
        ("mark", "i1"),
    ]
)


def joined(parts: Iterable[np.ndarray]) -> np.ndarray:
    return np.concatenate([np.zeros(0, MATCH), *parts], dtype=MATCH)


def by_score(matches: np.ndarray) -> Ints:
    """The order that puts the best first. Ties go by place."""
    return np.lexsort((matches["start"], matches["track"], matches["recording"], -matches["score"]))


def distinct(matches: np.ndarray) -> Ints:
    """A flag for each. Of matches that overlap, even across two passages, the surest stays."""
    by_place = np.lexsort((matches["start"], matches["track"], matches["recording"]))
    ordered, kept = matches[by_place], np.empty(len(matches), bool)
    surest = np.lexsort((-ordered["score"], -ordered["confidence"], ordered["mark"] != RIGHT))
    kept[by_place] = _unshadowed(ordered, surest)
    return kept


@compiled
def _unshadowed(matches: np.ndarray, surest: Ints) -> Ints:
    """`matches` are in order of place. Each that stays removes those that it overlaps."""
    kept, longest = np.ones(len(matches), np.bool_), 0
    for each in matches:
        longest = max(longest, each["end"] - each["start"])
    for place in surest:
        own = matches[place]
        if not kept[place]:
            continue
        for way in (-1, 1):
            near = place + way
            while 0 <= near < len(matches):
                other = matches[near]
                same_track = (
                    other["recording"] == own["recording"] and other["track"] == own["track"]
                )
                if not same_track or abs(other["start"] - own["start"]) >= longest:
                    break
                kept[near] &= other["start"] >= own["end"] or own["start"] >= other["end"]
                near += way
    return kept
