"""How far a hypothesis is from what was said."""

import numpy as np
from numpy.typing import ArrayLike


def edit_distance(first: ArrayLike, second: ArrayLike) -> int:
    other = np.asarray(second)
    steps = np.arange(len(other) + 1)
    row = steps.copy()
    for item in np.asarray(first):
        row[1:] = np.minimum(row[1:] + 1, row[:-1] + (other != item))
        row[0] += 1
        row = np.minimum.accumulate(row - steps) + steps
    return int(row[-1])
