"""Networks into answers: the archive, its index, queries, ranking and evaluation."""

from importlib import import_module
from typing import Any

_HOMES = {"Archive": "indexer.archive", "Recipe": "indexer.ingest.workers"}
__all__ = ["Archive", "Recipe"]


def __getattr__(name: str) -> Any:
    # Lazy, so that the command line starts quickly.
    if name in _HOMES:
        return getattr(import_module(_HOMES[name]), name)
    raise AttributeError(name)
