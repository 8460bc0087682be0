"""Names recordings after their files."""

import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path, PurePosixPath

from indexer.store.recordings import numbered, printable


def stem(path: Path) -> str:
    """A file's name without its extension, and without .gz."""
    return Path(path.stem).stem if path.name.lower().endswith(".gz") else path.stem


def path_text(path: bytes | str | Path, encoding: str) -> str:
    """A path as text. Its parts that are not UTF-8 are read in `encoding`, or else escaped."""
    return "/".join(_part_text(part, encoding) for part in os.fsencode(path).split(b"/"))


def _part_text(part: bytes, encoding: str) -> str:
    # UTF-16 may be a table's encoding, but is never that of a name's bytes.
    for each in ("utf-8", encoding) if "/".encode(encoding) == b"/" else ("utf-8",):
        with suppress(UnicodeError):
            return part.decode(each)
    return printable(part)


def free_name(path: Path, root: Path, taken: Mapping[str, bytes], encoding: str) -> str:
    """The path below `root` without its extension, or more of it if that name is taken.

    `taken` gives the path of each name's recording.
    """
    parts = [path_text(part, encoding) for part in path.parts[1:]]
    short = stem(Path(parts[-1]))
    for length in range(len(path.relative_to(root).parts), len(parts) + 1):
        name = PurePosixPath(*parts[-length:-1], short).as_posix()
        if name not in taken:
            return name
        neighbours = os.path.dirname(taken[name]) == os.fsencode(path.parent)
        if neighbours and (name := "/".join(parts[-length:])) not in taken:
            return name
    return numbered("/".join(parts), taken)
