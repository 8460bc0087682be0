"""Writes a network's likeliest syllables as characters, from a lattice of words."""

from typing import NamedTuple

import numpy as np

from sdr.common.arrays import Floats, Ints
from sdr.common.time import nearest_frames
from sdr.lattice.lattice import Lattice
from sdr.lattice.network import EMPTY, NO_CHARACTER, Network
from sdr.mandarin.syllables import TONES

WEAKEST_WORD = 1e-4
OTHER_READING = 1e-3  # handicap of a character that is not read as the set's likeliest syllable


class Chosen(NamedTuple):
    """The likeliest character at some places, and its posterior."""

    places: Ints
    characters: Ints
    posteriors: Floats


def write_characters(network: Network, words: Lattice) -> None:
    """Fills in each set's character and its posterior."""
    sets = network.sets
    places, characters, posteriors = likeliest_characters(words, sets["start"], sets["said"])
    if len(places):
        sets["character"] = NO_CHARACTER
        sets["character"][places], sets["confidence"][places] = characters, posteriors
        sets["guess"] = sets["character"]


def likeliest_characters(
    words: Lattice, starts: Ints, said: Ints, other_reading: float = OTHER_READING
) -> Chosen:
    """For the places that begin at those frames and say something, summed over the words."""
    posterior = words.posteriors[words.piece_arcs]
    pieces = np.flatnonzero(posterior > WEAKEST_WORD)[: None if len(starts) else 0]
    frames = nearest_frames(words.pieces.times[pieces, 0])
    places = np.searchsorted(starts, frames).clip(max=len(starts) - 1)
    valid = (starts[places] == frames) & (said[places] != EMPTY)
    agrees = words.pieces.syllable[pieces] // TONES == said[places] // TONES
    pieces, places, agrees = pieces[valid], places[valid], agrees[valid]
    keys, group = np.unique(places << 21 | _characters(words, pieces), return_inverse=True)
    mass = np.bincount(group, posterior[pieces])
    merit = np.bincount(group, posterior[pieces] * np.where(agrees, 1, other_reading))
    order = np.lexsort((-merit, keys >> 21))
    best = order[np.diff(keys[order] >> 21, prepend=-1) > 0]
    characters = np.minimum(keys[best] % (1 << 21), 0xFFFD)
    return Chosen(keys[best] >> 21, characters, mass[best].clip(max=1))


def _characters(words: Lattice, pieces: Ints) -> Ints:
    arcs = words.piece_arcs[pieces]
    labels, which = np.unique(words.label[arcs], return_inverse=True)
    spellings = np.array([words.labels[label] for label in labels.tolist()], "U4")
    return spellings.view(np.uint32).reshape(-1, 4)[which, pieces - words.pieces.first[arcs]]
