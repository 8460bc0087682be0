"""Encoder features of augmented speech, cached on disk in shards so that a run can resume."""

import hashlib
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike
from tqdm import tqdm

from corpora import augment
from corpora.corpus import Utterance, by_speaker
from sdr.audio import read_audio
from sdr.encoder import Encoder
from sdr.errors import MediaError, SdrError
from sdr.head import CLIP, standardise
from sdr.speech import LONGEST_WINDOW, SpeechDetector
from sdr.units import FRAME_SAMPLES, SAMPLE_RATE, Floats, Ints

SHARD_SENTENCES = 100
BABBLE_VOICES = 400
STEP = CLIP / 127  # of the cached int8 values
LONGEST = LONGEST_WINDOW * FRAME_SAMPLES


@dataclass(frozen=True)
class Example:
    features: Ints  # standardised, in units of STEP
    syllables: Ints


def example_of(
    samples: Floats, said: ArrayLike, encoder: Encoder, centre: Floats, spread: Floats
) -> Example:
    standard = standardise(encoder(_whole_frames(samples)), centre, spread)
    return Example(np.round(standard / STEP).astype(np.int8), np.array(said, np.int16))


def read_sounds(utterances: list[Utterance], noise: Path | None) -> augment.Sounds:
    """Babble comes from the corpus, noises from `noise` and room responses from `noise/rooms`."""

    def folder(path: Path | None) -> list[Floats]:
        return [read_speech(file) for file in sorted(path.glob("*.*"))] if path else []

    voices = utterances[:: len(utterances) // BABBLE_VOICES + 1]
    rooms = noise / "rooms" if noise else None
    return augment.Sounds(
        [read_speech(voice.path) for voice in voices], folder(noise), folder(rooms)
    )


def read_speech(path: Path) -> Floats:
    try:
        return read_audio(path)
    except MediaError as error:
        raise SdrError(f"{path}: {error}.") from error


def sample_windows(sounds: augment.Sounds) -> Iterator[Floats]:
    """A few minutes of mild and harsh speech, for measuring the encoder's activations."""
    rng, voices = np.random.default_rng(0), sounds.voices
    for number in range(min(12, len(voices))):
        speech = np.concatenate([voices[i] for i in rng.integers(len(voices), size=3)])
        yield _whole_frames(augment.degrade(speech[:LONGEST], sounds, rng, number % 2 == 1))


class FeatureCache:
    def __init__(self, folder: Path, encoder: Encoder, sounds: augment.Sounds, jobs: int) -> None:
        self.folder = folder / Path(encoder.spec.file_name).stem
        self.folder.mkdir(parents=True, exist_ok=True)
        self.encoder, self.sounds, self.jobs = encoder, sounds, jobs
        self.detector = SpeechDetector()
        self.centre, self.spread = self._scaler()

    def _scaler(self) -> Floats:
        """Each feature's median and percentile spread, which a few huge activations cannot move."""
        path = self.folder / "scaler.npy"
        if not path.exists():
            samples = list(map(self.encoder, sample_windows(self.sounds)))
            low, middle, high = np.percentile(np.concatenate(samples), [16, 50, 84], axis=0)
            np.save(path, np.array([middle, (high - low) / 2 + 1e-6], np.float32))
        return np.load(path)

    def examples(self, utterances: list[Utterance], copy: int) -> list[Example]:
        """One augmented pass over the corpus. Every third copy is mild and the rest are harsh."""
        rng = np.random.default_rng(copy)
        runs = []
        for group in by_speaker(utterances).values():
            shuffled = [group[i] for i in rng.permutation(len(group))]
            runs += [shuffled[i : i + 8] for i in range(0, len(group), 8)]
        order = [utterance for i in rng.permutation(len(runs)) for utterance in runs[i]]
        shards = [order[i : i + SHARD_SENTENCES] for i in range(0, len(order), SHARD_SENTENCES)]
        with ThreadPoolExecutor(self.jobs) as pool:
            paths = pool.map(lambda shard: self._shard(shard, copy), shards)
            progress = tqdm(paths, f"Features, copy {copy}", len(shards))
            return [example for path in progress for example in read_shard(path)]

    def _shard(self, utterances: list[Utterance], copy: int) -> Path:
        content = [(u.path.name, u.path.stat().st_size, u.syllables) for u in utterances]
        key = hashlib.sha256(repr((content, copy, len(self.sounds.noises))).encode()).hexdigest()
        path = self.folder / f"{copy}-{key[:16]}.npz"
        if not path.exists():
            rng, arrays = np.random.default_rng(int(key[:8], 16)), dict[str, Ints]()
            for number, (samples, said) in enumerate(self._windows(utterances, rng, copy % 3 > 0)):
                example = example_of(samples, said, self.encoder, self.centre, self.spread)
                arrays |= {f"{name}{number}": array for name, array in vars(example).items()}
            with path.with_suffix(".partial").open("wb") as file:
                np.savez(file, allow_pickle=False, **arrays)
            path.with_suffix(".partial").replace(path)
        return path

    def _windows(
        self, utterances: list[Utterance], rng: Generator, harsh: bool
    ) -> Iterator[tuple[Floats, list[int]]]:
        """Sentences joined as indexing joins them, and now and then a stretch with no speech."""
        waiting = [(self._trimmed(u.path, rng), u.syllables) for u in utterances]
        while waiting:
            speed = rng.uniform(0.9, 1.1) if rng.random() < 0.6 else 1
            # Volunteers read more slowly than presenters talk.
            tempo = rng.uniform(1, 1.45) if rng.random() < 0.6 else 1
            target = LONGEST * speed * tempo * (rng.random() if rng.random() < 0.3 else 1)
            taken = [waiting.pop(0)]
            while waiting and sum(len(s) for s, _ in [*taken, waiting[0]]) < target:
                taken.append(waiting.pop(0))
            speech = augment.change_speed(np.concatenate([s for s, _ in taken]), speed)
            speech = augment.change_tempo(speech, tempo) if tempo > 1 else speech
            if len(speech) > LONGEST + SAMPLE_RATE:
                continue
            parts = [augment.unit(augment.degrade(speech, self.sounds, rng, harsh))]
            room = min(LONGEST - len(speech), 4 * SAMPLE_RATE)
            if room > SAMPLE_RATE and rng.random() < 0.15:
                parts.insert(rng.integers(2), augment.wordless(room, self.sounds.noises, rng))
            yield np.concatenate(parts), [syllable for _, said in taken for syllable in said]
        yield augment.wordless(int(rng.uniform(1, 8) * SAMPLE_RATE), self.sounds.noises, rng), []

    def _trimmed(self, path: Path, rng: Generator) -> Floats:
        samples = read_speech(path)
        frames = np.concatenate([numbers for _, numbers, _ in self.detector.speech([samples])])
        if len(frames):
            lead, tail = rng.geometric(0.4, 2) - 1  # noise makes the detector keep more
            first, last = max(frames[0] - lead, 0), frames[-1] + 1 + tail
            samples = samples[first * FRAME_SAMPLES : last * FRAME_SAMPLES]
        return augment.unit(samples) * np.float32(rng.uniform(0.7, 1.3))


def _whole_frames(samples: Floats) -> Floats:
    return np.pad(samples, (0, -len(samples) % FRAME_SAMPLES))


def read_shard(path: Path) -> list[Example]:
    with np.load(path) as arrays:
        count = len(arrays) // 2
        return [Example(arrays[f"features{n}"], arrays[f"syllables{n}"]) for n in range(count)]
