"""The commands that need no archive, and the options that other commands share."""

import functools
import json
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from sdr.common.errors import MediaError, SdrError, plain
from sdr.common.files import written_whole
from sdr.common.output import check_output, output_option, write_output
from sdr.common.runtime import PROVIDERS
from sdr.decoding.settings import LIMITS, Settings
from sdr.text.formats import FORMATS, render
from sdr.text.options import format_options

Command = Callable[..., Any]

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON value.")
encoding_option = click.option("--encoding", default="utf-8", help="Of tables and texts.")
jobs_option = click.option(
    "--jobs", type=click.IntRange(1, 1024), help="Cores to use.  [default: all]"
)
model_option = click.option(
    "--model", default="default", help="fast, default, accurate, or a model folder."
)
encoder_option = click.option(
    "--encoder", type=Path, help="A folder from `sdr model fetch`, in place of the download."
)


def print_json(value: Any) -> None:
    click.echo(json.dumps(value, ensure_ascii=False))


def recognizer_options(command: Command) -> Command:
    """Passes `model`, `settings`, `jobs`, `encoder`, `device` and `feature_cache`."""

    def number(name: str, text: str) -> Command:
        flag, limits = f"--{name.replace('_', '-')}", click.FloatRange(*LIMITS[name])
        return click.option(flag, type=limits, default=getattr(Settings, name), help=text)

    @model_option
    @jobs_option
    @number("beam", "Width of the search and the lattice.")
    @number("lm_weight", "Weight of the language model.")
    @number("prune", "Drop arcs with a lower posterior.")
    @click.option("--fragments/--no-fragments", default=True, help="Decode with fragments.")
    @encoder_option
    @click.option("--device", type=click.Choice(list(PROVIDERS)), default="cpu")
    @click.option(
        "--feature-cache", type=Path, help="Keep the encoder's output here, for experiments."
    )
    @functools.wraps(command)
    def wrapped(beam: float, lm_weight: float, prune: float, fragments: bool, **rest: Any) -> Any:
        return command(settings=Settings(beam, lm_weight, prune, fragments), **rest)

    return wrapped


@click.command()
@click.argument("file", type=Path)
@format_options
@json_option
@output_option
@recognizer_options
def transcribe(
    file: Path,
    format_name: str,
    characters: str | None,
    as_json: bool,
    output: Path | None,
    **options: Any,
) -> None:
    """Print what is said in FILE."""
    from sdr.recognizer import Recognizer

    format_name = "json" if as_json else format_name
    if output:
        check_output(output, [file])
    try:
        heard = Recognizer(**options).transcribe(file, FORMATS[format_name].needs_lattices)
    except MediaError as error:
        raise SdrError(f"{file}: {error}.") from error
    for warning in heard.warnings:
        click.echo(plain(f"{file}: {warning}."), err=True)
    write_output(render(heard, format_name, file.stem, characters), output)


@click.group()
def model() -> None:
    """Fetch or inspect a model."""


@model.command()
@click.argument("folder", type=Path)
@model_option
def fetch(folder: Path, model: str) -> None:
    """Put in FOLDER all that a PC with no network needs."""
    from sdr.acoustic.decoder import decoder_files
    from sdr.acoustic.encoder import encoder_file
    from sdr.model import Model

    wanted = Model.named(model)
    sources = [encoder_file(part) for part in wanted.encoder.parts]
    for source in sources + (
        decoder_files(wanted.encoder.whisper) if wanted.has_second_pass else []
    ):
        folder.mkdir(parents=True, exist_ok=True)
        with written_whole(folder / source.name) as partial:
            shutil.copyfile(source, partial)
    click.echo(f"Copy {folder} to the other PC, and there set SDR_ENCODER to it or pass --encoder.")


@model.command()
@click.argument("out", type=click.File("x", "utf-8"))
@model_option
@click.option("--part", type=click.Choice(["units", "syllables", "words"]), default="units")
def arpa(out: Any, model: str, part: str) -> None:
    """Write one of the model's language models to OUT, as ARPA."""
    from sdr.lm.arpa import write_arpa
    from sdr.model import Model

    write_arpa(Model.named(model).language(part).ngram, out)
