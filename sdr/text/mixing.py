"""The one way in which text enters a network, whether a decoder, a script or a person wrote it."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

import numpy as np

from sdr.common.arrays import Floats, Ints
from sdr.common.time import Frames
from sdr.lattice.network import ARC, EMPTY, NO_CHARACTER, SET, Network, Source
from sdr.mandarin.pieces import TextPiece
from sdr.text.align import FOREIGN, UNPLACED, spoken_syllables
from sdr.text.tokens import Token

SYLLABLE_LENGTH: Frames = 5  # at most, of a set that is added for a syllable that had none
OPENING_MARKS = " “‘「『（(《〈【[¥$#"


class Trust(NamedTuple):
    """The share of a set that a text is given."""

    written: float  # where the text has a syllable
    omitted: float  # and where it has none: that share goes to the empty arc


class Alternatives(NamedTuple):
    """What a text's author thought each syllable might be. A row a candidate."""

    position: Ints  # among the text's spoken syllables
    syllable: Ints
    posterior: Floats  # what those of one position leave of one lessens the text's share


@dataclass(frozen=True)
class AlignedText:
    pieces: Sequence[TextPiece]
    places: Ints  # from `align`
    source: Source
    confidence: Floats | float = 1.0  # of each piece
    alternatives: Alternatives | None = None  # by default, the written syllables alone
    speaker: str = ""


def mix(network: Network, text: AlignedText, trust: Trust) -> tuple[Network, list[Token]]:
    """The network with the text mixed into its posteriors, and the text as its transcript.

    A syllable with no set is given one. The sets under a Latin word keep what was heard.
    """
    if not len(network):
        return network, []
    spoken = [spoken_syllables(piece) for piece in text.pieces]
    syllables = np.array([s for each in spoken for s in each], np.int64)
    owners = np.repeat(np.arange(len(spoken)), [len(each) for each in spoken])
    network, places = _with_room(network, text.places)
    share = np.full(len(network), trust.omitted)
    share[places] = np.where(syllables == FOREIGN, 0, trust.written)
    known = np.flatnonzero(syllables != FOREIGN)
    position, syllable, posterior = text.alternatives or (known, syllables[known], 1.0)
    omitted = np.setdiff1d(np.arange(len(network)), places)
    sets, arcs = _summed(
        network.sets,
        np.r_[network.arc_sets, places[position], omitted],
        np.r_[network.arcs["syllable"], syllable, np.full(len(omitted), EMPTY)],
        np.r_[
            network.arcs["posterior"] * (1 - share[network.arc_sets]),
            posterior * share[places[position]],
            share[omitted],
        ],
    )
    confidence = np.broadcast_to(text.confidence, len(spoken))
    tokens = _tokens(text, confidence, sets[places], owners)
    sets["said"], sets["character"], sets["confidence"] = EMPTY, NO_CHARACTER, 0
    sets["source"], sets["opens"] = text.source, False
    written = "".join(piece.spoken for piece in text.pieces)
    sets["character"][places[known]] = [min(ord(character), 0xFFFD) for character in written]
    sets["said"][places[known]] = syllables[known]
    sets["confidence"][places] = confidence[owners]
    marks = np.cumsum([not each for each in spoken], dtype=int)[owners]
    sets["opens"][places] = np.diff(marks, prepend=0) > 0
    return Network(sets, arcs, network.crossings), tokens


def _with_room(network: Network, places: Ints) -> tuple[Network, Ints]:
    """Adds an empty set for each UNPLACED syllable, and returns every syllable's set."""
    missing = places == UNPLACED
    before = np.maximum.accumulate(places)[missing] + 1  # the old set that each new one precedes
    added, old = np.zeros(len(before), SET), network.sets
    added["size"], added["path"], added["guess"] = 1, EMPTY, NO_CHARACTER
    first = 0
    for following, run in groupby(before.tolist()):
        count = len(list(run))
        edges = _edges(old, following, count)
        added["start"][first : first + count] = edges[:-1]
        added["end"][first : first + count] = np.maximum(edges[1:], edges[:-1] + 1)
        first += count
    numbers = np.arange(len(old)) + np.searchsorted(before, np.arange(len(old)), "right")
    crossings = network.crossings.copy()
    crossings["first"] = numbers[crossings["first"]]
    crossings["last"] += np.searchsorted(before, crossings["last"], "right")
    arcs = np.insert(network.arcs, network.offsets[before], np.array((EMPTY, 1), ARC))
    placed = numbers[places]
    placed[missing] = before + np.arange(len(before))
    return Network(np.insert(old, before, added), arcs, crossings), placed


def _edges(sets: np.ndarray, following: int, count: int) -> Ints:
    """The bounds of `count` new sets before set `following`, within the network's own time."""
    if following == len(sets):
        return np.full(count + 1, sets["end"][-1] - 1)
    high = int(sets["start"][following])
    low = min(int(sets["end"][following - 1]), high) if following else high
    return np.linspace(low, min(high, low + count * SYLLABLE_LENGTH), count + 1).astype(int)


def _summed(
    sets: np.ndarray, owners: Ints, syllables: Ints, posteriors: Floats
) -> tuple[np.ndarray, np.ndarray]:
    """Sets and arcs in which each syllable stands once a set, best first."""
    some = posteriors > 0
    keys, group = np.unique((owners * (EMPTY + 1) + syllables)[some], return_inverse=True)
    (owners, syllables), mass = np.divmod(keys, EMPTY + 1), np.bincount(group, posteriors[some])
    order, arcs, sets = np.lexsort((-mass, owners)), np.zeros(len(keys), ARC), sets.copy()
    arcs["syllable"] = syllables[order]
    arcs["posterior"] = (mass / np.bincount(owners, mass)[owners])[order]
    sets["size"] = np.bincount(owners, minlength=len(sets))
    return sets, arcs


def _tokens(text: AlignedText, confidence: Floats, sets: np.ndarray, owners: Ints) -> list[Token]:
    """`sets` and `owners` give each spoken syllable's set and piece."""
    bounds = np.searchsorted(owners, np.arange(len(text.pieces) + 1)).tolist()
    starts, ends = sets["start"].tolist(), sets["end"].tolist()
    tokens, opening = list[Token](), ""
    for piece, first, end, sure in zip(text.pieces, bounds, bounds[1:], confidence, strict=False):
        if end > first:
            heard = starts[first], ends[end - 1], piece.written, piece.syllables
            token = Token(*heard, round(float(sure), 3), opening)
            tokens.append(token._replace(source=text.source, speaker=text.speaker))
            opening = ""
        elif opening.strip() or not tokens or piece.written in OPENING_MARKS:
            opening += piece.written
        else:
            tokens[-1] = tokens[-1]._replace(closing=tokens[-1].closing + opening + piece.written)
            opening = ""
    return tokens
