"""The commands that look after an archive."""

import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import click

from indexer.commands import archive_option, warn
from sdr.commands import json_option, model_option, print_json
from sdr.common.errors import SdrError, plain

if TYPE_CHECKING:
    from indexer.archive import Archive
    from indexer.archive.checking import CheckReport
    from indexer.archive.keeping import Edited

NOTES = {
    "other_model": "not made by today's {model} model; `index --redo` with it redoes them",
    "unclear": "hard to follow (noise, a dialect or another language), so expect misses",
    "damaged": "damaged in places",
    "no_speech": "without speech",
}
NAMED = 10  # recordings in each list; --json has them all


@click.command()
@archive_option
@model_option
@json_option
def status(archive: "Archive", model: str, as_json: bool) -> None:
    """Say what the archive holds, and what went wrong."""
    from sdr.model import Model

    facts, current, everything = archive.status(), Model.named(model).identity, archive.recordings()
    facts["other_model"] = [r.name for r in everything if r.model != current]
    if as_json:
        print_json(facts | {"files": [recording.as_json() for recording in everything]})
        return
    lines = [
        f"{facts['recordings']} recordings, {facts['hours']:.2f} hours "
        f"({facts['speech_hours']:.2f} of speech), {facts['bytes'] / 1e6:.1f} MB"
    ]
    for made in facts["made_with"]:
        settings = ", ".join(f"{name} {value}" for name, value in made["settings"].items())
        lines.append(f"{made['recordings']} by {made['model']} with {settings}")
    for key, note in NOTES.items():
        if names := facts[key]:
            some = ", ".join(names[:NAMED]) + ", …" * (len(names) > NAMED)
            lines.append(f"{len(names)} {note.format(model=model)}: {some}")
    lines += [f"Failed: {each['path']}: {each['reason']}." for each in facts["failures"]]
    click.echo(plain("\n".join(lines)))


def _done(as_json: bool, message: str, **facts: object) -> None:
    if as_json:
        print_json(facts)
    else:
        click.echo(plain(message))


@click.command()
@archive_option
@click.option("--repair", is_flag=True, help="Keep what is sound, and make the rest again.")
@model_option
@json_option
def check(archive: "Archive", repair: bool, model: str, as_json: bool) -> int:
    """Read the whole archive, and list its damage and its missing audio."""
    report = archive.check(repair, model)
    _done(as_json, "\n".join(_told(report)), **report.as_json())
    return 0 if report.sound else 1


def _told(report: "CheckReport") -> Iterator[str]:
    for each in report.damage:
        owner = f" of {each['recording']}" if each["recording"] else ""
        yield f"Damaged: {each['part']}{owner}."
    yield from (f"Missing audio: {name}, at {path}." for name, path in report.missing_audio.items())
    yield from (f"Decoded again: {name}." for name in report.decoded_again)
    for name in report.incomplete:
        yield f"Incomplete: {name} lost some of its speech; run `sdr index` on its file."
    if report.kept:
        yield f"The damaged database is kept as {report.kept}; delete it once all is well."
    if not report.damage:
        yield "No damage was found."
    else:
        yield "Repaired." if report.repaired else "Run `sdr check --repair`."


def _confirm_removal(edited: list["Edited"]) -> None:
    """Asks before people's work is forgotten, unless a program named each recording itself."""
    if not sys.stdin.isatty() and not any(each.by_folder for each in edited):
        return
    for each in edited[:NAMED]:
        warn(f"{each.name} has {' and '.join(each.work)}.")
    question = f"{len(edited)} recordings hold work that would be forgotten. Remove them?"
    with suppress(click.Abort):
        if click.confirm(question, err=True):
            return
    raise SdrError("Nothing was removed; --yes removes without asking.")


@click.command()
@click.argument("names", nargs=-1, required=True)
@archive_option
@click.option("--yes", "-y", is_flag=True, help="Forget edits and judgements without asking.")
@json_option
def remove(names: tuple[str, ...], archive: "Archive", yes: bool, as_json: bool) -> None:
    """Forget recordings, by name, file or folder. Their files are left alone."""
    removed = archive.remove(names, None if yes else _confirm_removal)
    _done(as_json, f"Removed {len(removed)} recordings.", removed=removed)


@click.command()
@click.argument("old", type=Path)
@click.argument("new", type=Path)
@archive_option
@json_option
def relocate(old: Path, new: Path, archive: "Archive", as_json: bool) -> None:
    """Note that the folder OLD is now at NEW. No audio is read."""
    count = archive.relocate(old, new)
    _done(as_json, f"Relocated {count} recordings.", relocated=count)


@click.command()
@click.argument("out", type=Path)
@archive_option
@click.option("--force", "--overwrite", is_flag=True, help="Overwrite OUT.")
@json_option
def export(out: Path, archive: "Archive", force: bool, as_json: bool) -> None:
    """Write the whole archive to one HDF5 file."""
    archive.export(out, force)
    _done(as_json, f"Wrote {out}.", path=str(out))


@click.command("import")
@click.argument("file", type=Path)
@archive_option
@json_option
def import_(file: Path, archive: "Archive", as_json: bool) -> None:
    """Merge an export into the archive."""
    count = archive.merge(file, warn)
    _done(as_json, f"Imported {count} new recordings.", imported=count)
