"""A recording in, its confusion network out."""

import threading
from collections.abc import Callable, Iterable
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from sdr.acoustic.encoder import Encoder
from sdr.audio.containers import count_tracks
from sdr.audio.speech import SpeechDetector, Window
from sdr.audio.stream import Audio
from sdr.common.runtime import usable_cores
from sdr.common.time import FRAME_RATE, Seconds
from sdr.decoding.first_pass import Passes
from sdr.decoding.segments import Segments, find_segments
from sdr.decoding.settings import Settings
from sdr.lattice.chain import pack_lattice, split_lattice
from sdr.lattice.network import Network
from sdr.lattice.slf import is_lattice, read_slf, spoken_share
from sdr.mandarin.syllables import TONES
from sdr.model import Model
from sdr.text.transcript import Transcription

TRACK_WINDOWS = 2  # heard from each track before one is chosen
USUAL_RATE = 2.0  # syllables a second; speech that yields fewer was not followed

Progress = Callable[[Seconds], None]


class _Heard(NamedTuple):
    network: Network
    lattice: bytes | None
    speech: Seconds
    syllables: float  # expected number
    sure: float  # and how many of them the head expects to have right


class Recognizer:
    """Threads may share one. All its windows run on one pool, so even one file uses every core."""

    def __init__(
        self,
        model: str | Path | None = None,
        settings: Settings | None = None,
        jobs: int | None = None,
        encoder: Path | None = None,
        device: str = "cpu",
        feature_cache: Path | None = None,
    ) -> None:
        self.model, self.settings = Model.named(model), settings or Settings()
        self.jobs = jobs or usable_cores()
        self._encoder_options = encoder, device, feature_cache
        self._pool = ThreadPoolExecutor(self.jobs, "window")
        self._room = threading.Semaphore(2 * self.jobs)  # bounds the audio that waits in memory
        self._loading = threading.Lock()
        self.stopped = False
        threadpool_limits(1, "blas")  # the pool is the parallelism
        self._passes = self._pool.submit(Passes, self.model, self.settings)

    @cached_property
    def _front(self) -> tuple[SpeechDetector, Encoder]:
        return SpeechDetector(), Encoder(self.model.encoder, *self._encoder_options)

    def load(self) -> tuple[SpeechDetector, Encoder]:
        """Fetches and loads what hearing needs, which otherwise happens at first use."""
        with self._loading:
            return self._front

    @property
    def passes(self) -> Passes:
        return self._passes.result()

    def stop(self) -> None:
        """Makes every running and later `transcribe` raise CancelledError."""
        self.stopped = True

    def transcribe(
        self, path: str | Path, keep_lattices: bool = False, progress: Progress | None = None
    ) -> Transcription:
        """Of a media file or an HTK lattice. `progress` is told each further stretch's length."""
        path = Path(path)
        if is_lattice(path):
            return self._from_lattice(path, keep_lattices)
        audio = Audio(path, self._choose_track(path))
        heard = self._hear_all(self.load()[0].windows(audio), keep_lattices, audio, progress)
        speech, syllables = sum(h.speech for h in heard), sum(h.syllables for h in heard)
        return Transcription(
            Network.join([h.network for h in heard]),
            round(audio.position, 3),
            round(speech, 2),
            sum(h.sure for h in heard) / max(syllables, USUAL_RATE * speech, 1e-9),
            [h.lattice for h in heard if h.lattice],
            audio.track,
            audio.damage,
            audio.marks,
        )

    def segments(self, window: Window) -> Segments:
        emissions = self.model.head(self.load()[1](window.samples))
        return find_segments(emissions, window.frames, window.own)

    def _choose_track(self, path: Path) -> int:
        """The one whose first speech holds the most Mandarin; the earliest, if it is close."""
        tracks = count_tracks(path)
        if tracks == 1:
            return 0
        merits = []
        for track in range(tracks):
            audio = Audio(path, track, may_be_empty=True)
            windows = islice(self.load()[0].windows(audio), TRACK_WINDOWS)
            merits.append(sum(heard.sure for heard in self._hear_all(windows, False, audio)))
        return int(np.argmax(np.array(merits) >= 0.9 * max(merits)))

    def _hear_all(
        self, windows: Iterable[Window], keep: bool, audio: Audio, progress: Progress | None = None
    ) -> list[_Heard]:
        futures: list[Future[_Heard]] = []
        told = 0.0
        for window in windows:
            self._room.acquire()
            futures.append(self._pool.submit(self._hear, window, keep))
            futures[-1].add_done_callback(lambda _: self._room.release())
            if self.stopped:
                raise CancelledError
            if progress:
                step, told = audio.position - told, audio.position
                futures[-1].add_done_callback(lambda _, step=step: progress(step))  # type: ignore[misc]
        if progress:
            progress(audio.position - told)
        return [future.result() for future in futures]

    def _hear(self, window: Window, keep: bool) -> _Heard:
        if self.stopped:
            raise CancelledError
        segments, speech = self.segments(window), len(window.frames[window.own]) / FRAME_RATE
        count = len(segments.empty)
        if not count:
            return _Heard(Network.join([]), None, speech, 0.0, 0.0)
        network, lattice = self.passes(segments)
        sure = (segments.syllables.reshape(count, -1, TONES) @ np.ones(TONES, "f4")).max(1).sum()
        packed = pack_lattice(lattice) if keep else None
        return _Heard(network, packed, speech, float((1 - segments.empty).sum()), float(sure))

    def _from_lattice(self, path: Path, keep: bool) -> Transcription:
        whole = read_slf(path)
        parts = split_lattice(whole)
        network = Network.join([self.passes.of_lattice(part) for part in parts])
        duration = float(whole.times[-1])
        speech = duration - float(whole.times[0])
        kept = list(map(pack_lattice, parts)) if keep else []
        return Transcription(network, duration, speech, spoken_share(whole), kept)
