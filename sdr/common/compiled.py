"""The one way in which loops are compiled. numba is imported when the first of them is called."""

import functools
from collections.abc import Callable
from typing import Any


class Compiled:
    """Stands for numba's dispatcher of a function, in Python and in other compiled functions."""

    def __init__(self, function: Callable[..., Any], **options: bool) -> None:
        functools.update_wrapper(self, function)
        self.function, self.options = function, options

    @functools.cached_property
    def dispatcher(self) -> Any:
        from sdr.common.dispatchers import cached_dispatcher

        # Threads that arrive together must all get the same one.
        return vars(self).setdefault("dispatcher", cached_dispatcher(self.function, self.options))

    @property
    def _numba_type_(self) -> Any:
        return self.dispatcher._numba_type_

    def __call__(self, *args: Any, **named: Any) -> Any:
        return self.dispatcher(*args, **named)


def compiled(function: Callable[..., Any]) -> Callable[..., Any]:
    """Cached on disk, and free of the GIL so that threads use every core."""
    return Compiled(function, nogil=True)


def checked(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compiles with bounds checks, for loops whose indices come from someone else's file."""
    return Compiled(function, nogil=True, boundscheck=True)
