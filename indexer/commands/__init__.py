"""The commands that work on an archive. Each has a line in manage.py."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from indexer.search.rankings import RANKINGS
from sdr.common.errors import plain

if TYPE_CHECKING:
    from indexer.archive import Archive


def _opened(context: click.Context, _: click.Parameter, folder: Path) -> "Archive":
    from indexer.archive import Archive

    archive = Archive(folder)
    context.call_on_close(archive.close)
    return archive


archive_option = click.option(
    "--archive",
    type=Path,
    default="sdr-archive",
    envvar="SDR_ARCHIVE",
    callback=_opened,
    help="The archive's folder.",
)
ranking_option = click.option("--ranking", type=click.Choice(list(RANKINGS)), default="default")


def warn(message: str) -> None:
    click.echo(plain(message), err=True)
