"""Which syllables the head takes for which."""

import numpy as np

from sdr.common.arrays import Floats
from sdr.mandarin.syllables import BASES, FINAL_OF, INITIAL_OF

UNHEARD = 2e-4  # the chance of a base that a set does not hold
HALF_HEARD = 0.01  # times the posterior of those with the same initial or final

_HALF_ALIKE = HALF_HEARD * (
    (INITIAL_OF[:, None] == INITIAL_OF) | (FINAL_OF[:, None] == FINAL_OF)
).astype(np.float32) + np.eye(len(BASES), dtype=np.float32)


def heard_as(bases: Floats) -> Floats:
    """Posteriors of bases, a row a set, smoothed so that none is ruled out."""
    return UNHEARD + bases @ _HALF_ALIKE
