"""Where a command's result goes: to the terminal, or to a file that harms no other."""

import json
import os
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import click

from sdr.common.errors import SdrError
from sdr.common.files import written_whole

output_option = click.option(
    "--output", type=Path, help="Write to this file, in UTF-8, instead of printing."
)

# An archive's folder holds these. They are named here so that every command can keep off them.
ARCHIVE_FILE, ARCHIVE_LOCK, ARCHIVE_POSTINGS = "archive.sqlite", "writer.lock", "postings"
Inputs = Iterable[Path | None]


def _is_part_of_an_archive(path: Path) -> bool:
    def is_part(folder: Path, name: str) -> bool:
        own = name.startswith(f"{ARCHIVE_FILE}-") or name in (
            ARCHIVE_FILE, ARCHIVE_LOCK, ARCHIVE_POSTINGS,
        )  # fmt: skip
        return own and os.path.exists(folder / ARCHIVE_FILE)

    return any(is_part(each.parent, each.name.lower()) for each in (path, path.parent))


def check_output(target: Path, inputs: Inputs = (), recordings: Inputs = ()) -> None:
    """Raises unless `target` can be written without replacing those or part of any archive."""
    real = Path(os.path.realpath(target))
    if _is_part_of_an_archive(real):
        raise SdrError(f"{target} is part of an archive; choose another name.")
    if real.is_dir():
        raise SdrError(f"{target} is a folder; give the name of a file.")
    if not target.exists() and not real.parent.is_dir():
        raise SdrError(f"There is no folder {target.parent}.")
    for what, paths in (("an input", inputs), ("a recording of the archive", recordings)):
        if real.is_file() and any(p and os.path.exists(p) and real.samefile(p) for p in paths):
            raise SdrError(f"{target} is {what}, and would be overwritten; choose another name.")


def _is_media(path: Path) -> bool:
    """Whether it is named like audio or video. No archive at hand may list it."""
    import mimetypes

    return (mimetypes.guess_type(path)[0] or "").startswith(("audio/", "video/"))


def json_in_parts(facts: dict[str, Any], key: str, items: Iterable[Any]) -> Iterator[str]:
    """A line of JSON: the facts, and last under `key` a list that is never held whole."""
    others = {name: value for name, value in facts.items() if name != key}
    yield json.dumps(others | {key: []}, ensure_ascii=False).removesuffix("]}")
    for place, item in enumerate(items):
        yield ", " * bool(place) + json.dumps(item, ensure_ascii=False)
    yield "]}\n"


def write_output(
    data: str | bytes | Iterable[str | bytes], target: Path | None, inputs: Inputs = ()
) -> None:
    """Prints it as it is, or writes it to `target` whole or not at all. Parts are streamed."""
    parts = [data] if isinstance(data, str | bytes) else data
    if target is None:
        for part in parts:
            click.echo(part, nl=False)
        return
    check_output(target, inputs)
    if target.is_file() and _is_media(target.resolve()):
        raise SdrError(f"{target} is a recording, and would be overwritten; choose another name.")
    is_device = target.exists() and not target.is_file()  # or a pipe, such as /dev/stdout
    with (
        nullcontext(target) if is_device else written_whole(target.resolve()) as path,
        path.open("wb") as file,
    ):
        for part in parts:
            file.write(part.encode("utf-8", "backslashreplace") if isinstance(part, str) else part)
