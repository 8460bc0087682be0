"""A recording in, its confusion network out."""

import threading
from collections.abc import Callable, Iterable
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from functools import cached_property
from itertools import islice
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from sdr.audio.containers import count_tracks
from sdr.audio.speech import SpeechDetector, Window
from sdr.audio.stream import Audio
from sdr.common.runtime import usable_cores
from sdr.common.time import Seconds
from sdr.decoding.settings import Settings
from sdr.lattice.chain import pack_lattice, split_lattice
from sdr.lattice.network import Network
from sdr.lattice.slf import is_lattice, read_slf, spoken_share
from sdr.model import Model
from sdr.pipeline import Heard, Pipeline
from sdr.text.tokens import tokens
from sdr.text.transcription import Track, Transcription

TRACK_WINDOWS = 2  # heard from each track before one is chosen
USUAL_RATE = 2.0  # syllables a second; speech that yields fewer was not followed

Progress = Callable[[Seconds], None]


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
        self.pipeline = Pipeline(self.model, self.settings, encoder, device, feature_cache)
        self._pool = ThreadPoolExecutor(self.jobs, "window")
        self._room = threading.Semaphore(2 * self.jobs)  # bounds the audio that waits in memory
        self.stopped = False
        threadpool_limits(1, "blas")  # the pool is the parallelism
        self._pool.submit(lambda: self.pipeline.first_pass)  # loads while the caller goes on

    @cached_property
    def detector(self) -> SpeechDetector:
        return SpeechDetector()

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
        heard = self._hear_all(self.detector.windows(audio), keep_lattices, audio, progress)
        speech, syllables = sum(h.speech for h in heard), sum(h.syllables for h in heard)
        track = Track(
            Network.join([h.network for h in heard]),
            [token for h in heard for token in h.tokens],
            round(speech, 2),
            sum(h.sure for h in heard) / max(syllables, USUAL_RATE * speech, 1e-9),
            audio.track,
            lattices=[h.lattice for h in heard if h.lattice],
            seek_points=audio.marks,
        )
        return Transcription([track], round(audio.position, 3), audio.damage)

    def _choose_track(self, path: Path) -> int:
        """The one whose first speech holds the most Mandarin; the earliest, if it is close."""
        tracks = count_tracks(path)
        if tracks == 1:
            return 0
        merits = []
        for track in range(tracks):
            audio = Audio(path, track, may_be_empty=True)
            windows = islice(self.detector.windows(audio), TRACK_WINDOWS)
            merits.append(sum(heard.sure for heard in self._hear_all(windows, False, audio)))
        return int(np.argmax(np.array(merits) >= 0.9 * max(merits)))

    def _hear_all(
        self, windows: Iterable[Window], keep: bool, audio: Audio, progress: Progress | None = None
    ) -> list[Heard]:
        futures: list[Future[Heard]] = []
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

    def _hear(self, window: Window, keep: bool) -> Heard:
        if self.stopped:
            raise CancelledError
        return self.pipeline.hear(window, keep)

    def _from_lattice(self, path: Path, keep: bool) -> Transcription:
        whole = read_slf(path)
        parts = split_lattice(whole)
        network = Network.join([self.pipeline.first_pass.of_lattice(part) for part in parts])
        duration = float(whole.times[-1])
        speech = duration - float(whole.times[0])
        kept = list(map(pack_lattice, parts)) if keep else []
        track = Track(network, tokens(network.sets), speech, spoken_share(whole), lattices=kept)
        return Transcription([track], duration)
