"""The report on an archive's own judgements, for a server: made in the background, and kept."""

import math
import threading
import time
from collections.abc import Hashable, Mapping
from concurrent.futures import Future
from concurrent.futures import wait as wait_for
from functools import partial
from typing import Any, NamedTuple

from indexer.evaluation import assessment, comparison, judged, runs
from indexer.evaluation.comparison import NETWORK, ONE_BEST
from indexer.evaluation.runs import Answer, Ranker
from indexer.search.searcher import Searcher
from indexer.store import recordings
from indexer.store.snapshot import Snapshot
from sdr.common.time import Seconds

SEARCHED = ("passages", "catalogue", "texts")  # the stamps on which answers depend
JUDGED = ("judgements", "uploads")
BETWEEN_POLLS: Seconds = 10  # at most, of a page that shows progress

Report = dict[str, Any] | None


def _stamps(db: Snapshot, subjects: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(map(db.stamp, subjects))


class _Job(NamedTuple):
    """The making of one report, with the stamps that the archive had when it was asked for."""

    searched: tuple[str, ...]
    marked: tuple[str, ...]
    report: Future[Report]


class Reporter:
    """Threads may share one. After a mark or an upload, only the queries it changed are run."""

    def __init__(self, searcher: Searcher) -> None:
        self._searcher, self._starting = searcher, threading.Lock()
        self._job: _Job | None = None
        self._answers: dict[Hashable, Answer] = {}
        self._progress = 0.0
        self._awaited_until = -math.inf

    def report(self, wait: Seconds | None = None) -> Report:
        """As `Archive.evaluation_report`."""
        with self._searcher.database.reading() as db:
            searched, marked = _stamps(db, SEARCHED), _stamps(db, JUDGED)
        # Whoever is watching a job's progress gets its report, or one would never come while
        # recordings are being indexed.
        if wait is not None and self._job and time.monotonic() < self._awaited_until:
            searched = self._job.searched
        job = self._job_for(searched, marked)
        if job[:2] != (searched, marked) and wait_for([job.report], wait).done:
            job = self._job_for(searched, marked)  # that one began before the last change
        if not wait_for([job.report], wait).done:
            self._awaited_until = time.monotonic() + BETWEEN_POLLS
            return {"progress": self._progress}
        self._awaited_until = -math.inf
        if job.report.exception():
            self._job = None  # so that it is tried again
        return job.report.result()

    def _job_for(self, searched: tuple[str, ...], marked: tuple[str, ...]) -> _Job:
        """The job that is running, or else one for these stamps."""
        with self._starting:
            job = self._job
            if job is None or (job[:2] != (searched, marked) and job.report.done()):
                self._job = job = _Job(searched, marked, Future())
                self._progress = 0
                threading.Thread(target=self._run, args=(job.report,), daemon=True).start()
            return job

    def _run(self, future: Future[Report]) -> None:
        try:
            with self._searcher.database.reading() as db:
                report = self._make(db)
        except Exception as error:
            future.set_exception(error)
        else:
            future.set_result(report)
        finally:
            self._searcher.database.close()

    def _make(self, db: Snapshot) -> Report:
        asked, searcher = judged.load(db), self._searcher
        if not asked.queries:
            return None
        names, state = recordings.names(db), _stamps(db, SEARCHED)
        rankers = {NETWORK: assessment.ranker(searcher, db, names, "default")}
        if searcher.index(db).total <= comparison.MOST_PASSAGES:
            one_best = searcher.ranking(db, "default").over_one_best
            rankers[ONE_BEST] = comparison.form_ranker(searcher, db, names, one_best)
        earlier, self._answers = self._answers, {}

        def answer(
            form: str, rank: Ranker, text: str, grades: Mapping[str, int], partly: bool
        ) -> Answer:
            key = state, form, text, frozenset(grades.items()), partly
            found = earlier.get(key) or _trimmed(runs.answer(rank, text, grades, partly), grades)
            self._answers[key] = found
            self._progress = min(self._progress + 1 / len(rankers) / len(asked.queries), 1)
            return found

        duration = recordings.totals(db)[1]
        results = {
            form: runs.evaluate(partial(answer, form, rank), asked, names.values(), duration)
            for form, rank in rankers.items()
        }
        network = results.pop(NETWORK)
        compared = {"compare": comparison.side_by_side(results, network)} if results else {}
        return network.as_json() | compared


def _trimmed(answer: Answer, grades: Mapping[str, int]) -> Answer:
    """Cut after its last relevant recording, which saves memory and changes no measure."""
    ranks = (rank for rank, (name, _) in enumerate(answer.ranking, 1) if grades.get(name, 0) > 0)
    return answer._replace(ranking=answer.ranking[: max(ranks, default=0)])
