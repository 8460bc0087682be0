"""Whole-process indexing speed beside faster-whisper, on the same audio and cores."""

import math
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

PROBE = 90  # seconds of audio, on which the peer's faster setting is chosen


def layouts(files, scratch):
    """The recordings as they are and joined into one, each with the peer's mode for that."""
    joined = np.concatenate([read_audio(path) for path in files])
    write_opus(long := Path(tempfile.mkdtemp(dir=scratch), "joined.opus"), joined)
    return len(joined) / SAMPLE_RATE, {"workers": files, "batched": [long]}


def peer(size, mode, audio, scratch, work):
    return whole_process(
        *whisper_peer.command(size, mode, audio, tempfile.mkdtemp(dir=scratch), work)
    )


def ours(model, audio, scratch):
    folder = tempfile.mkdtemp(dir=scratch)
    return whole_process(*SDR, "index", "--model", model, "--archive", folder, *audio)


def compare(size, models, files, scratch, work):
    """The peer is greedy. It runs plainly or in its mode for the layout, whichever is faster."""
    seconds, wholes = layouts(files, scratch)
    few = files[: math.ceil(PROBE * len(files) / seconds)]
    probes = layouts(few, scratch)[1]
    for model in models:  # download, convert and compile
        ours(model, files[:1], scratch)
    for mode, audio in wholes.items():
        trials = {each: peer(size, each, probes[mode], scratch, work) for each in ("greedy", mode)}
        best = min(trials, key=trials.get)
        costs = {f"sdr, {model}": ours(model, audio, scratch) for model in models}
        theirs = trials[best] if few == files else peer(size, best, audio, scratch, work)
        costs[f"faster-whisper {size}, {best}"] = theirs
        rows = [
            [name, f"{seconds / taken:.1f}", f"{theirs.seconds / taken:.1f}", f"{megabytes:.0f}"]
            for name, (taken, megabytes) in costs.items()
        ]
        heading = ["", "times real time", "times the peer's speed", "private MB"]
        table(f"{seconds / 60:.1f} minutes in {len(audio)} files", heading, rows)


@click.command()
@click.argument("folder", type=Path)
@click.option("--every", default=1, help="Use every nth recording.")
@click.option("--turbo-every", default=50, help="The same for turbo, which is far slower.")
@click.option("--model", "models", multiple=True, default=list(NAMED))
@work_option
def main(folder, every, turbo_every, models, work):
    """FOLDER holds short recordings. They are also joined into one long one."""
    with tempfile.TemporaryDirectory() as scratch:
        for size, step in (("small", every), ("turbo", turbo_every)):
            if own := [each for each in models if Model.named(each).encoder.whisper.name == size]:
                compare(size, own, sorted(folder.iterdir())[::step], scratch, work)


if __name__ == "__main__":
    main()
