"""Adapts the head to a speaker, a channel or a station's noise, by an affine transform.

The transform is of maximum likelihood, as in MLLR, and is folded into the head's first layer.
"""

from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from corpora import augment
from corpora.acoustic import WIDTH, TrainableHead, ctc_loss, greedy_error, set_up_torch
from corpora.corpus import Utterance
from corpora.features import Example, example_of
from corpora.windows import LONGEST, read_speech
from sdr import Recognizer
from sdr.audio.speech import Window
from sdr.audio.stream import Audio
from sdr.common.arrays import Floats, Ints
from sdr.common.errors import SdrError
from sdr.common.time import FRAME_SAMPLES, SAMPLE_RATE
from sdr.lattice.network import EMPTY, Network

HELD_BACK = 5  # one stretch in this many
MOST_STRETCHES = 60  # about 25 minutes, past which a transform learns no more
PAUSE_MARGIN = 6  # frames from any syllable
# The mean posterior from which our own transcript of a stretch is trusted. Learning from worse ones
# does harm, and a check against those same transcripts cannot see it.
SURE = 0.85
SPEEDS = (0.95, 1.05, 1.0)  # of the copies with the station's noise
EPOCHS, LEARNING_RATE, PULL = 12, 5e-4, 1.0  # PULL draws the transform towards doing nothing


class Stretch(NamedTuple):
    samples: Floats
    syllables: Ints
    pauses: Floats


@dataclass(frozen=True)
class SpeakerResult:
    weights: dict[str, Floats]
    before: float  # syllable error of the held-back speech
    after: float


class Transformed(nn.Module):
    def __init__(self, project: nn.Linear) -> None:
        super().__init__()
        self.project = project
        self.gain = nn.Parameter(torch.zeros(project.in_features))
        self.matrix = nn.Parameter(torch.zeros(WIDTH, WIDTH))
        self.shift = nn.Parameter(torch.zeros(WIDTH))

    def folded(self) -> tuple[Tensor, Tensor]:
        turn = torch.eye(WIDTH) + self.matrix
        return turn @ (
            self.project.weight * (1 + 5 * self.gain)
        ), turn @ self.project.bias + self.shift

    def forward(self, features: Tensor) -> Tensor:
        return nn.functional.linear(features, *self.folded())


def _stretch(recognizer: Recognizer, samples: Floats) -> tuple[Stretch, float]:
    """With our own transcript, and how sure that is."""
    count = len(samples) // FRAME_SAMPLES
    frames = samples[: count * FRAME_SAMPLES].reshape(count, -1)
    segments = recognizer.pipeline.segments(
        Window(frames.ravel(), np.arange(count), slice(0, count))
    )
    network = (
        recognizer.pipeline.first_pass(segments)[0] if len(segments.empty) else Network.join([])
    )
    spoken, quiet = network.sets["said"] != EMPTY, np.ones(count, bool)
    for start, end in network.sets[["start", "end"]].tolist():
        quiet[max(start - PAUSE_MARGIN, 0) : end + PAUSE_MARGIN] = False
    sure = network.arcs["posterior"][network.offsets[:-1]][spoken].sum() / max(spoken.sum(), 1)
    said = network.sets["said"][spoken].astype(np.int16)
    return Stretch(frames.ravel(), said, frames[quiet].ravel()), float(sure)


def with_text(recognizer: Recognizer, utterances: Iterable[Utterance]) -> Iterator[Stretch]:
    for utterance in utterances:
        samples = read_speech(utterance.path)
        if not FRAME_SAMPLES <= len(samples) <= LONGEST + 2 * SAMPLE_RATE:
            raise SdrError(
                f"{utterance.path} must last at most 30 seconds; cut it, or leave out the text."
            )
        yield _stretch(recognizer, samples)[0]._replace(
            syllables=np.array(utterance.syllables, np.int16)
        )


def without_text(recognizer: Recognizer, paths: Iterable[Path]) -> Iterator[Stretch]:
    for path in paths:
        for window in recognizer.detector.windows(Audio(path)):
            stretch, sure = _stretch(recognizer, window.samples)
            if sure >= SURE:
                yield stretch


def _examples(
    recognizer: Recognizer, stretches: list[Stretch], noise: Floats | None
) -> list[Example]:
    """As recorded and, given the station's own pauses, with those mixed in too."""
    rng, heard = np.random.default_rng(0), [(each.samples, each.syllables) for each in stretches]
    for stretch in stretches if noise is not None else ():
        for speed in SPEEDS:
            speech = augment.change_speed(stretch.samples, speed)[: LONGEST + 2 * SAMPLE_RATE]
            if noise is not None and len(noise) >= SAMPLE_RATE:
                speech = augment.mix(
                    speech, augment.looped(noise, len(speech), rng), rng.uniform(10, 20)
                )
            heard.append((speech, stretch.syllables))
    encoder, weights = recognizer.pipeline.encoder, recognizer.model.head.weights
    example = partial(
        example_of, encoder=encoder, centre=weights["centre"], spread=weights["spread"]
    )
    with ThreadPoolExecutor(recognizer.jobs) as pool:
        return list(pool.map(example, *zip(*heard, strict=True)))


def adapt_speaker(recognizer: Recognizer, stretches: list[Stretch]) -> SpeakerResult:
    if len(stretches) < HELD_BACK:
        raise SdrError(
            f"Adapting needs at least {HELD_BACK} stretches of speech, with text or else clear."
        )
    learning = [each for n, each in enumerate(stretches) if n % HELD_BACK]
    examples = _examples(recognizer, learning, np.concatenate([each.pauses for each in learning]))
    held = _examples(recognizer, stretches[::HELD_BACK], None)
    set_up_torch(recognizer.jobs)
    head = TrainableHead.of(recognizer.model.head.weights).requires_grad_(False)
    before = greedy_error(head, held)
    head.project = transform = Transformed(head.project)  # type: ignore[assignment]
    learned = [transform.gain, transform.matrix, transform.shift]
    optimiser = torch.optim.AdamW(learned, LEARNING_RATE, weight_decay=PULL)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, EPOCHS)
    for _ in range(EPOCHS):
        for batch in torch.randperm(len(examples)).split(4):
            optimiser.zero_grad()
            for example in (examples[number] for number in batch):
                bases, tones = head.train()(head.masked(example))
                ctc_loss(bases, tones, torch.from_numpy(example.syllables)).backward()
            optimiser.step()
        schedule.step()
    weight, bias = (each.detach().numpy().astype(np.float16) for each in transform.folded())
    weights = recognizer.model.weights | {"project.weight": weight, "project.bias": bias}
    return SpeakerResult(weights, before, greedy_error(head, held))
