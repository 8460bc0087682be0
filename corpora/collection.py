"""Writes a test collection: recordings with their queries and judgements."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import av
import numpy as np

from corpora.augment import band_pass, mix, soft_clip, unit
from sdr.audio.stream import mono_frame
from sdr.common.arrays import Floats
from sdr.common.time import SAMPLE_RATE
from sdr.mandarin.hanzi import HANZI_RUN, read_text
from sdr.mandarin.syllables import BASES, TONES


def radio(speech: Floats, noise: Floats, decibels: float) -> Floats:
    return soft_clip(band_pass(mix(speech, noise, decibels), 300, 3400), 0.4)


def write_opus(path: Path, samples: Floats, bit_rate: int = 24_000) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(str(path), "w") as container:
        stream: Any = container.add_stream("libopus", SAMPLE_RATE, layout="mono")
        stream.bit_rate = bit_rate
        container.mux(stream.encode(mono_frame(unit(samples) * np.float32(0.07))) + stream.encode())


def write_table(path: Path, rows: Iterable[Sequence[object]], separator: str = "\t") -> None:
    path.write_text("".join(separator.join(map(str, row)) + "\n" for row in rows), "utf-8")


def write_judgements(folder: Path, texts: Mapping[str, str], queries: Mapping[str, str]) -> None:
    """A recording is relevant when its text holds the query's characters."""
    write_table(folder / "queries-hanzi.tsv", queries.items())
    pinyin = {key: " ".join(BASES[s // TONES] for s in read_text(q)) for key, q in queries.items()}
    write_table(folder / "queries.tsv", pinyin.items())
    plain = {name: "".join(HANZI_RUN.findall(text)) for name, text in texts.items()}
    qrels = [(key, 0, name, 1) for key, q in queries.items() for name in plain if q in plain[name]]
    write_table(folder / "qrels.txt", qrels, " ")
