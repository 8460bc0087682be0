"""`sdr catalogue`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from indexer.commands import archive_option, warn
from sdr.commands import encoding_option, json_option, model_option, print_json
from sdr.common.errors import plain

if TYPE_CHECKING:
    from indexer.archive import Archive


@click.command()
@click.argument("name")
@archive_option
@click.option(
    "--audio", "clips", multiple=True, help="FILE with keywords or a command, or FIELD=FILE."
)
@click.option("--set", "typed", multiple=True, help="FIELD=VALUE.")
@click.option("--form", "form_file", type=Path, help="The form's fields, keywords and models.")
@click.option("--yes", is_flag=True, help="Save what was heard without asking.")
@model_option
@encoding_option
@json_option
def catalogue(
    name: str,
    archive: "Archive",
    clips: tuple[str, ...],
    typed: tuple[str, ...],
    form_file: Path | None,
    yes: bool,
    model: str,
    encoding: str,
    as_json: bool,
) -> None:
    """Fill in the catalogue entry of the recording NAME, by voice or by hand."""
    from indexer.store import recordings

    if not all("=" in each for each in typed):
        raise click.UsageError("--set takes FIELD=VALUE.")
    with archive.database.reading() as db:
        recording = recordings.get(db, name)
    entry, command = dict(each.split("=", 1) for each in typed), ""
    if form_file or clips:
        entry, command = _fill_form(archive, entry, clips, form_file, model, encoding)
    shown = recording.catalogue | entry
    guessed = [field for field in recording.guessed_fields if field not in entry]
    text = "\n".join(f"{f}: {value}" + " (guessed)" * (f in guessed) for f, value in shown.items())
    saved = bool(entry) and command != "cancel"
    asking = saved and clips and not yes and command != "save"
    if asking and not as_json:
        click.echo(plain(text))
    if asking:
        saved = sys.stdin.isatty() and click.confirm("Save this?", err=True)
    if saved:
        archive.describe(name, **entry)
    elif entry and not command:
        warn("Nothing was saved; confirm with --yes, or with a last --audio that says 保存.")
    if as_json:
        print_json({"entry": shown, "guessed": guessed, "saved": saved})
    elif not asking:
        click.echo(plain(text))


def _fill_form(
    archive: "Archive",
    typed: dict[str, str],
    clips: tuple[str, ...],
    form_file: Path | None,
    model: str,
    encoding: str,
) -> tuple[dict[str, str], str]:
    """The entry that the clips and the typed values give, and the last command that was spoken."""
    from indexer.voice.form_files import default_form, read_form
    from indexer.voice.forms import Draft

    with archive.database.reading() as db:
        form, draft = read_form(form_file, encoding) if form_file else default_form(db), Draft()
    if clips:
        from sdr.listening import listen
        from sdr.recognizer import Recognizer

        recognizer = Recognizer(model)
        for clip in clips:
            field, _, path = clip.partition("=") if not Path(clip).exists() else ("", "", clip)
            form.hear(draft, listen(recognizer, Path(path or clip)), field if path else None)
    draft.heard |= {field: {value: 0.0} for field, value in typed.items()}
    return form.entry(draft) | typed, draft.command or ""
