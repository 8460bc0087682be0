"""The errors that users see."""


class SdrError(Exception):
    """Something that the user can put right. Its message is the whole report."""


class MediaError(SdrError):
    """A file that cannot be read as a recording."""


def plain(message: str) -> str:
    """For a terminal, which file names and tags must not be able to drive."""
    return "".join(c if c.isprintable() or c in "\n\u3000" else ascii(c)[1:-1] for c in message)
