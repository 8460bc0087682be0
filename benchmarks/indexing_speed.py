"""Whole-process indexing speed beside faster-whisper, on the same audio and cores."""

import tempfile
import time
from collections import Counter
from pathlib import Path

import click
import numpy as np

from benchmarks import whisper_peer
from benchmarks.common import SDR, table, whole_process, work_option
from corpora.collection import write_opus
from indexer import Archive, Recipe, batch, inverted
from sdr import passes, recognizer
from sdr.audio import read_audio
from sdr.units import SAMPLE_RATE


def share_after_the_head(audio, folder):
    """Processor time in lattices, networks and the index, as a share of all."""
    spent = Counter()

    def time_calls(owner, name):
        function = getattr(owner, name)

        def timed(*arguments):
            began = time.thread_time()
            result = function(*arguments)
            spent[name] += time.thread_time() - began
            return result

        setattr(owner, name, timed)

    for stage in (
        (recognizer, "find_segments"),
        (passes.Passes, "__call__"),
        (batch.Batch, "_finish"),
    ):
        time_calls(*stage)
    time_calls(inverted, "update")
    inverted.SMALL_ARCHIVE = 0  # write postings, as a large archive would
    began = time.process_time()
    Archive(folder).add(audio, Recipe())
    return spent.total() / (time.process_time() - began)


@click.command()
@click.argument("folder", type=Path)
@click.option("--every", default=1, help="Use every nth recording.")
@click.option("--peer", "peers", multiple=True, default=["small", "tiny"])
@work_option
def main(folder, every, peers, work):
    """FOLDER holds short recordings. They are also joined into one long one."""
    files, rows = sorted(folder.iterdir())[::every], []
    joined = np.concatenate([read_audio(path) for path in files])
    seconds = len(joined) / SAMPLE_RATE
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        write_opus(scratch / "joined.opus", joined)
        whole_process(
            *SDR, "index", files[0], "--archive", scratch / "first"
        )  # download and compile
        # Batches are drawn from one file, and workers need several.
        shapes = {
            "short files": (files, "workers"),
            "one file": ([scratch / "joined.opus"], "batched"),
        }
        for shape, (audio, mode) in shapes.items():
            ours = whole_process(*SDR, "index", *audio, "--archive", scratch / shape)
            costs = {"sdr": ours}
            for size in peers:
                for each in ("greedy", mode):
                    command = whisper_peer.command(size, each, audio, scratch / "out.json", work)
                    costs[f"faster-whisper {size}, {each}"] = whole_process(*command)
            for who, cost in costs.items():
                ratios = f"{seconds / cost.seconds:.1f}", f"{cost.seconds / ours.seconds:.1f}"
                rows.append([shape, who, *ratios, f"{cost.megabytes:.0f}"])
        heading = ["", "", "times real time", "time against sdr's", "private MB"]
        table(f"{len(files)} recordings, {seconds / 60:.1f} minutes", heading, rows)
        share = share_after_the_head(files, scratch / "profiled")
    print(f"\nLattices, networks and the index take {share:.1%} of sdr's processor time.")


if __name__ == "__main__":
    main()
