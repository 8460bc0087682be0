"""How far a hypothesis is from what was said."""

import numpy as np
from numpy.typing import ArrayLike


def edit_distance(first: ArrayLike, second: ArrayLike) -> int:
    other = np.asarray(second)
    row = steps = np.arange(len(other) + 1)
    for item in np.asarray(first):
        row = np.r_[row[0] + 1, np.minimum(row[1:] + 1, row[:-1] + (other != item))]
        row = np.minimum.accumulate(row - steps) + steps
    return int(row[-1])
