"""The one way in which loops are compiled."""

from collections.abc import Callable
from typing import Any

import numba


def compiled(function: Callable[..., Any]) -> Callable[..., Any]:
    """Cached on disk, and free of the GIL so that threads use every core."""
    return numba.njit(cache=True, nogil=True)(function)


def checked(function: Callable[..., Any]) -> Callable[..., Any]:
    """The same with bounds checks, for loops whose indices come from someone else's file."""
    return numba.njit(cache=True, nogil=True, boundscheck=True)(function)
