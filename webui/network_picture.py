"""The part of a confusion network around a moment, laid out for the page's SVG."""

from typing import NamedTuple

import numpy as np

from sdr.common.time import FRAME_RATE, Seconds
from sdr.lattice.network import EMPTY, NO_CHARACTER, Network, spell_key
from sdr.mandarin.syllables import NAMES

SETS_AROUND, MOST_SETS, ARCS_A_SET, LANES = 3, 24, 4, 3
FAINTEST = 0.005


class Column(NamedTuple):
    character: str
    matched: bool
    arcs: list[tuple[str, float]]


class Bridge(NamedTuple):
    first: int
    last: int
    lane: int
    label: str
    posterior: float


def around(network: Network, start: Seconds, end: Seconds) -> tuple[list[Column], list[Bridge]]:
    frames = np.round(np.array([start, end]) * FRAME_RATE)
    first, last = np.searchsorted(network.sets["start"], frames).tolist()
    low = max(first - SETS_AROUND, 0)
    (part,) = network.split([low, min(last + SETS_AROUND, low + MOST_SETS, len(network))])
    columns = []
    for place, offset in enumerate(part.offsets[:-1]):
        arcs = part.arcs[offset : offset + min(part.sets["size"][place], ARCS_A_SET)].tolist()
        character = int(part.sets["character"][place])
        columns.append(
            Column(
                "" if character == NO_CHARACTER else chr(character),
                first <= low + place < last,
                [("ε" if s == EMPTY else NAMES[s], p) for s, p in arcs if p >= FAINTEST],
            )
        )
    bridges: list[Bridge] = []
    for begin, finish, key, posterior in sorted(part.crossings.tolist(), key=lambda c: -c[3]):
        busy = {b.lane for b in bridges if b.first <= finish and begin <= b.last}
        if finish < len(part) and (free := set(range(LANES)) - busy):
            bridges.append(Bridge(begin, finish, min(free), spell_key(key, " "), posterior))
    return columns, bridges
