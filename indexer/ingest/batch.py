"""Indexes files. Any Executor does the decoding; this process is the one writer."""

import contextlib
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import (
    FIRST_COMPLETED,
    CancelledError,
    Executor,
    Future,
    ThreadPoolExecutor,
    wait,
)
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path

from tqdm import tqdm

from indexer.index import merging
from indexer.ingest.changes import Change, find_changes, newest_first
from indexer.ingest.intake import Intake
from indexer.ingest.report import Report
from indexer.ingest.scan import FoundFile, Scan, scan
from indexer.ingest.workers import Outcome, Recipe, recognise, recognizer_for
from indexer.store import checking, failures, recordings
from indexer.store.database import Database
from indexer.store.recordings import Recording
from indexer.store.shards import POSTINGS_EVERY
from indexer.texts.beside import sync_scripts
from sdr.common.errors import MediaError, SdrError, plain
from sdr.common.time import Seconds
from sdr.lattice.slf import is_lattice
from sdr.model import Model

BAR = "{percentage:3.0f}% |{bar}| {n:.2f} of {total:.2f} hours, {remaining} left"


@dataclass(frozen=True)
class Batch:
    database: Database
    recipe: Recipe
    exclude: Sequence[str] = ()
    redo: bool = False
    scheduler: str | None = None
    progress: bool = False
    encoding: str = "utf-8"  # of texts, and of tags and names that are not Unicode

    def __post_init__(self) -> None:
        try:
            "".encode(self.encoding)
        except LookupError as error:
            raise SdrError(f"Python knows no encoding {self.encoding}; try gb18030.") from error

    @cached_property
    def identity(self) -> str:
        return Model.named(self.recipe.model).identity

    def known(self) -> tuple[list[Recording], set[int]]:
        """The archive's recordings, and the ids of those that are to be decoded again."""
        if not self.database.file.exists():
            return [], set()
        with self.database.reading() as db:
            known, damaged = list(recordings.every(db)), checking.to_decode_again(db, self.redo)
        current = self.identity, self.recipe.stored_settings
        return known, damaged | {
            r.id for r in known if self.redo and (r.model, r.settings) != current
        }

    def run(self, paths: Sequence[Path], found: Scan | None = None) -> Report:
        """Indexes what lies under `paths`, or else just what was `found` earlier."""
        _ = self.identity  # a wrong model must fail before an archive is made
        self.database.create()
        with self.database.sole_writer():
            found, (known, outdated) = found or scan(paths, self.exclude), self.known()
            changes = find_changes(known, found, outdated)
            intake = Intake(self.database, known, changes, self.encoding, self._say)
            self._forget_failures(paths)
            for path, reason in found.failures.items():
                intake.fail(path, reason)
            for path, reason in found.skipped.items():
                intake.skip(path, reason)
            for source, reason in changes.unreadable.items():
                _refuse(intake, source, reason)
            # Until these are heard, it is not known whether their old bytes moved or were copied.
            self._decode(changes.rewritten, intake)
            rest = changes.to_decode + intake.reuse(changes.twinned, outdated)
            intake.placer.reserve(change.source for change in rest if not change.holder)
            self._decode(rest, intake)
            for change in changes.unchanged if self.redo else []:
                if change.holder:
                    intake.restamp(change, change.holder)
            intake.report.unchanged, intake.report.others = len(changes.unchanged), found.others
            self._conclude(found, intake)
            merging.update(self.database)
        return intake.report

    def _say(self, message: str) -> None:
        if self.progress:
            tqdm.write(plain(message), sys.stderr)

    def _forget_failures(self, paths: Sequence[Path]) -> None:
        """Forgets those under the paths, which are about to be tried again or are gone."""
        roots = [path.resolve() for path in paths]
        with self.database.writing() as db:
            for failed in failures.every(db):
                if any(Path(os.fsdecode(failed)).is_relative_to(root) for root in roots):
                    failures.forget(db, failed)

    def _conclude(self, found: Scan, intake: Intake) -> None:
        """Applies the texts beside the recordings, and reports on the files that are gone."""
        report, seen = intake.report, {os.fsencode(source.path) for source in found.sources}
        with self.database.reading() as db:
            placed = [recording for recording in recordings.every(db) if not recording.displaced]
        report.texts = sync_scripts(
            self.database, (r for r in placed if r.path in seen), self.encoding
        )
        for line in report.texts.lines():
            self._say(line)
        report.displaced = list(intake.placer.displaced.values())
        for name in report.displaced:
            self._say(
                f"Another recording has taken the file of {name}, which is kept by that name."
            )
        within = tuple(map(_as_folder, [*found.roots, *found.barren]))
        unseen = (r.path for r in placed if r.path not in seen and r.path.startswith(within))
        gone = [path for path in unseen if not os.path.exists(path)]
        report.gone = len(gone)
        for folder in (each for each in found.barren if each not in found.failures):
            prefix = _as_folder(folder)
            if lost := sum(path.startswith(prefix) for path in gone):
                intake.fail(
                    folder,
                    f"none of the {lost} recordings that were indexed there is left; mount its "
                    "share, or if they have moved, run `sdr relocate`",
                )
            elif folder in found.roots:
                tell = intake.skip if found.sources else intake.fail
                tell(folder, "it holds no recordings; if it is a share, mount it")

    @contextlib.contextmanager
    def _executor(self, changes: Sequence[Change]) -> Iterator[tuple[Executor, int]]:
        """An executor for `recognise`, and how many recordings to keep in flight."""
        if self.scheduler:
            from indexer.ingest.cluster import dask_executor

            with dask_executor(self.scheduler) as remote:
                yield remote
            return
        recognizer = recognizer_for(self.recipe, self.identity)
        if not all(is_lattice(change.source.path) for change in changes):
            recognizer.pipeline.load()
        pool = ThreadPoolExecutor(recognizer.width, "recording")
        try:
            yield pool, recognizer.width
        except BaseException:
            recognizer.stop()
            raise
        finally:
            pool.shutdown(wait=False, cancel_futures=True)

    def _decode(self, changes: Sequence[Change], intake: Intake) -> None:
        if not changes:
            return
        hours = sum(change.duration for change in changes) / 3600 + 1e-9
        waiting, running = iter(newest_first(changes)), dict[Future[Outcome], Change]()
        with (
            self._executor(changes) as (executor, width),
            tqdm(
                total=hours,
                bar_format=BAR,
                smoothing=0,
                mininterval=0.5 if sys.stderr.isatty() else 30,
                disable=not self.progress,
            ) as bar,
        ):

            def advance(seconds: Seconds) -> None:
                bar.update(min(seconds / 3600, hours - bar.n))

            live: Callable[[Seconds], None] | None = None if self.scheduler else advance
            while True:
                for change in islice(waiting, width - len(running)):
                    job = self.recipe, self.identity, change.source.path, change.source.size, live
                    running[executor.submit(recognise, *job)] = change
                if not running:
                    return
                for future in wait(running, 1, FIRST_COMPLETED).done:
                    change = running.pop(future)
                    self._finish(change, future, intake)
                    advance(0 if live else change.duration)
                    merging.update(self.database, POSTINGS_EVERY)

    def _finish(self, change: Change, future: Future[Outcome], intake: Intake) -> None:
        try:
            outcome = future.result()
        except MediaError as error:
            _refuse(intake, change.source, str(error))
        except (SdrError, CancelledError):  # no fault of this file's
            raise
        except Exception as error:  # one file must never cost the rest of a night's batch
            intake.fail(change.source.path, f"decoding failed: {error!r}")
        else:
            intake.decoded(change, outcome, self.recipe.stored_settings)


def _refuse(intake: Intake, source: FoundFile, reason: str) -> None:
    (intake.fail if source.expected else intake.skip)(source.path, reason)


def _as_folder(path: Path) -> bytes:
    """What the paths of a folder's files begin with."""
    return os.path.join(os.fsencode(path), b"")
