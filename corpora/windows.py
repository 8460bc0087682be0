"""Training speech, augmented and joined into windows like those that indexing hears."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np
from numpy.random import Generator

from corpora import augment
from corpora.corpus import Utterance, by_speaker
from sdr.audio.speech import LONGEST_WINDOW, SpeechDetector
from sdr.audio.stream import read_audio
from sdr.common.arrays import Floats
from sdr.common.errors import MediaError, SdrError
from sdr.common.time import FRAME_SAMPLES, SAMPLE_RATE

BABBLE_VOICES = 400
LONGEST = LONGEST_WINDOW * FRAME_SAMPLES
RUN = 8  # sentences of one speaker that stay together
WORDLESS_EVERY = 50  # sentences
BRIEF = 6  # syllables; a sentence no longer than this is heard alone too, like a spoken query

Said = tuple[Floats, list[int]]  # whole frames of samples, and their syllables


def read_speech(path: Path) -> Floats:
    try:
        return read_audio(path)
    except MediaError as error:
        raise SdrError(f"{path}: {error}.") from error


def read_sounds(utterances: list[Utterance], noise: Path | None) -> augment.Sounds:
    """Babble comes from the corpus, noises from `noise` and room responses from `noise/rooms`."""

    def folder(path: Path | None) -> list[Floats]:
        return [read_speech(file) for file in sorted(path.glob("*.*"))] if path else []

    voices = utterances[:: len(utterances) // BABBLE_VOICES + 1]
    rooms = noise / "rooms" if noise else None
    return augment.Sounds(
        [read_speech(voice.path) for voice in voices], folder(noise), folder(rooms)
    )


def whole_frames(samples: Floats) -> Floats:
    return np.pad(samples, (0, -len(samples) % FRAME_SAMPLES))


def sample_windows(sounds: augment.Sounds) -> Iterator[Floats]:
    """A few minutes of mild and harsh speech, for measuring the encoder's activations."""
    rng, voices = np.random.default_rng(0), sounds.voices
    for number in range(min(12, len(voices))):
        speech = np.concatenate([voices[i] for i in rng.integers(len(voices), size=3)])
        yield whole_frames(augment.degrade(speech[:LONGEST], sounds, rng, number % 2 == 1))


def typical_window(sounds: augment.Sounds) -> Floats:
    """Several voices and channels in one window."""
    return np.concatenate([each[: 4 * SAMPLE_RATE] for each in islice(sample_windows(sounds), 6)])


def shuffled(utterances: list[Utterance], rng: Generator) -> list[Utterance]:
    runs = []
    for group in by_speaker(utterances).values():
        order = [group[i] for i in rng.permutation(len(group))]
        runs += [order[i : i + RUN] for i in range(0, len(group), RUN)]
    return [utterance for i in rng.permutation(len(runs)) for utterance in runs[i]]


class WindowMaker:
    def __init__(self, sounds: augment.Sounds) -> None:
        self.sounds, self.detector = sounds, SpeechDetector()

    def windows(self, utterances: list[Utterance], rng: Generator, harsh: bool) -> Iterator[Said]:
        """Sentences joined as indexing joins them, and now and then a stretch with no speech."""
        waiting = [(self._trimmed(u.path, rng), u.syllables) for u in utterances]
        for speech, said in waiting:
            if len(said) <= BRIEF and len(speech) <= LONGEST:
                yield whole_frames(augment.degrade(speech, self.sounds, rng, harsh)), list(said)
        while waiting:
            speed = rng.uniform(0.9, 1.1) if rng.random() < 0.6 else 1
            # Volunteers read more slowly than presenters and guests talk.
            tempo = rng.uniform(1.1, 1.8) if rng.random() < 0.8 else 1
            target = LONGEST * speed * tempo * (rng.random() if rng.random() < 0.3 else 1)
            taken = [waiting.pop(0)]
            while waiting and sum(len(s) for s, _ in [*taken, waiting[0]]) < target:
                taken.append(waiting.pop(0))
            speech = augment.change_speed(np.concatenate([s for s, _ in taken]), speed)
            speech = augment.hurry(speech, tempo, rng) if tempo > 1 else speech
            if len(speech) > LONGEST + SAMPLE_RATE:
                continue
            parts = [augment.unit(augment.degrade(speech, self.sounds, rng, harsh))]
            room = min(LONGEST - len(speech), 4 * SAMPLE_RATE)
            if room > SAMPLE_RATE and rng.random() < 0.15:
                parts.insert(rng.integers(2), augment.wordless(room, self.sounds.noises, rng))
            syllables = [syllable for _, said in taken for syllable in said]
            yield whole_frames(np.concatenate(parts)), syllables
        if rng.random() * WORDLESS_EVERY < len(utterances):
            length = int(rng.uniform(1, 8) * SAMPLE_RATE)
            yield whole_frames(augment.wordless(length, self.sounds.noises, rng)), []

    def _trimmed(self, path: Path, rng: Generator) -> Floats:
        samples = read_speech(path)
        frames = np.concatenate([numbers for _, numbers, _ in self.detector.speech([samples])])
        if len(frames):
            lead, tail = rng.geometric(0.4, 2) - 1  # noise makes the detector keep more
            first, last = max(frames[0] - lead, 0), frames[-1] + 1 + tail
            samples = samples[first * FRAME_SAMPLES : last * FRAME_SAMPLES]
        return augment.unit(samples) * np.float32(rng.uniform(0.7, 1.3))
