"""A query in the form that the compiled matching loops read."""

from typing import NamedTuple

from sdr.common.arrays import Floats, Ints


class Pattern(NamedTuple):
    """A query's graph. Edges lead to higher nodes and are sorted by source."""

    source: Ints
    target: Ints
    missed: Floats  # the weight of an edge that no step matches
    # A row a syllable and a column an edge: how well they match. A last column gives the weight of
    # skipping an arc inside a phrase.
    weights: Floats
