"""Long recordings: memory over ten hours, and what is heard in ten minutes without words."""

import tempfile
import wave
from pathlib import Path

import click
import numpy as np

from benchmarks.common import data_argument, judged, table, work_option
from benchmarks.processes import SDR, whole_process
from indexer import Archive
from sdr.audio.speech import BLOCK
from sdr.audio.stream import read_audio
from sdr.common.time import FRAME_SAMPLES, SAMPLE_RATE
from sdr.lattice.network import EMPTY


def write_looped(path, samples, minutes):
    loop = (np.clip(samples, -1, 1) * 32767).astype("<i2").tobytes()
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, SAMPLE_RATE, 0, "NONE", ""))
        for _ in range(round(minutes * 60 * SAMPLE_RATE / len(samples))):
            file.writeframes(loop)
    return path


def memory(data, scratch, hours):
    """The speech repeats in step with the detector's blocks, so cached features spare hours."""
    speech = np.concatenate([read_audio(f) for f in sorted((data / "archive/radio").iterdir())[:8]])
    rows = []
    for minutes in (10, 60 * hours):
        path = write_looped(scratch / "long.wav", speech[: 4 * BLOCK * FRAME_SAMPLES], minutes)
        options = "--archive", scratch / f"{minutes}", "--feature-cache", scratch / f"{minutes}f"
        rows.append([minutes, f"{whole_process(*SDR, 'index', path, *options).megabytes:.0f}"])
    table("One recording of speech, all workers together", ["minutes", "private MB"], rows)


def wordless(data, scratch):
    sounds = {
        "silence": np.zeros(SAMPLE_RATE),
        "white noise": np.random.default_rng(0).normal(0, 0.1, 600 * SAMPLE_RATE),
        "DATA/noise": np.concatenate([read_audio(f) for f in sorted((data / "noise").glob("*.*"))]),
    }
    queries = judged(data / "archive/queries.tsv", data / "archive/qrels.txt")[0].values()
    rows = []
    for number, (name, sound) in enumerate(sounds.items()):
        archive = Archive(scratch / f"wordless{number}")
        archive.add(write_looped(scratch / "sound.wav", np.resize(sound, 600 * SAMPLE_RATE), 10))
        written = (archive.network("sound").sets["said"] != EMPTY).sum()
        rows.append([name, written, sum(h.likely for q in queries for h in archive.search(q))])
    table("Ten minutes without words", ["", "characters", "confident hits"], rows)


@click.command()
@data_argument
@click.option("--hours", default=10)
@work_option
def main(data, hours, work):
    """DATA holds archive/ and noise/."""
    work.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=work) as scratch:
        wordless(data, Path(scratch))
        memory(data, Path(scratch), hours)


if __name__ == "__main__":
    main()
