"""Names for arrays. They are for readers: numpy's stubs lose track of kinds."""

from typing import Any, TypeAlias

from numpy.typing import NDArray

Floats: TypeAlias = NDArray[Any]
Ints: TypeAlias = NDArray[Any]
