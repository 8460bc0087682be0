"""What a passage weighs whatever the query. Postings and exact scores both use it."""

import numpy as np

from indexer.index.passage_arrays import PassageArrays
from sdr.common.arrays import Floats

SLOPE, PIVOT = 0.2, 110  # of the length normalisation; syllables in a usual passage
CERTAIN = 0.6  # below this certainty a passage may not be Mandarin at all


def pivoted_length(syllables: Floats) -> Floats:
    return 1 - SLOPE + SLOPE * syllables / PIVOT


def trust(certainty: Floats) -> Floats:
    return np.minimum(certainty / CERTAIN, 1) ** 3


def passage_weights(arrays: PassageArrays) -> Floats:
    """What a passage's score is multiplied by, whatever the query."""
    return trust(arrays.certainty) / pivoted_length(arrays.lengths)
