"""Writes a network's likeliest syllables as characters, from a lattice of words."""

import numpy as np

from sdr.common.arrays import Ints
from sdr.common.time import nearest_frames
from sdr.lattice.lattice import Lattice
from sdr.lattice.network import EMPTY, NO_CHARACTER, Network
from sdr.mandarin.syllables import TONES

WEAKEST_WORD = 1e-4
OTHER_READING = 1e-3  # handicap of a character that is not read as the set's likeliest syllable


def write_characters(network: Network, words: Lattice) -> None:
    """Fills in each set's character and its posterior, summed over the words that hold it."""
    posterior = words.posteriors[words.piece_arcs]
    pieces = np.flatnonzero(posterior > WEAKEST_WORD)
    if not len(network) or not len(pieces):
        return
    starts = nearest_frames(words.pieces.times[pieces, 0])
    sets = np.searchsorted(network.sets["start"], starts).clip(max=len(network) - 1)
    said = network.sets["said"][sets]
    valid = (network.sets["start"][sets] == starts) & (said != EMPTY)
    agrees = words.pieces.syllable[pieces] // TONES == said // TONES
    pieces, sets, agrees = pieces[valid], sets[valid], agrees[valid]
    keys, group = np.unique(sets << 21 | _characters(words, pieces), return_inverse=True)
    mass = np.bincount(group, posterior[pieces])
    merit = np.bincount(group, posterior[pieces] * np.where(agrees, 1, OTHER_READING))
    order = np.lexsort((-merit, keys >> 21))
    best = order[np.diff(keys[order] >> 21, prepend=-1) > 0]
    network.sets["character"] = NO_CHARACTER
    network.sets["character"][keys[best] >> 21] = np.minimum(keys[best] % (1 << 21), 0xFFFD)
    network.sets["confidence"][keys[best] >> 21] = mass[best].clip(max=1)
    network.sets["guess"] = network.sets["character"]


def _characters(words: Lattice, pieces: Ints) -> Ints:
    arcs = words.piece_arcs[pieces]
    labels, which = np.unique(words.label[arcs], return_inverse=True)
    spellings = np.array([words.labels[label] for label in labels.tolist()], "U4")
    return spellings.view(np.uint32).reshape(-1, 4)[which, pieces - words.pieces.first[arcs]]
