"""Real speech: each model's MAP and character error, beside faster-whisper's."""

import json
import tempfile
from pathlib import Path

import click

from benchmarks import whisper_peer
from benchmarks.accuracy import as_archive
from benchmarks.common import CONDITIONS, collection, data_argument, table, work_option
from benchmarks.field_set import Field
from benchmarks.processes import whole_process
from indexer.evaluation.recognition_error import character_errors
from sdr.model import NAMED

KINDS = ("studio", "talk")  # the readings and the interviews, by how their names begin


def figures(folder, archive, texts):
    field = Field(folder)
    truth = field.texts
    yield from field.maps(archive, "queries.tsv")
    yield field.maps(archive)[0]
    for kind in KINDS:
        counts = [character_errors(texts[n], truth[n]) for n in truth if n.startswith(kind)]
        wrong, total = map(sum, zip(*counts, strict=True))
        yield f"{wrong / total:.1%}"


def ours(folder, condition, model, work):
    archive = collection(folder.parent, "field", condition, work, model)
    texts = {each.name: archive.transcript(each.name).text for each in archive.recordings()}
    return [f"sdr, {model}", *figures(folder, archive, texts)]


def peer(folder, condition, size, work):
    audio, out = sorted((folder / condition).iterdir()), work / f"{size}-field-{condition}"
    if len(list(out.glob("*.json"))) < len(audio):
        whole_process(*whisper_peer.command(size, "default", audio, out, work))
    texts = {path.stem: json.loads(path.read_text())["text"] for path in out.glob("*.json")}
    with tempfile.TemporaryDirectory() as scratch:
        archive = as_archive(texts, Path(scratch))
        return [f"faster-whisper {size}, our search", *figures(folder, archive, texts)]


@click.command()
@data_argument
@click.option("--model", "models", multiple=True, default=list(NAMED))
@click.option("--peer", "peers", multiple=True, default=("small", "turbo"))
@click.option("--condition", "conditions", multiple=True, default=CONDITIONS)
@work_option
def main(data, models, peers, conditions, work):
    """DATA holds field/. A run goes on from what earlier ones decoded."""
    heading = ["", "MAP", "on the unseen half", "hanzi queries", "error, readings", "interviews"]
    for condition in conditions:
        rows = [ours(data / "field", condition, model, work) for model in models]
        rows += [peer(data / "field", condition, size, work) for size in peers]
        table(f"field/{condition}", heading, rows)


if __name__ == "__main__":
    main()
