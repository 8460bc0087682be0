"""Aligns a text's syllables to a confusion network's sets, by dynamic programming."""

import re
from collections.abc import Sequence

import numpy as np

from sdr.acoustic.confusions import UNHEARD, heard_as
from sdr.common.arrays import Floats, Ints
from sdr.common.compiled import compiled
from sdr.lattice.network import EMPTY, Network
from sdr.mandarin.pieces import TextPiece
from sdr.mandarin.syllables import BASES, TONES

UNPLACED = -1  # in place of a set, for a syllable that the network has no room for
FOREIGN = -1  # in place of a syllable, for one of a Latin word
# Chances, beside a set's own posteriors.
FOREIGN_HEARD = 0.02  # of whatever was heard being a foreign syllable
NO_SET = 1e-3  # of a syllable with no set
NO_SYLLABLE = 3e-3  # of a spoken set that the text leaves out


def spoken_syllables(piece: TextPiece) -> tuple[int, ...]:
    """Its syllables. A Latin word has a FOREIGN one for each capital, digit or run of vowels."""
    if piece.syllables or not piece.is_word:
        return piece.syllables
    sounds = r"\w" if piece.written.isupper() else r"(?i)[aeiouy]+|\d"
    return (FOREIGN,) * max(len(re.findall(sounds, piece.written)), 1)


def align(network: Network, pieces: Sequence[TextPiece]) -> Ints:
    """The set of each of the pieces' `spoken_syllables`, rising, or UNPLACED.

    Both are taken whole, and the cost is the product of their lengths: give it a passage.
    """
    syllables = np.array([s for piece in pieces for s in spoken_syllables(piece)], np.int64)
    table = network.dense()
    empty, bases = table[:, EMPTY], table[:, :EMPTY].reshape(len(table), len(BASES), TONES).sum(2)
    heard = heard_as(bases).T[syllables // TONES]
    heard[syllables == FOREIGN] = UNHEARD + FOREIGN_HEARD * (1 - empty)
    return _best_path(np.log(heard), np.log(empty + NO_SYLLABLE), np.log(NO_SET))


@compiled
def _best_path(matched: Floats, skipped: Floats, unplaced: float) -> Ints:
    """Needleman-Wunsch over log chances. `matched` has a row a syllable and a column a set."""
    syllables, sets = matched.shape
    best = np.zeros((syllables + 1, sets + 1))
    best[0, 1:] = np.cumsum(skipped)
    for row in range(syllables):
        best[row + 1, 0] = best[row, 0] + unplaced
        for column in range(sets):
            best[row + 1, column + 1] = max(
                best[row, column] + matched[row, column],
                best[row + 1, column] + skipped[column],
                best[row, column + 1] + unplaced,
            )
    places = np.full(syllables, UNPLACED)
    row, column = syllables, sets
    while row and column:
        if best[row, column] == best[row - 1, column - 1] + matched[row - 1, column - 1]:
            row, column = row - 1, column - 1
            places[row] = column
        elif best[row, column] == best[row - 1, column] + unplaced:
            row -= 1
        else:
            column -= 1
    return places
