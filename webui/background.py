"""Work that may outlast a request, so that a page can show its progress meanwhile."""

import threading
import time
from collections.abc import Callable, Hashable
from concurrent.futures import Future, wait
from typing import Any

KEPT_SECONDS = 5  # after it ends; a result that nobody came back for goes stale

Work = Callable[[Callable[[int, int], None]], Any]  # reports how much is done, and of how much


class Job:
    def __init__(self, work: Work) -> None:
        self.progress, self.ended = 0.0, float("inf")
        self.outcome: Future[Any] = Future()
        threading.Thread(target=self._run, args=(work,), daemon=True).start()

    def _run(self, work: Work) -> None:
        try:
            self.outcome.set_result(work(self._note))
        except Exception as error:
            self.outcome.set_exception(error)
        self.ended = time.monotonic()

    def _note(self, done: int, total: int) -> None:
        self.progress = done / total


class Jobs:
    """Requests with the same key share one job, until one of them has had its outcome."""

    def __init__(self) -> None:
        self._jobs: dict[Hashable, Job] = {}
        self._lock = threading.Lock()

    def join(self, key: Hashable, work: Work, seconds: float) -> tuple[Any, float]:
        """The work's result, or None if it takes longer than that; and the share that is done."""
        with self._lock:
            stale = time.monotonic() - KEPT_SECONDS
            self._jobs = {each: job for each, job in self._jobs.items() if job.ended > stale}
            job = self._jobs[key] = self._jobs.get(key) or Job(work)
        if not wait([job.outcome], seconds).done:
            return None, job.progress
        with self._lock:
            self._jobs.pop(key, None)
        return job.outcome.result(), 1.0
