"""The first pass's transcript, which the second pass takes as a draft."""

from bisect import bisect_left
from typing import NamedTuple

import numpy as np

from sdr.common.time import Frames
from sdr.lattice.network import EMPTY, NO_CHARACTER, Network

LONGEST_PAUSE: Frames = 6  # a longer one makes punctuation no likelier


class Guess(NamedTuple):
    """A row a character."""

    sets: list[int]
    characters: str
    confidence: list[float]
    pauses: list[Frames]  # before each, and after the last

    @classmethod
    def of(cls, network: Network) -> "Guess":
        written = (network.sets["said"] != EMPTY) & (network.sets["character"] != NO_CHARACTER)
        sets = network.sets[written]
        pauses = np.r_[0, sets["start"][1:] - sets["end"][:-1], LONGEST_PAUSE]
        characters = "".join(map(chr, sets["character"].tolist()))
        places = np.flatnonzero(written).tolist()
        return cls(places, characters, sets["confidence"].tolist(), pauses.tolist())

    def place_of(self, first_set: int) -> int:
        """Which character is the first from a set on."""
        return bisect_left(self.sets, first_set)
