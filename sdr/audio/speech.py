"""Finds speech in a stream of samples and packs it into the encoder's windows."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

import numpy as np

from sdr.audio.band import without_out_of_band
from sdr.audio.channels import Block, join
from sdr.common.arrays import Floats, Ints
from sdr.common.runtime import BUNDLED, open_session
from sdr.common.time import FRAME_RATE, FRAME_SAMPLES, Frames, Samples

DETECTOR_HOP, DETECTOR_CONTEXT = 512, 64  # samples, fixed by Silero VAD
BLOCK: Frames = 32 * FRAME_RATE
MARGIN: Frames = FRAME_RATE
LEVEL_SPAN: Frames = 2 * FRAME_RATE  # on each side
SPEECH_THRESHOLD = 0.15  # low, since missed speech is lost and extra noise only costs time
CLEAR_SPEECH = 0.5
LEAD: Frames = 5
TAIL: Frames = 3
LONGEST_WINDOW: Frames = 28 * FRAME_RATE
SHORTEST_CUT: Frames = 20 * FRAME_RATE
CONTEXT: Frames = 12  # heard on both sides of a cut through speech
SILENCE_LEVEL = 1e-6


@dataclass(frozen=True)
class Window:
    """Speech with its pauses taken out."""

    samples: Floats
    frames: Ints  # where in the recording each frame came from
    own: slice  # the frames that are not just context from a neighbouring window


class Speech(NamedTuple):
    """Frames in and near speech."""

    frames: Floats  # a row of samples each
    numbers: Ints  # in the recording
    chances: Floats  # of speech


class Span(NamedTuple):
    """A BLOCK of the recording, with margins in which the detector can settle."""

    streams: dict[int, Floats]  # channels by frames by samples
    first: Frames  # the number of the first own frame
    own: slice

    @property
    def end(self) -> Samples:
        """Where in the recording its own frames end."""
        return (self.first + len(next(iter(self.streams.values()))[0, self.own])) * FRAME_SAMPLES

    def speech(self, frames: Floats, chances: Floats) -> Speech:
        """Those of the span's own `frames` that are in or near speech."""
        spread = np.convolve(chances > SPEECH_THRESHOLD, np.ones(LEAD + TAIL + 1))
        kept = np.flatnonzero(spread[LEAD : LEAD + len(frames)][self.own])
        return Speech(frames[self.own][kept], self.first + kept, chances[self.own][kept])


class SpeechDetector:
    """Silero VAD. Threads may share one."""

    def __init__(self) -> None:
        self.session = open_session(BUNDLED / "silero_vad.onnx")

    def probabilities(self, frames: Floats) -> Floats:
        """The chance of speech in each row of `frames`, whatever the recording's level."""
        level = frames.std(1)
        if not level.any():
            return level
        loudest = np.maximum(highest_near(level, LEVEL_SPAN), max(level.max() / 30, SILENCE_LEVEL))
        samples = ((frames - frames.mean()) * (0.15 / loudest)[:, None]).ravel()
        padded = np.pad(samples, (DETECTOR_CONTEXT, -len(samples) % DETECTOR_HOP))
        hops = np.lib.stride_tricks.sliding_window_view(padded, DETECTOR_HOP + DETECTOR_CONTEXT)
        state = np.zeros((1, 1, 128), np.float32)
        feed = {"input": np.ascontiguousarray(hops[::DETECTOR_HOP]), "h": state, "c": state}
        chances = self.session.run(["speech_probs"], feed)[0]
        return chances[((np.arange(len(frames)) + 0.5) * FRAME_SAMPLES / DETECTOR_HOP).astype(int)]

    def speech(self, blocks: Iterable[Floats]) -> Iterator[Speech]:
        """The speech in successive blocks of mono samples."""
        for span in spans(_as_stream(blocks)):
            frames, _ = without_out_of_band(span.streams[0][0])
            yield span.speech(frames, self.probabilities(frames))

    def windows(self, blocks: Iterable[Floats]) -> Iterator[Window]:
        """The blocks' speech, packed into windows for the encoder."""
        packer = WindowPacker()
        for speech in self.speech(blocks):
            yield from packer.add(speech)
        yield from packer.finish()


