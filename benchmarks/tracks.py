"""How much speech is found, and how much twice, in simulated files of several channels."""

import tempfile
import wave
from collections import defaultdict
from pathlib import Path

import click
import numpy as np
from scipy.signal import fftconvolve

from benchmarks.common import data_argument, table
from sdr import Recognizer
from sdr.audio.stream import read_audio
from sdr.common.time import SAMPLE_RATE
from sdr.mandarin.syllables import TONES
from sdr.tracks import SAME_MOMENT

LENGTH = 45 * SAMPLE_RATE  # more than one span
TURN = 7.5 * SAMPLE_RATE


def drawn(paths, rng):
    samples = np.zeros(0)
    while len(samples) < LENGTH:
        samples = np.r_[samples, read_audio(rng.choice(paths))]
    return samples[:LENGTH] * 0.03 / samples[:LENGTH].std()


def scenes(data, rng):
    """The voices by name, and for each scene its channels and the names of the voices in it."""
    a, b = (drawn(sorted((data / "field/clean").iterdir()), rng) for _ in range(2))
    left, right = (drawn(sorted((data / "noise").glob("music*")), rng) for _ in range(2))
    room = read_audio(rng.choice(sorted((data / "noise/rooms").iterdir())))[: SAMPLE_RATE // 2]
    time = np.arange(LENGTH)
    host, guest = a * (time // TURN % 2 == 0), b * (time // TURN % 2 == 1)

    def bleed(voice):  # 14 dB down
        far = fftconvolve(voice, room[np.abs(room).argmax() :])[:LENGTH]
        return 0.2 * far * voice.std() / far.std()

    rumble = 0.5 * np.sin(2 * np.pi * 30 * time / SAMPLE_RATE)
    return {"a": a, "b": b, "host": host, "guest": guest}, {
        "Stereo over wide music, 10 dB down": ([a + 0.3 * left, a + 0.3 * right], "a"),
        "5.1, music 3 dB louder around": ([left, right, 0.7 * a, 0 * a, left, right], "a"),
        "A dry channel beside one with music": ([a + left, a], "a"),
        "Rumble 60 dB louder": ([a / 80 + rumble], "a"),
        "Two sides at once": ([a, b], "a b"),
        "Two at once, with bleed": ([a + bleed(b), b + bleed(a)], "a b"),
        "Two in turns, with bleed": ([host + bleed(guest), guest + bleed(host)], "host guest"),
    }


def syllables(recognizer, channels):
    """The start and toneless syllable of each character in any track."""
    with tempfile.TemporaryDirectory() as folder:
        with wave.open(str(path := Path(folder) / "a.wav"), "wb") as file:
            file.setparams((len(channels), 4, SAMPLE_RATE, 0, "NONE", ""))
            file.writeframes((np.clip(channels, -0.99, 0.99).T * 2**31).astype("<i4").tobytes())
        heard = recognizer.transcribe(path)
    return [(t.start_frame, s // TONES) for t in heard.tokens for s in t.syllables]


def matched(wanted, found):
    free = list(found)
    for start, base in wanted:
        near = (each for each in free if each[1] == base and abs(each[0] - start) <= SAME_MOMENT)
        if match := next(near, None):
            free.remove(match)
    return len(found) - len(free)


@click.command()
@data_argument
@click.option("--files", default=3, help="Of each kind.")
def main(data, files):
    """DATA holds field/ and noise/."""
    recognizer, rng = Recognizer("fast"), np.random.default_rng(100)
    totals = defaultdict(lambda: np.zeros(3))
    for _ in range(files):
        voices, kinds = scenes(data, rng)
        alone = {name: syllables(recognizer, [voice]) for name, voice in voices.items()}
        for kind, (channels, names) in kinds.items():
            wanted = [each for name in names.split() for each in alone[name]]
            found = syllables(recognizer, channels)
            totals[kind] += len(wanted), matched(wanted, found), len(found)
    rows = [
        (kind, f"{hit / n:.0%}", f"{found / n:.0%}") for kind, (n, hit, found) in totals.items()
    ]
    table("Of the syllables heard in each voice alone", ["File", "Found", "Transcribed"], rows)


if __name__ == "__main__":
    main()
