"""Encoder features of augmented speech, cached on disk in shards so that a run can resume."""

import hashlib
import math
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike
from tqdm import tqdm

from corpora import augment
from corpora.corpus import Utterance
from corpora.windows import WindowMaker, sample_windows, shuffled, whole_frames
from sdr.acoustic.encoder import Encoder
from sdr.acoustic.head import CLIP, standardise
from sdr.common.arrays import Floats, Ints
from sdr.common.files import written_whole
from sdr.common.time import FRAME_SAMPLES

SHARD_SENTENCES = 100
STEP = CLIP / 127  # of the cached int8 values


@dataclass(frozen=True)
class Example:
    features: Ints  # standardised, in units of STEP
    syllables: Ints


def example_of(
    samples: Floats, said: ArrayLike, encoder: Encoder, centre: Floats, spread: Floats
) -> Example:
    samples = whole_frames(samples)
    features = encoder.with_silence(samples)[: len(samples) // FRAME_SAMPLES]
    standard = standardise(features, centre, spread)
    return Example(np.round(standard / STEP).astype(np.int8), np.array(said, np.int16))


class FeatureCache:
    def __init__(
        self,
        folder: Path,
        encoder: Encoder,
        sounds: augment.Sounds,
        jobs: int,
        known: Floats | None,
    ) -> None:
        """`known` is the centre and spread of the first features, if a head already hears those."""
        self.folder = folder / "+".join(Path(part.file_name).stem for part in encoder.parts)
        self.folder.mkdir(parents=True, exist_ok=True)
        self.encoder, self.sounds, self.jobs = encoder, sounds, jobs
        self.maker, scaler = WindowMaker(sounds), self._scaler()
        if known is not None:
            scaler[:, : known.shape[1]] = known
        self.centre, self.spread = scaler

    def _scaler(self) -> Floats:
        """Each feature's median and percentile spread, which a few huge activations cannot move."""
        path = self.folder / "scaler.npy"
        if not path.exists():
            samples = list(map(self.encoder, sample_windows(self.sounds)))
            low, middle, high = np.percentile(np.concatenate(samples), [16, 50, 84], axis=0)
            np.save(path, np.array([middle, (high - low) / 2 + 1e-6], np.float32))
        return np.load(path)

    def examples(self, utterances: list[Utterance], copy: int, share: float = 1) -> list[Example]:
        """One augmented pass over a share of the corpus. Every third copy is a mild one."""
        order = shuffled(utterances, np.random.default_rng(copy))
        starts = range(0, math.ceil(share * len(order)), SHARD_SENTENCES)
        shards = [order[i : i + SHARD_SENTENCES] for i in starts]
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
            windows = self.maker.windows(utterances, rng, harsh=copy % 3 > 0)
            for number, (samples, said) in enumerate(windows):
                example = example_of(samples, said, self.encoder, self.centre, self.spread)
                arrays |= {f"{name}{number}": array for name, array in vars(example).items()}
            with written_whole(path) as partial, partial.open("wb") as file:
                np.savez(file, allow_pickle=False, **arrays)
        return path


def read_shard(path: Path) -> list[Example]:
    with np.load(path) as arrays:
        count = len(arrays) // 2
        return [Example(arrays[f"features{n}"], arrays[f"syllables{n}"]) for n in range(count)]
