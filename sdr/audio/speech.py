"""Finds speech in a stream of samples and packs it into the encoder's windows."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from sdr.common.arrays import Floats, Ints
from sdr.common.runtime import BUNDLED, open_session
from sdr.common.time import FRAME_RATE, FRAME_SAMPLES, Frames

DETECTOR_HOP, DETECTOR_CONTEXT = 512, 64  # samples, fixed by Silero VAD
BLOCK: Frames = 32 * FRAME_RATE
LEVEL_SPAN: Frames = 2 * FRAME_RATE  # on each side
SPEECH_THRESHOLD = 0.15  # low, since missed speech is lost and extra noise only costs time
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


class SpeechDetector:
    def __init__(self) -> None:
        self.session = open_session(BUNDLED / "silero_vad.onnx")

    def probabilities(self, frames: Floats) -> Floats:
        """The chance of speech in each row of `frames`, whatever the recording's level."""
        level = frames.std(1)
        spans = np.lib.stride_tricks.sliding_window_view(
            np.pad(level, LEVEL_SPAN), 2 * LEVEL_SPAN + 1
        )
        loudest = np.maximum(spans.max(1), max(level.max() / 30, SILENCE_LEVEL))
        samples = ((frames - frames.mean()) * (0.15 / loudest)[:, None]).ravel()
        padded = np.pad(samples, (DETECTOR_CONTEXT, -len(samples) % DETECTOR_HOP))
        hops = np.lib.stride_tricks.sliding_window_view(padded, DETECTOR_HOP + DETECTOR_CONTEXT)
        state = np.zeros((1, 1, 128), np.float32)
        feed = {"input": np.ascontiguousarray(hops[::DETECTOR_HOP]), "h": state, "c": state}
        chances = self.session.run(["speech_probs"], feed)[0]
        return chances[((np.arange(len(frames)) + 0.5) * FRAME_SAMPLES / DETECTOR_HOP).astype(int)]

    def speech(self, blocks: Iterable[Floats]) -> Iterator[tuple[Floats, Ints, Floats]]:
        """The frames in and near speech: their samples, numbers and chances of speech."""
        first = 0
        for frames, own in _overlapping(blocks):
            chances = self.probabilities(frames)
            spread = np.convolve(chances > SPEECH_THRESHOLD, np.ones(LEAD + TAIL + 1))
            kept = np.flatnonzero(spread[LEAD : LEAD + len(frames)][own])
            yield frames[own][kept], first + kept, chances[own][kept]
            first += len(frames[own])

    def windows(self, blocks: Iterable[Floats]) -> Iterator[Window]:
        frames = np.zeros((0, FRAME_SAMPLES), np.float32)
        numbers, chances, lead = np.zeros(0, int), np.zeros(0), 0
        for more_frames, more_numbers, more_chances in self.speech(blocks):
            frames = np.concatenate([frames, more_frames])
            numbers, chances = np.r_[numbers, more_numbers], np.r_[chances, more_chances]
            while len(frames) > LONGEST_WINDOW:
                cut = _best_cut(frames, numbers, chances)
                context = 0 if numbers[cut] > numbers[cut - 1] + 1 else CONTEXT
                end, rest = cut + context, slice(cut - context, None)
                yield Window(frames[:end].ravel(), numbers[:end], slice(lead, cut))
                frames, numbers, chances, lead = frames[rest], numbers[rest], chances[rest], context
        if len(frames) > lead:
            yield Window(frames.ravel(), numbers, slice(lead, len(frames)))


def _best_cut(frames: Floats, numbers: Ints, chances: Floats) -> Frames:
    """At the longest pause, or failing that where it is quietest and least like speech."""
    places = np.arange(SHORTEST_CUT, LONGEST_WINDOW - CONTEXT)
    pause = numbers[places] - numbers[places - 1] - 1
    level = frames[places].std(1)
    return int(places[np.argmax(2 * pause - chances[places] - level / (level.max() + 1e-9))])


def _overlapping(blocks: Iterable[Floats]) -> Iterator[tuple[Floats, slice]]:
    """Frames in blocks with a margin, so that the detector has settled by a block's own part."""
    pending, lead = np.zeros(0, np.float32), 0
    for block in blocks:
        pending = np.concatenate([pending, block])
        while len(pending) >= (size := (lead + BLOCK + FRAME_RATE) * FRAME_SAMPLES):
            yield pending[:size].reshape(-1, FRAME_SAMPLES), slice(lead, lead + BLOCK)
            pending, lead = pending[size - 2 * FRAME_RATE * FRAME_SAMPLES :], FRAME_RATE
    if len(pending) > lead * FRAME_SAMPLES:
        padded = np.pad(pending, (0, -len(pending) % FRAME_SAMPLES))
        yield padded.reshape(-1, FRAME_SAMPLES), slice(lead, None)
