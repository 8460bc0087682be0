"""Planted inputs that the tests of the index and of search share."""

import numpy as np

from indexer.index import passage_arrays
from indexer.store import passages
from sdr.lattice.confusion import collapse
from sdr.mandarin.syllables import NAMES, TONES
from tests.support import (
    lattices,
)

small = lattices().filter(
    lambda lattice: 0 < collapse(lattice).sets["size"].prod() < 3000 and len(collapse(lattice))
)


def stored_form(lattice):
    (passage,) = passages.cut(collapse(lattice))
    return passages.restore(passage), passage_arrays.of_passages([(1, 1, *passage[:3])])


def chatter(seed, count):
    rng = np.random.default_rng(seed)
    return [NAMES[base * TONES] for base in rng.integers(60, 160, count)]
