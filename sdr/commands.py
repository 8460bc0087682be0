"""The commands that need no archive, and the options that other commands share."""

import functools
import json
import shutil
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from sdr.common.errors import MediaError, SdrError
from sdr.common.runtime import PROVIDERS
from sdr.decoding.settings import LIMITS, Settings

Command = Callable[..., Any]

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON value.")
encoding_option = click.option("--encoding", default="utf-8", help="Of tables and texts.")
jobs_option = click.option(
    "--jobs", type=click.IntRange(1, 1024), help="Cores to use.  [default: all]"
)
model_option = click.option(
    "--model", default="default", help="default, accurate, or a model folder."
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
@click.option(
    "--format",
    "format_name",
    type=click.Choice(["text", "pinyin", "srt", "vtt", "ctm", "slf", "json", "graphml"]),
    default="text",
)
@json_option
@recognizer_options
def transcribe(file: Path, format_name: str, as_json: bool, **options: Any) -> None:
    """Print what is said in FILE."""
    from sdr.common.time import clock
    from sdr.lattice import slf
    from sdr.lattice.chain import join_lattices, unpack_lattice
    from sdr.recognizer import Recognizer
    from sdr.text import subtitles

    try:
        heard = Recognizer(**options).transcribe(file, keep_lattices=format_name == "slf")
    except MediaError as error:
        raise SdrError(f"{file}: {error}.") from error
    if heard.damage:
        click.echo(f"{file} is damaged at {', '.join(map(clock, heard.damage[:5]))}.", err=True)
    if as_json or format_name == "json":
        print_json(heard.as_json())
    elif format_name == "slf":
        lattice = join_lattices([unpack_lattice(packed) for packed in heard.tracks[0].lattices])
        sys.stdout.writelines(slf.write_slf(lattice, file.stem))
    elif format_name == "graphml":
        import networkx

        click.echo("\n".join(networkx.generate_graphml(heard.network.to_graph())))
    else:
        click.echo(subtitles.render(heard.tokens, format_name, file.stem), nl=False)


@click.group()
def model() -> None:
    """Fetch or inspect a model."""


@model.command()
@click.argument("folder", type=Path)
@model_option
def fetch(folder: Path, model: str) -> None:
    """Put in FOLDER all that a PC with no network needs."""
    from sdr.acoustic.encoder import encoder_file
    from sdr.model import Model

    for source in map(encoder_file, Model.named(model).encoder.parts):
        folder.mkdir(parents=True, exist_ok=True)
        partial = folder / f"{source.name}.partial"
        shutil.copyfile(source, partial)
        partial.replace(folder / source.name)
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
