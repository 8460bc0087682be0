"""A file's size and modification time, which tell cheaply whether it has changed."""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

Stamp = tuple[Path, int, int]  # a file, its size and its modification time


def stamps(files: Sequence[Path]) -> set[Stamp]:
    """The stamps of those that exist."""
    found = set()
    for file in files:
        with suppress(OSError):
            status = os.stat(file)
            found.add((file, status.st_size, status.st_mtime_ns))
    return found
