"""The options of the commands that print a transcript."""

from collections.abc import Callable
from typing import Any

import click

from sdr.text.formats import FORMATS

Command = Callable[..., Any]


def format_options(command: Command) -> Command:
    """Passes `format_name` and `characters`, for `render`."""
    format_name = click.option(
        "--format",
        "format_name",
        type=click.Choice(list(FORMATS), case_sensitive=False),
        default="text",
    )
    characters = click.option(
        "--characters",
        type=click.Choice(["simplified", "traditional"]),
        help="[default: as they were written]",
    )
    return format_name(characters(command))
