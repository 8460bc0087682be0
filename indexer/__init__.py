"""Networks into answers: the archive, its index, queries, ranking and evaluation."""

from typing import Any

__all__ = ["Archive", "Recipe"]


def __getattr__(name: str) -> Any:
    # Lazy, so that the command line starts quickly.
    if name in __all__:
        from indexer import archive

        return getattr(archive, name)
    raise AttributeError(name)
