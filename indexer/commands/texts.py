"""`sdr transcript`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from indexer.commands import archive_option
from sdr.commands import json_option
from sdr.common.output import output_option, write_output
from sdr.text.formats import FORMATS, render
from sdr.text.options import format_options

if TYPE_CHECKING:
    from indexer.archive import Archive


@click.command()
@click.argument("name")
@archive_option
@format_options
@json_option
@output_option
def transcript(
    name: str,
    archive: "Archive",
    format_name: str,
    characters: str | None,
    as_json: bool,
    output: Path | None,
) -> None:
    """Print the stored transcript of the recording NAME, with its script and corrections."""
    archive.check_output(output)
    format_name = "json" if as_json else format_name
    stored = archive.transcript(name, FORMATS[format_name].needs_lattices)
    write_output(render(stored, format_name, name, characters), output)
