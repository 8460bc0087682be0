"""A recording's network as passages of about 30 seconds, in their stored form."""

import zlib
from typing import NamedTuple

import numpy as np

from sdr.common.arrays import Floats, Ints
from sdr.common.errors import SdrError
from sdr.common.time import FRAME_RATE, Frames
from sdr.lattice.network import ARC, CROSSING, EMPTY, SET, Network

SHORTEST: Frames = 22 * FRAME_RATE
USUAL: Frames = 30 * FRAME_RATE
LONGEST: Frames = 36 * FRAME_RATE
MOST_SETS = 2000  # in a passage; only a lattice with no times comes near it
MOST_ARCS = 255  # in a set
# An arc is stored as its distance below its set's best, so that storing it again changes nothing.
CODE_WIDTH = 0.06  # natural log
WEIGHTS = np.exp(-CODE_WIDTH * np.arange(256)).astype(np.float32)

STORED_SET = np.dtype(
    [
        ("start", "<u2"),  # frames after the passage's start
        ("length", "u1"),
        ("size", "u1"),
        ("path", "<u2"),
        ("said", "<u2"),
        ("character", "<u2"),
        ("confidence", "u1"),
    ]
)
STORED_ARC = np.dtype([("syllable", "<u2"), ("code", "u1")])
STORED_CROSSING = np.dtype([("first", "<u2"), ("span", "u1"), ("code", "u1"), ("key", "<i8")])
COPIED = ("path", "said", "character")


class Passage(NamedTuple):
    start: Frames
    sets: bytes
    arcs: bytes
    crossings: bytes


def cut(network: Network) -> list[Passage]:
    """Each cut falls at a long pause, and otherwise near the usual length."""
    starts, cuts = network.sets["start"], [0]
    pause = np.r_[0, starts[1:] - network.sets["end"][:-1]]
    while cuts[-1] < len(network):
        first = cuts[-1]
        early, late = np.searchsorted(starts, starts[first] + np.array([SHORTEST, LONGEST]))
        places = slice(early, late + 1)
        merit = pause[places] - abs(starts[places] - starts[first] - USUAL) / 100
        best = late if late == len(network) else early + merit.argmax()
        cuts.append(int(min(best, first + MOST_SETS)))
    return [_store(part) for part in network.split(cuts)]


def _codes(shares: Floats) -> Ints:
    return np.round(-np.log(np.maximum(shares, 1e-30)) / CODE_WIDTH).clip(0, 255)


def _store(network: Network) -> Passage:
    start, sets = int(network.sets["start"][0]), np.zeros(len(network), STORED_SET)
    sets["start"] = network.sets["start"] - start
    sets["length"] = np.minimum(network.sets["end"] - network.sets["start"], 255)
    sets["size"] = np.minimum(network.sets["size"], MOST_ARCS)
    sets["confidence"] = np.round(network.sets["confidence"] * 255)
    for name in COPIED:
        sets[name] = network.sets[name]
    best = network.offsets[network.arc_sets]
    arcs = np.zeros(len(best), STORED_ARC)
    arcs["syllable"] = network.arcs["syllable"]
    arcs["code"] = _codes(network.arcs["posterior"] / network.arcs["posterior"][best])
    crossings = np.zeros(len(network.crossings), STORED_CROSSING)
    crossings["first"], crossings["key"] = network.crossings["first"], network.crossings["key"]
    crossings["span"] = np.minimum(network.crossings["last"] - network.crossings["first"], 255)
    crossings["code"] = _codes(network.crossings["posterior"])
    kept = arcs[np.arange(len(best)) - best < MOST_ARCS]
    return Passage(start, sets.tobytes(), kept.tobytes(), zlib.compress(crossings.tobytes()))


def _restore_sets(start: Frames, stored: np.ndarray) -> np.ndarray:
    sets = np.zeros(len(stored), SET)
    sets["guess"] = stored["character"]
    sets["start"] = stored["start"]
    sets["start"] += start
    sets["end"] = sets["start"] + stored["length"]
    sets["confidence"] = stored["confidence"] / 255
    for name in ("size", *COPIED):
        sets[name] = stored[name]
    return sets


def restore(passage: Passage) -> Network:
    try:
        sets = _restore_sets(passage.start, np.frombuffer(passage.sets, STORED_SET))
        stored = np.frombuffer(passage.arcs, STORED_ARC)
        crossed = np.frombuffer(zlib.decompress(passage.crossings), STORED_CROSSING)
        owner, weight = np.repeat(np.arange(len(sets)), sets["size"]), WEIGHTS[stored["code"]]
        arcs = np.empty(len(stored), ARC)
        arcs["syllable"] = np.minimum(stored["syllable"], EMPTY)
        arcs["posterior"] = weight / np.bincount(owner, weight)[owner]
    except (ValueError, zlib.error) as error:
        raise SdrError("A stored network is damaged; index its recording again.") from error
    crossings = np.empty(len(crossed), CROSSING)
    crossings["first"], crossings["key"] = crossed["first"], crossed["key"]
    crossings["last"] = crossings["first"] + crossed["span"]
    crossings["posterior"] = WEIGHTS[crossed["code"]]
    return Network(sets, arcs, crossings)
