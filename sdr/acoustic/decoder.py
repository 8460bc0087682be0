"""Whisper's decoder on ONNX Runtime."""

from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sdr.acoustic.fetching import converted
from sdr.acoustic.spec import DECODER_SEATS, HEAD_WIDTH, Whisper
from sdr.acoustic.vocabulary import Vocabulary
from sdr.common.arrays import Floats, Ints
from sdr.common.runtime import open_session

MOST_TOKENS = 448  # in a window, with the prompt


def decoder_files(whisper: Whisper, folder: Path | None = None) -> list[Path]:
    """The two converted graphs: what reads the audio, and what reads tokens."""

    def file(part: str) -> Path:
        def build() -> bytes:
            from sdr.acoustic.decoder_graph import PARTS

            return PARTS[part](whisper, folder).SerializeToString()

        return converted(whisper.decoder_file_name(part), folder, build)

    return [file("memory"), file("steps")]


class Request(NamedTuple):
    """What one window asks of a run."""

    tokens: Ints
    positions: Ints
    inputs: list[Floats]  # as `Whisper.seat_inputs` lists them


class Decoder:
    """Threads may share one."""

    def __init__(self, whisper: Whisper, folder: Path | None = None) -> None:
        self.whisper = whisper
        self.memory, self._steps = map(open_session, decoder_files(whisper, folder))
        self.vocabulary = Vocabulary(whisper)
        self._names = [name for seat in range(DECODER_SEATS) for name in whisper.seat_inputs(seat)]
        self._idle = _no_request(whisper)

    def run(self, requests: Sequence[Request]) -> list[tuple[Floats, Floats]]:
        """For each, its tokens' logits, and their keys and values. The others make no difference.

        A run's time goes on bringing the weights from memory, so four cost half as much together.
        """
        tokens, positions, inputs = zip(
            *requests, *[self._idle] * (DECODER_SEATS - len(requests)), strict=True
        )
        counts = np.array([len(each) for each in tokens], np.int64)
        feed = dict(zip(self._names, chain(*inputs), strict=True), counts=counts)
        feed |= {"tokens": np.concatenate(tokens), "positions": np.concatenate(positions)}
        logits, past = self._steps.run(None, feed)
        cuts = counts.cumsum()[: len(requests) - 1]
        return list(zip(np.split(logits, cuts), np.split(past, cuts, 2), strict=True))


def _no_request(whisper: Whisper) -> Request:
    keys = [np.zeros((whisper.width // HEAD_WIDTH, 1, HEAD_WIDTH), np.float32)]
    values, mask = [keys[0].transpose(0, 2, 1)], np.zeros((1, 1), np.float32)
    inputs = 3 * whisper.decoder_blocks * keys + whisper.decoder_blocks * values + [mask, mask]
    return Request(np.zeros(0, np.int64), np.zeros(0, np.int64), inputs)
