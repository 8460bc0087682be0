"""Writing a file whole or not at all, and telling where one can be written."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from sdr.common.errors import WriteError


def _unused_name(stem: str) -> str:
    return f".{stem[:48]}.{os.urandom(4).hex()}.partial"


@contextmanager
def written_whole(target: Path) -> Iterator[Path]:
    """Yields a path to write, which replaces `target` only if the block succeeds."""
    partial = target.with_name(_unused_name(target.name))
    try:
        yield partial
        partial.replace(target)
    except OSError as error:
        if not error.errno or str(error.filename or partial) != str(partial):  # another file's
            raise
        raise WriteError(f"{target} cannot be written: {os.strerror(error.errno)}.") from error
    finally:
        with suppress(OSError):
            partial.unlink()


def is_writable(folder: Path) -> bool:
    """Whether a file can be made in it. On Windows, `os.access` says so of every folder."""
    probe = folder / _unused_name("probe")
    try:
        probe.touch(exist_ok=False)
        probe.unlink()
    except OSError:
        return False
    return True
