"""Confusion networks: a row of sets, each a distribution over syllables and the empty arc."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from itertools import pairwise
from typing import Any

import numpy as np

from sdr.common.arrays import Floats, Ints
from sdr.lm.lexicon import unpack
from sdr.mandarin.syllables import NAMES, spell

EMPTY = len(NAMES)  # the arc that says nothing was spoken
NO_CHARACTER = ord(" ")


class Source(IntEnum):
    """Who wrote a stretch of the transcript. Archives store these numbers."""

    FIRST_PASS = 0
    SECOND_PASS = 1
    SCRIPT = 2
    PERSON = 3
    RECOGNIZER = 4  # another program

    @property
    def label(self) -> str:
        return self.name.lower() if self in (Source.SCRIPT, Source.PERSON) else "machine"


SET = np.dtype(
    [
        ("start", "<i4"),  # frames
        ("end", "<i4"),
        ("size", "<i4"),  # how many arcs
        ("path", "<u2"),  # its syllable on the lattice's best path, or EMPTY
        ("said", "<u2"),  # its syllable in the transcript, or EMPTY
        ("character", "<u2"),  # and the code point of that, simplified and with numbers spelled out
        ("confidence", "<f4"),  # of that character
        ("guess", "<u2"),  # its character by the first pass, whatever text was mixed in since
        ("source", "u1"),  # the Source of `said` and `character`
        ("opens", "?"),  # whether the transcript has punctuation or a space before it
    ]
)
ARC = np.dtype([("syllable", "<u2"), ("posterior", "<f4")])
CROSSING = np.dtype([("first", "<i4"), ("last", "<i4"), ("key", "<i8"), ("posterior", "<f4")])


@dataclass(frozen=True)
class Network:
    """Each set's arcs lie together, best first, and sum to one.

    A crossing is a fragment that runs over sets `first` to `last`. Its syllables are in those sets
    too, so it takes no part in their sums. Crossings are sorted by `first`.
    """

    sets: np.ndarray
    arcs: np.ndarray
    crossings: np.ndarray

    def __len__(self) -> int:
        return len(self.sets)

    @property
    def offsets(self) -> Ints:
        """Set n's arcs are `offsets[n]` to `offsets[n + 1]`."""
        offsets = np.zeros(len(self) + 1, np.int64)
        np.cumsum(self.sets["size"], out=offsets[1:])
        return offsets

    @property
    def arc_sets(self) -> Ints:
        return np.repeat(np.arange(len(self)), self.sets["size"])

    @classmethod
    def join(cls, networks: Sequence["Network"]) -> "Network":
        crossings = [np.zeros(0, CROSSING)]
        first = 0
        for network in networks:
            crossings.append(_shifted(network.crossings, first))
            first += len(network)
        return cls(
            np.concatenate([np.zeros(0, SET), *(network.sets for network in networks)]),
            np.concatenate([np.zeros(0, ARC), *(network.arcs for network in networks)]),
            np.concatenate(crossings),
        )

    def split(self, cuts: Sequence[int]) -> list["Network"]:
        """The parts between successive cuts. A crossing goes with its first set."""
        offsets, crossings = self.offsets[cuts], np.searchsorted(self.crossings["first"], cuts)
        return [
            Network(self.sets[a:b], self.arcs[c:d], _shifted(self.crossings[e:f], -a))
            for (a, b), (c, d), (e, f) in zip(
                pairwise(cuts), pairwise(offsets), pairwise(crossings), strict=True
            )
        ]

    def dense(self) -> Floats:
        """A row a set, and a column a syllable with EMPTY last."""
        table = np.zeros((len(self), EMPTY + 1), np.float32)
        table[self.arc_sets, self.arcs["syllable"]] = self.arcs["posterior"]
        return table

    def one_best(self) -> Ints:
        """The paper's network one-best (section 4.1), with EMPTY for sets that say nothing.

        Of overlapping crossings the likeliest stays, and it replaces the best arcs under it if it
        is likelier than they are together. The paper adds their posteriors, having divided them
        in step 1; ours are whole, so they multiply.
        """
        best, offsets = self.sets["said"].astype(np.int64), self.offsets
        top, free = self.arcs["posterior"][offsets[:-1]], np.ones(len(self), bool)
        crossings = self.crossings[np.argsort(-self.crossings["posterior"], kind="stable")]
        for crossing, row in zip(crossings.tolist(), unpack(crossings["key"]), strict=True):
            first, last, _, posterior = crossing
            under = slice(first, last + 1)
            if last < len(self) and free[under].all():
                free[under] = False
                fragment = row[row >= 0]
                if posterior > top[under].prod() and len(fragment) <= last + 1 - first:
                    places = np.sort(
                        np.argsort(best[under] == EMPTY, kind="stable")[: len(fragment)]
                    )
                    best[under] = EMPTY
                    best[first + places] = fragment
        return best

    def to_graph(self) -> Any:
        """A networkx MultiDiGraph in which set n joins nodes n and n + 1."""
        import networkx

        graph: Any = networkx.MultiDiGraph()
        for number, arc in zip(self.arc_sets.tolist(), self.arcs.tolist(), strict=True):
            label = "" if arc[0] == EMPTY else NAMES[arc[0]]
            graph.add_edge(number, number + 1, label=label, posterior=arc[1])
        for first, last, key, posterior in self.crossings.tolist():
            graph.add_edge(first, last + 1, label=spell_key(key), posterior=posterior)
        return graph


def spell_key(key: int, separator: str = "") -> str:
    row = unpack(np.array([key]))[0]
    return spell(row[row >= 0], separator)


def _shifted(crossings: np.ndarray, sets: int) -> np.ndarray:
    moved = crossings.copy()
    moved["first"] += sets
    moved["last"] += sets
    return moved