class WindowPacker:
    """Collects one track's speech, and cuts it into windows."""

    def __init__(self) -> None:
        self.held = Speech(np.zeros((0, FRAME_SAMPLES), np.float32), np.zeros(0, int), np.zeros(0))
        self.lead: Frames = 0  # how many of the held frames the last window owned

    def add(self, more: Speech) -> Iterator[Window]:
        self.held = Speech(*map(np.concatenate, zip(self.held, more, strict=True)))
        while len(self.held.frames) > LONGEST_WINDOW:
            frames, numbers, _ = self.held
            cut = _best_cut(*self.held)
            context = 0 if numbers[cut] > numbers[cut - 1] + 1 else CONTEXT
            end = cut + context
            yield Window(frames[:end].ravel(), numbers[:end], slice(self.lead, cut))
            self.held = Speech(*(column[cut - context :] for column in self.held))
            self.lead = context

    def finish(self) -> Iterator[Window]:
        frames, numbers, _ = self.held
        if len(frames) > self.lead:
            yield Window(frames.ravel(), numbers, slice(self.lead, len(frames)))


def highest_near(values: np.ndarray, reach: Frames) -> np.ndarray:
    """For each value, the highest within `reach` places on either side."""
    padded = np.pad(values, reach, "edge")
    return np.lib.stride_tricks.sliding_window_view(padded, 2 * reach + 1).max(1)


def _best_cut(frames: Floats, numbers: Ints, chances: Floats) -> Frames:
    """At the longest pause, or failing that where it is quietest and least like speech."""
    places = np.arange(SHORTEST_CUT, LONGEST_WINDOW - CONTEXT)
    pause = numbers[places] - numbers[places - 1] - 1
    level = frames[places].std(1)
    return int(places[np.argmax(2 * pause - chances[places] - level / (level.max() + 1e-9))])


def _as_stream(blocks: Iterable[Floats]) -> Iterator[Block]:
    start = 0
    for samples in blocks:
        yield Block(0, start, samples[None])
        start += len(samples)


def spans(blocks: Iterable[Block]) -> Iterator[Span]:
    """Regroups blocks, which must come in order of their starts, into overlapping spans."""
    pending: dict[int, list[Floats]] = {}
    first, lead = 0, 0
    for block in chain(blocks, [None]):
        while True:
            size = (lead + BLOCK + MARGIN) * FRAME_SAMPLES
            lengths = (sum(rows.shape[1] for rows in held) for held in pending.values())
            longest = max(lengths, default=0)
            if longest < size or (block and block.start < (first - lead) * FRAME_SAMPLES + size):
                break
            joined = {stream: join(held) for stream, held in pending.items()}
            yield Span(_framed(joined, size), first, slice(lead, lead + BLOCK))
            rest = size - 2 * MARGIN * FRAME_SAMPLES
            pending = {s: [rows[:, rest:]] for s, rows in joined.items() if rows.shape[1] > rest}
            first, lead = first + BLOCK, MARGIN
        if block:
            pending.setdefault(block.stream, []).append(block.samples)
    if longest > lead * FRAME_SAMPLES:
        joined = {stream: join(held) for stream, held in pending.items()}
        yield Span(_framed(joined, longest + -longest % FRAME_SAMPLES), first, slice(lead, None))


def _framed(streams: dict[int, Floats], size: Samples) -> dict[int, Floats]:
    """Each stream cut or padded to `size`, as channels by frames by samples."""
    return {
        stream: np.pad(rows[:, :size], ((0, 0), (0, max(size - rows.shape[1], 0)))).reshape(
            len(rows), -1, FRAME_SAMPLES
        )
        for stream, rows in streams.items()
    }
