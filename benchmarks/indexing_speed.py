"""Whole-process indexing speed beside faster-whisper, on the same audio and cores."""

import tempfile
from pathlib import Path

import click
import numpy as np

from benchmarks import whisper_peer
from benchmarks.common import table, work_option
from benchmarks.processes import SDR, whole_process
from corpora.collection import write_opus
from sdr.audio.stream import read_audio
from sdr.common.time import SAMPLE_RATE
from sdr.model import NAMED, Model


def rows(audio, seconds, models, mode, scratch, work):
    """Each model, and then the Whisper of its size at the faster of two settings."""
    ours, theirs = {}, {}
    for model in models:
        folder, size = tempfile.mkdtemp(dir=scratch), Model.named(model).encoder.whisper.name
        ours[model] = (
            size,
            whole_process(*SDR, "index", "--model", model, "--archive", folder, *audio),
        )
        if size not in theirs:
            outs = {each: tempfile.mkdtemp(dir=scratch) for each in ("greedy", mode)}
            commands = (whisper_peer.command(size, m, audio, out, work) for m, out in outs.items())
            theirs[size] = min(whole_process(*command) for command in commands)
    for model, (size, cost) in ours.items():
        lead = f"{theirs[size].seconds / cost.seconds:.1f}"
        yield [f"sdr, {model}", f"{seconds / cost.seconds:.1f}", lead, f"{cost.megabytes:.0f}"]
    for size, cost in theirs.items():
        yield [
            f"faster-whisper {size}",
            f"{seconds / cost.seconds:.1f}",
            "",
            f"{cost.megabytes:.0f}",
        ]


@click.command()
@click.argument("folder", type=Path)
@click.option("--every", default=1, help="Use every nth recording.")
@click.option("--model", "models", multiple=True, default=list(NAMED))
@work_option
def main(folder, every, models, work):
    """FOLDER holds short recordings. They are also joined into one long one."""
    files = sorted(folder.iterdir())[::every]
    joined = np.concatenate([read_audio(path) for path in files])
    seconds = len(joined) / SAMPLE_RATE
    heading = ["", "times real time", "times its peer's speed", "private MB"]
    with tempfile.TemporaryDirectory() as scratch:
        write_opus(long := Path(scratch, "joined.opus"), joined)
        for model in models:  # download, convert and compile
            warm = tempfile.mkdtemp(dir=scratch)
            whole_process(*SDR, "index", "--model", model, "--archive", warm, files[0])
        # Batches are drawn from one file, and workers need several.
        for audio, mode in ((files, "workers"), ([long], "batched")):
            title = f"{seconds / 60:.1f} minutes in {len(audio)} files"
            table(title, heading, rows(audio, seconds, models, mode, scratch, work))


if __name__ == "__main__":
    main()
