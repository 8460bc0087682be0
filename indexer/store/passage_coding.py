"""A track's network and transcript as passages of about 30 seconds, in their stored form."""

import zlib
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from indexer.store import token_coding
from sdr.common.arrays import Floats, Ints
from sdr.common.errors import SdrError
from sdr.common.time import FRAME_RATE, Frames, Seconds
from sdr.lattice.network import ARC, CROSSING, EMPTY, SET, Network
from sdr.text.tokens import Token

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
        ("guess", "<u2"),
        ("source", "u1"),
        ("opens", "u1"),
    ]
)
FORMAT_1_SET = np.dtype(STORED_SET.descr[:7])
STORED_ARC = np.dtype([("syllable", "<u2"), ("code", "u1")])
STORED_CROSSING = np.dtype([("first", "<u2"), ("span", "u1"), ("code", "u1"), ("key", "<i8")])
COPIED = ("path", "said", "character", "guess", "source", "opens")


class Passage(NamedTuple):
    start: Frames
    sets: bytes
    arcs: bytes
    crossings: bytes
    tokens: bytes


def cut(network: Network, tokens: Sequence[Token]) -> list[Passage]:
    """Each cut falls at a long pause, and otherwise near the usual length."""
    if tokens and not len(network):
        raise ValueError("a transcript needs a network")
    starts, cuts = network.sets["start"], [0]
    pause = np.r_[0, starts[1:] - network.sets["end"][:-1]]
    while cuts[-1] < len(network):
        first = cuts[-1]
        early, late = np.searchsorted(starts, starts[first] + np.array([SHORTEST, LONGEST]))
        places = slice(early, late + 1)
        merit = pause[places] - abs(starts[places] - starts[first] - USUAL) / 100
        best = late if late == len(network) else early + merit.argmax()
        cuts.append(int(min(best, first + MOST_SETS)))
    bounds = pairwise([0, *_token_cuts(network.sets, tokens, cuts[1:-1]), len(tokens)])
    parts = zip(network.split(cuts), bounds, strict=False)
    return [_store(part, tokens[first:end]) for part, (first, end) in parts]


def _token_cuts(sets: np.ndarray, tokens: Sequence[Token], cuts: list[int]) -> list[int]:
    """A token goes with the passage in which it begins. Those that begin together go by set."""
    starts = np.maximum.accumulate(np.array([token.start_frame for token in tokens], np.int64))
    times, spoken = sets["start"][cuts], np.r_[0, np.cumsum(sets["said"] < EMPTY)]
    tied = spoken[cuts] - spoken[np.searchsorted(sets["start"], times)]
    earliest, latest = np.searchsorted(starts, times), np.searchsorted(starts, times, "right")
    return np.minimum(earliest + tied, latest).tolist()


def _codes(shares: Floats) -> Ints:
    return np.round(-np.log(np.maximum(shares, 1e-30)) / CODE_WIDTH).clip(0, 255)


def _store(network: Network, tokens: Sequence[Token]) -> Passage:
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
    text = token_coding.encode(tokens, _restore_sets(start, sets))
    return Passage(start, sets.tobytes(), kept.tobytes(), zlib.compress(crossings.tobytes()), text)


def _restore_sets(start: Frames, stored: np.ndarray) -> np.ndarray:
    sets = np.zeros(len(stored), SET)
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


def tokens_in(passage: Passage, start: Seconds, end: Seconds) -> list[Token]:
    """Its tokens that begin from `start` on and before `end`."""
    sets = _restore_sets(passage.start, np.frombuffer(passage.sets, STORED_SET))
    return token_coding.decode(passage.tokens, sets, start, end)


def widened_sets(stored: bytes) -> bytes:
    """Sets of format 1, which held only the first pass's text, as they are stored now."""
    old = np.frombuffer(stored, FORMAT_1_SET, len(stored) // FORMAT_1_SET.itemsize)
    sets = np.zeros(len(old), STORED_SET)
    sets[list(old.dtype.names or ())] = old
    sets["guess"] = old["character"]
    return sets.tobytes()
