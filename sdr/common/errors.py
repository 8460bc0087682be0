"""The errors that users see."""

from collections.abc import Iterator
from contextlib import contextmanager


class SdrError(Exception):
    """Something that the user can put right. Its message is the whole report."""


class MediaError(SdrError):
    """A file that cannot be read as a recording."""


class WriteError(SdrError, OSError):
    """A file that cannot be written, as on a disk that is full or read-only."""


@contextmanager
def needs_extra(extra: str, purpose: str) -> Iterator[None]:
    """Around the imports of an optional dependency."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise SdrError(f'{purpose} needs {error.name}: pip install ".[{extra}]"') from error


def plain(message: str) -> str:
    """The message with control characters escaped, so that no name can drive a terminal."""
    return "".join(c if c.isprintable() or c in "\n\u3000" else ascii(c)[1:-1] for c in message)
