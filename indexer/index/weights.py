"""What a passage weighs whatever the query. Postings and exact scores both use it."""

import numpy as np

from indexer.index.passage_arrays import Evidence
from sdr.common.arrays import Floats

SLOPE, PIVOT = 0.2, 110  # of the length normalisation; syllables in a usual passage
CLEAR = 0.6  # below this clarity a passage may not be Mandarin at all


def pivoted_length(syllables: Floats) -> Floats:
    return 1 - SLOPE + SLOPE * syllables / PIVOT


def trust(clarity: Floats) -> Floats:
    return np.minimum(clarity / CLEAR, 1) ** 3


def passage_weights(evidence: Evidence) -> Floats:
    """What a passage's score is multiplied by, whatever the query."""
    return trust(evidence.clarity) / pivoted_length(evidence.lengths)
