"""A recording in, its transcription out."""

import threading
from collections.abc import Callable
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from functools import cached_property
from pathlib import Path

from threadpoolctl import threadpool_limits

from sdr.acoustic.spec import DECODER_SEATS
from sdr.audio.lanes import Lane, LaneFinder
from sdr.audio.speech import SpeechDetector, Window
from sdr.common.batching import BatchingPool, Task
from sdr.common.runtime import share_heaps, usable_cores
from sdr.common.time import SAMPLE_RATE, Seconds
from sdr.decoding.settings import Settings
from sdr.lattice.slf import is_lattice
from sdr.lattice_files import import_lattice
from sdr.model import Model
from sdr.pipeline import Heard, Pipeline
from sdr.text.transcription import Transcription
from sdr.tracks import make_tracks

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
        share_heaps()
        self.model, self.settings = Model.named(model), settings or Settings()
        self.jobs = jobs or usable_cores()
        self.pipeline = Pipeline(self.model, self.settings, encoder, device, feature_cache)
        self._pool = BatchingPool(self.jobs, self.pipeline.serve, DECODER_SEATS, "window")
        # Windows under way at once: enough to fill the decoder's runs, with more waiting.
        self.width = (DECODER_SEATS + 1 if self.model.has_second_pass else 2) * self.jobs
        self._room = threading.Semaphore(self.width)
        self._readers = ThreadPoolExecutor(self.jobs + 1, "reader")  # each takes much memory
        self.stopped = False
        threadpool_limits(1, "blas")  # the pool is the parallelism
        self._pool.call(lambda: self.pipeline.first_pass)  # loads while the caller goes on

    @cached_property
    def detector(self) -> SpeechDetector:
        return SpeechDetector()

    def stop(self) -> None:
        """Makes every running and later `transcribe` raise CancelledError."""
        self.stopped = True

    def transcribe(
        self, path: str | Path, keep_lattices: bool = False, progress: Progress | None = None
    ) -> Transcription:
        """Transcribes a media file or an HTK lattice.

        `progress` is called with the length of each further stretch that is done.
        """
        path = Path(path)
        if is_lattice(path):
            return import_lattice(path, self.pipeline.first_pass, keep_lattices)
        finder = LaneFinder(path, self.detector)
        heard = self._hear_all(finder, keep_lattices, progress or (lambda _: None))
        audio = finder.audio
        duration = round(audio.length / SAMPLE_RATE, 3)
        return Transcription(make_tracks(heard, audio), duration, audio.damage, audio.omissions)

    def _hear_all(
        self, finder: LaneFinder, keep_lattices: bool, progress: Progress
    ) -> dict[Lane, list[Heard]]:
        abandoned = threading.Event()
        try:
            futures = self._readers.submit(self._read, finder, keep_lattices, progress, abandoned)
            return {lane: [f.result() for f in each] for lane, each in futures.result().items()}
        finally:
            abandoned.set()  # as after Ctrl-C

    def _read(
        self,
        finder: LaneFinder,
        keep_lattices: bool,
        progress: Progress,
        abandoned: threading.Event,
    ) -> dict[Lane, list[Future[Heard]]]:
        """Hands each window to the pool, as there is room."""
        futures: dict[Lane, list[Future[Heard]]] = {}
        told = 0

        def finish(stretch: Seconds) -> None:
            self._room.release()
            progress(stretch)

        for lane, window in finder:
            self._room.acquire()
            future = self._pool.submit(self._hearing(window, keep_lattices))
            futures.setdefault(lane, []).append(future)
            stretch, told = (finder.position - told) / SAMPLE_RATE, finder.position
            future.add_done_callback(lambda _, stretch=stretch: finish(stretch))  # type: ignore[misc]
            if self.stopped or abandoned.is_set():
                raise CancelledError
        progress(max(finder.audio.length - told, 0) / SAMPLE_RATE)
        return futures

    def _hearing(self, window: Window, keep_lattice: bool) -> Task[Heard]:
        if self.stopped:
            raise CancelledError
        return (yield from self.pipeline.hearing(window, keep_lattice))
