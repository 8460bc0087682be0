"""The commands that write a model folder."""

from pathlib import Path
from typing import Any

import click

from sdr.commands import encoding_option, jobs_option, json_option, model_option, print_json
from sdr.common.errors import SdrError, needs_extra
from sdr.common.files import written_whole
from sdr.common.output import check_output, write_output

out_option = click.option(
    "--out", "-o", type=Path, default="sdr-model", help="The model folder to write."
)
force_option = click.option("--force", is_flag=True, help="Write into a folder that is not empty.")

noise_option = click.option(
    "--noise", type=click.Path(True, False, path_type=Path), help="A folder of noises."
)
pool_option = click.option(
    "--pool-after",
    type=click.IntRange(0),
    help="The block after which the frame rate halves; lower is faster.",
)
work_option = click.option("--work", type=Path, default="work", help="For caches and checkpoints.")


def _check_out(out: Path, force: bool, base: str | None, *inputs: Path | None) -> None:
    """Refuses a folder that is in use, and always that of a model which is read."""
    from sdr.model import FILES, NAMED, Model

    if out.resolve() in (each.resolve() for each in (Model.named(base).folder, *NAMED.values())):
        raise SdrError("The new model needs a folder of its own.")
    if out.is_file() or (not force and out.is_dir() and any(out.iterdir())):
        raise SdrError(f"{out} is not an empty folder; choose another --out, or pass --force.")
    for name in FILES if out.is_dir() else ():
        check_output(out / name, inputs)


@click.command()
@click.argument("texts", nargs=-1, required=True, type=Path)
@out_option
@force_option
@click.option(
    "--threshold",
    type=click.FloatRange(0.05, 1),
    default=0.25,
    help="The mutual information from which two terms join.",
)
@click.option("--top", "-n", type=click.IntRange(0), default=1175, help="How many to keep.")
@encoding_option
@json_option
def fragments(
    texts: tuple[Path, ...],
    out: Path,
    force: bool,
    threshold: float,
    top: int,
    encoding: str,
    as_json: bool,
) -> None:
    """Mine syllable fragments from TEXTS, one document a line, and write a model for --model."""
    from corpora.text import read_texts, unit_language
    from sdr.lattice.network import spell_key
    from sdr.lm.arpa import write_arpa
    from sdr.lm.fragments import by_length, mine_fragments
    from sdr.model import UNITS, write_manifest

    _check_out(out, force, None, *texts)
    stream, documents = read_texts(texts, encoding).syllables()
    keys = mine_fragments(stream, documents, threshold, top)
    names = [spell_key(key) for key in keys]
    write_manifest(out)
    write_output((f"{name}\n" for name in names), out / "fragments.txt")
    with (
        written_whole(out / f"{UNITS}.arpa") as partial,
        partial.open("w", encoding="utf-8") as file,
    ):
        write_arpa(unit_language(stream, documents, keys).ngram, file)
    if as_json:
        print_json({"model": str(out), "by_length": by_length(keys), "fragments": names})
    else:
        lengths = ", ".join(f"{count} of {size}" for size, count in by_length(keys).items())
        click.echo(f"{len(names)} fragments ({lengths} syllables). Use them with --model {out}")


@click.command()
@click.argument("table", type=Path)
@out_option
@force_option
@click.option(
    "--text", "texts", multiple=True, type=Path, help="More text for the language models."
)
@noise_option
@click.option("--whisper", type=click.Choice(["small", "turbo"]), default="small")
@pool_option
@click.option("--start", help="Go on from this model's head, with its size of Whisper.")
@click.option("--extend", is_flag=True, help="Add that encoder to the default model's own.")
@click.option(
    "--copies", type=click.IntRange(1), default=3, help="Augmented passes over the speech."
)
@click.option(
    "--share",
    type=click.FloatRange(0, 1, min_open=True),
    default=1.0,
    help="Of the speech that each copy holds.",
)
@click.option("--epochs", type=click.IntRange(1), default=7)
@work_option
@jobs_option
@encoding_option
def train(out: Path, force: bool, **options: Any) -> None:
    """Train a model from TABLE, which has the columns path, hanzi and, if known, speaker."""
    with needs_extra("train", "Training"):
        from corpora.training import train_model
    if options["start"] and options["extend"]:
        raise click.UsageError("--extend always starts from the default model; leave out --start.")
    _check_out(out, force, options["start"], options["table"], *options["texts"])
    train_model(out=out, **options)
    click.echo(f"Use it with --model {out}")


@click.command()
@click.argument("table", type=Path)
@model_option
@out_option
@force_option
@noise_option
@click.option(
    "--passes", type=click.FloatRange(0, 1000, min_open=True), default=1.0, help="Over the speech."
)
@pool_option
@click.option("--nearby", is_flag=True, help="Let frames attend only nearby, which is faster.")
@click.option(
    "--keep",
    type=click.FloatRange(0, 1, min_open=True),
    default=1.0,
    help="The share of the change to keep; less guards against overfitting.",
)
@work_option
@jobs_option
@encoding_option
def tune(out: Path, force: bool, **options: Any) -> None:
    """Fine-tune a model's encoder and head on TABLE, which is as for `train`."""
    with needs_extra("train", "Tuning"):
        from corpora.tuning import tune_model
    _check_out(out, force, options["model"], options["table"])
    tune_model(out=out, **options)
    click.echo(f"Use it with --model {out}")


@click.command()
@click.option("--text", "texts", multiple=True, type=Path, help="Texts on the topic.")
@click.option("--names", type=Path, help="Names to expect, one a line.")
@model_option
@out_option
@force_option
@encoding_option
@json_option
def adapt(out: Path, force: bool, as_json: bool, **inputs: Any) -> int:
    """Adapt a model to a topic and to names."""
    from corpora.adaptation import adapt_model

    if not (inputs["texts"] or inputs["names"]):
        raise click.UsageError("Give --text or --names.")
    _check_out(out, force, inputs["model"], inputs["names"], *inputs["texts"])
    what, before, after, helps = check = adapt_model(out=out, **inputs)
    if as_json:
        print_json({"written": helps, "checks": [check._asdict()]})
    else:
        click.echo(f"{what}: {before:.3g} before, {after:.3g} after.")
        click.echo(
            f"Use it with --model {out}" if helps else "It does not help; nothing was written."
        )
    return int(not helps)
