"""Adapts the head to a station's voices and channel, from texts or from a teacher's transcripts."""

import tempfile
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from corpora import augment
from corpora.acoustic import Regime, TrainableHead, greedy_error, set_up_torch, train_head
from corpora.corpus import Utterance
from corpora.features import Example, example_of
from corpora.windows import LONGEST, read_speech
from sdr import Recognizer
from sdr.acoustic.encoder import Encoder
from sdr.audio.stream import Audio
from sdr.common.arrays import Floats, Ints
from sdr.common.errors import SdrError
from sdr.common.runtime import usable_cores
from sdr.common.time import FRAME_SAMPLES, SAMPLE_RATE
from sdr.model import Model

HELD_BACK = 5  # one stretch in this many
MOST_STRETCHES = 150  # about an hour
LEAST_CONFIDENCE = 0.7  # the teacher's mean over a stretch; worse labels would do harm
SPEEDS = (1.0, 0.95, 1.05)
LONGEST_STRETCH = LONGEST + 2 * SAMPLE_RATE
ADAPTING = Regime(rate=3e-4, upper_share=0.5, weight_decay=0.0, feature_dropout=0.25)
EPOCHS = 4


class Stretch(NamedTuple):
    samples: Floats
    syllables: Ints


@dataclass(frozen=True)
class SpeakerResult:
    weights: dict[str, Floats]
    before: float  # syllable error of the held-back speech
    after: float


def with_text(utterances: Iterable[Utterance]) -> Iterator[Stretch]:
    for utterance in utterances:
        samples = read_speech(utterance.path)
        if not FRAME_SAMPLES <= len(samples) <= LONGEST_STRETCH:
            raise SdrError(
                f"{utterance.path} must last at most 30 seconds; cut it, or leave out the text."
            )
        yield Stretch(samples, np.array(utterance.syllables))


def without_text(teacher: Recognizer, paths: Iterable[Path]) -> Iterator[Stretch]:
    """The windows that the teacher is sure enough of, with its transcripts."""
    for path in paths:
        for window in teacher.detector.windows(Audio(path)):
            tokens = teacher.pipeline.hear(replace(window, own=slice(0, len(window.frames)))).tokens
            sure = tokens and np.mean([token.confidence for token in tokens]) >= LEAST_CONFIDENCE
            if sure and all(token.syllables for token in tokens):  # Latin words have no labels
                yield Stretch(window.samples, np.concatenate([t.syllables for t in tokens]))


def _examples(
    model: Model, encoder: Encoder, stretches: list[Stretch], speeds: tuple[float, ...]
) -> list[Example]:
    centre, spread = model.head.weights["centre"], model.head.weights["spread"]

    def example(stretch: Stretch, speed: float) -> Example:
        samples = augment.change_speed(stretch.samples, speed)[:LONGEST_STRETCH]
        return example_of(samples, stretch.syllables, encoder, centre, spread)

    with ThreadPoolExecutor(usable_cores()) as pool:
        return [e for speed in speeds for e in pool.map(partial(example, speed=speed), stretches)]


def adapt_head(model: Model, stretches: list[Stretch]) -> SpeakerResult:
    if len(stretches) < HELD_BACK:
        raise SdrError(
            f"Adapting needs at least {HELD_BACK} stretches of speech, with text or else clear."
        )
    encoder, learning = (
        Encoder(model.encoder),
        [s for n, s in enumerate(stretches) if n % HELD_BACK],
    )
    examples = _examples(model, encoder, learning, SPEEDS)
    held = _examples(model, encoder, stretches[::HELD_BACK], SPEEDS[:1])
    set_up_torch(usable_cores())
    head = TrainableHead.of(model.head.weights)
    head.regime, before = ADAPTING, greedy_error(head, held)
    with tempfile.TemporaryDirectory() as checkpoints:
        train_head(head, examples, {"held back": held}, EPOCHS, Path(checkpoints))
    return SpeakerResult(model.weights | head.arrays(), before, greedy_error(head, held))
