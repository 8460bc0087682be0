"""Whole-process indexing speed beside faster-whisper, on the same audio and cores."""

import tempfile
import time
from collections import Counter
from contextlib import ExitStack
from pathlib import Path
from unittest.mock import patch

import click
import numpy as np

from benchmarks import whisper_peer
from benchmarks.common import table, work_option
from benchmarks.processes import SDR, whole_process
from corpora.collection import write_opus
from indexer import Archive, Recipe
from indexer.index import merging
from indexer.ingest import batch
from sdr import pipeline
from sdr.audio.stream import read_audio
from sdr.commands import model_option
from sdr.common.time import SAMPLE_RATE
from sdr.decoding import first_pass
from sdr.model import Model

PEERS = {"small": ("small", "tiny"), "turbo": ("turbo",)}  # by the model's encoder


def share_after_the_head(audio, folder, model):
    """Processor time in lattices, networks and the index, as a share of all."""
    spent = Counter()

    def timing(function):
        def timed(*arguments):
            began = time.thread_time()
            result = function(*arguments)
            spent[function] += time.thread_time() - began
            return result

        return timed

    stages = (
        (pipeline, "find_segments"),
        (first_pass.FirstPass, "__call__"),
        (batch.Batch, "_finish"),
        (merging, "update"),
    )
    with ExitStack() as patches:
        patches.enter_context(patch.object(merging, "SMALL_ARCHIVE", 0))  # write postings too
        for owner, name in stages:
            patches.enter_context(patch.object(owner, name, timing(getattr(owner, name))))
        began = time.process_time()
        Archive(folder).add(audio, Recipe(model))
    return spent.total() / (time.process_time() - began)


@click.command()
@click.argument("folder", type=Path)
@click.option("--every", default=1, help="Use every nth recording.")
@model_option
@work_option
def main(folder, every, model, work):
    """FOLDER holds short recordings. They are also joined into one long one."""
    files, rows = sorted(folder.iterdir())[::every], []
    joined = np.concatenate([read_audio(path) for path in files])
    seconds = len(joined) / SAMPLE_RATE
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        write_opus(scratch / "joined.opus", joined)
        index = *SDR, "index", "--model", model, "--archive"
        whole_process(*index, scratch / "first", files[0])  # download and compile
        # Batches are drawn from one file, and workers need several.
        shapes = {
            "short files": (files, "workers"),
            "one file": ([scratch / "joined.opus"], "batched"),
        }
        for shape, (audio, mode) in shapes.items():
            ours = whole_process(*index, scratch / shape, *audio)
            costs = {"sdr": ours}
            for size in PEERS[Model.named(model).encoder.name]:
                for each in ("greedy", mode):
                    command = whisper_peer.command(size, each, audio, scratch / "out.json", work)
                    costs[f"faster-whisper {size}, {each}"] = whole_process(*command)
            for who, cost in costs.items():
                ratios = f"{seconds / cost.seconds:.1f}", f"{cost.seconds / ours.seconds:.1f}"
                rows.append([shape, who, *ratios, f"{cost.megabytes:.0f}"])
        heading = ["", "", "times real time", "time against sdr's", "private MB"]
        table(f"{len(files)} recordings, {seconds / 60:.1f} minutes", heading, rows)
        share = share_after_the_head(files[::2], scratch / "profiled", model)
    print(f"\nLattices, networks and the index take {share:.1%} of sdr's processor time.")


if __name__ == "__main__":
    main()
