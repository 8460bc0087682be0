"""Finds hits that are the same words aired again: adverts, trailers and rebroadcasts."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import pairwise

from indexer.search.hits import Hit

SHARED = 0.55  # of the longer surroundings' syllable pairs
FEWEST_PAIRS = 6
COMMON = 30  # a pair in more rows than this is just the language


def _surroundings(hit: Hit) -> set[tuple[int, str, str]]:
    sounds = re.sub(r"\d", "", hit.pinyin).split()
    sides = sounds[: len(hit.before)], sounds[len(sounds) - len(hit.after) :]
    return {(n, *pair) for n, side in enumerate(sides) for pair in pairwise(side)}


def fold(hits: Iterable[Hit]) -> list[list[Hit]]:
    """Rows of airings, in the order of each row's first hit."""
    rows: list[list[Hit]] = []
    sizes: list[int] = []
    holders: dict[tuple[int, str, str], list[int]] = defaultdict(list)
    for hit in hits:
        pairs = _surroundings(hit)
        shared = Counter(row for pair in pairs for row in holders.get(pair, [])[-COMMON:])
        for row, count in shared.most_common(1):
            # Two matches in one sentence share their surroundings without being a repeat.
            apart = all(
                h.recording != hit.recording or abs(h.start - hit.start) > 8 for h in rows[row]
            )
            if apart and count >= max(FEWEST_PAIRS, SHARED * max(len(pairs), sizes[row])):
                rows[row].append(hit)
                break
        else:
            for pair in pairs:
                holders[pair].append(len(rows))
            rows.append([hit])
            sizes.append(len(pairs))
    return rows
