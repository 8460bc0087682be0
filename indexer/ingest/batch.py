"""Indexes files. Any Executor does the decoding; this process is the one writer."""

import contextlib
import json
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
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice
from pathlib import Path

import numpy as np
from tqdm import tqdm

from indexer.index import merging
from indexer.ingest.changes import Change, Changes, find_changes, settings_of
from indexer.ingest.guessing import guess
from indexer.ingest.scan import Scan, scan
from indexer.ingest.workers import Outcome, Recipe, recognise, recognizer_for
from indexer.store import catalogue, failures, recordings, tracks
from indexer.store.database import Database
from indexer.store.recordings import Recording, printable
from indexer.store.snapshot import Snapshot
from sdr.common.errors import MediaError, SdrError, plain
from sdr.common.runtime import usable_cores
from sdr.common.time import Seconds, clock
from sdr.lattice.slf import is_lattice
from sdr.model import Model

POSTINGS_EVERY = 256  # passages; searches build the postings of fewer in memory
BAR = "{percentage:3.0f}% |{bar}| {n:.2f} of {total:.2f} hours, {remaining} left"


@dataclass
class Report:
    indexed: list[str] = field(default_factory=list)
    reused: list[str] = field(default_factory=list)  # moved, copied or only touched
    unchanged: int = 0
    seconds: Seconds = 0.0  # of audio decoded
    failed: dict[str, str] = field(default_factory=dict)  # path and reason
    damaged: dict[str, list[Seconds]] = field(default_factory=dict)  # name and times


@dataclass(frozen=True)
class Batch:
    database: Database
    recipe: Recipe
    exclude: Sequence[str] = ()
    redo: bool = False
    scheduler: str | None = None
    progress: bool = False

    @cached_property
    def identity(self) -> str:
        return Model.named(self.recipe.model).identity

    def changes(self, paths: Sequence[Path], found: Scan | None = None) -> Changes:
        made_by = (self.identity, settings_of(self.recipe)) if self.redo else None
        return find_changes(self.database, found or scan(paths, self.exclude), made_by)

    def run(self, paths: Sequence[Path], found: Scan | None = None) -> Report:
        """`found` spares scanning `paths`."""
        _ = self.identity  # a wrong model must fail before an archive is made
        self.database.create()
        with self.database.sole_writer():
            changes = self.changes(paths, found)
            report = Report(unchanged=changes.unchanged)
            with self.database.writing() as db:
                _forget_stale_failures(db, paths)
            for path, reason in changes.failures.items():
                self._fail(path, reason, report)
            self._reuse(changes, report)
            if changes.decode:
                self._decode(changes, report)
            merging.update(self.database)
        return report

    def _say(self, message: str) -> None:
        if self.progress:
            tqdm.write(plain(message), sys.stderr)

    def _fail(self, path: Path, reason: str, report: Report) -> None:
        report.failed[printable(path)] = reason = printable(reason)
        self._say(f"Failed: {printable(path)}: {reason}.")
        with self.database.writing() as db:
            failures.record(db, os.fsencode(path), reason)

    def _reuse(self, changes: Changes, report: Report) -> None:
        # Moves go first, to free their names. A copy over another recording may replace the very
        # twin of a later one, which must then be decoded after all.
        for change in sorted(changes.reuse, key=lambda change: change.twin != change.replaces):
            with self.database.writing() as db:
                twin = change.twin and recordings.find(db, change.twin.id)
                if not twin or not change.twin or twin.digest != change.twin.digest:
                    changes.decode.append(change)
                elif change.twin == change.replaces:
                    recordings.write_row(db, _placed(db, twin, change))
                    report.reused.append(change.name)
                else:
                    tracks.save(db, _placed(db, twin, change), tracks.all_as_heard(db, twin.id))
                    report.reused.append(change.name)

    @contextlib.contextmanager
    def _executor(self, changes: Changes) -> Iterator[tuple[Executor, int]]:
        """With the number of recordings to keep in flight."""
        if self.scheduler:
            from indexer.ingest.cluster import dask_executor

            with dask_executor(self.scheduler) as remote:
                yield remote
            return
        recognizer = recognizer_for(self.recipe, self.identity)
        if not all(is_lattice(change.source.path) for change in changes.decode):
            recognizer.pipeline.load()
        readers = (self.recipe.jobs or usable_cores()) + 1
        pool = ThreadPoolExecutor(readers, "recording")
        try:
            yield pool, readers
        except BaseException:
            recognizer.stop()
            raise
        finally:
            pool.shutdown(wait=False, cancel_futures=True)

    def _decode(self, changes: Changes, report: Report) -> None:
        hours = sum(change.duration for change in changes.decode) / 3600 + 1e-9
        waiting, running = iter(changes.decode), dict[Future[Outcome], Change]()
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
                    job = self.recipe, self.identity, change.source.path, live
                    running[executor.submit(recognise, *job)] = change
                if not running:
                    return
                for future in wait(running, 1, FIRST_COMPLETED).done:
                    change = running.pop(future)
                    self._finish(change, future, report)
                    advance(0 if live else change.duration)
                    merging.update(self.database, POSTINGS_EVERY)

    def _finish(self, change: Change, future: Future[Outcome], report: Report) -> None:
        try:
            outcome = future.result()
        except Exception as error:  # one file must never cost the rest of a night's batch
            ours = isinstance(error, SdrError) and not isinstance(error, MediaError)
            if ours or isinstance(error, CancelledError):  # no fault of this file's
                raise
            reason = str(error) if isinstance(error, MediaError) else f"decoding failed: {error!r}"
            self._fail(change.source.path, reason, report)
            return
        heard = outcome.transcription
        with self.database.writing() as db:
            tracks.save(db, _placed(db, _recording(outcome, self.recipe), change), heard.tracks)
        report.indexed.append(change.name)
        report.seconds += heard.duration
        if heard.damage:
            report.damaged[change.name] = heard.damage
            times = ", ".join(map(clock, heard.damage[:5]))
            self._say(f"Damaged: {printable(change.source.path)} at {times}; the rest is indexed.")


def _recording(outcome: Outcome, recipe: Recipe) -> Recording:
    """What recognition tells of a recording. `_placed` adds its file and its catalogue entry."""
    heard = outcome.transcription
    speech = [track.speech for track in heard.tracks]
    clarity = np.average([t.clarity for t in heard.tracks], weights=speech if any(speech) else None)
    return Recording(
        0, "", b"", b"", 0, 0, outcome.digest, outcome.model, settings_of(recipe), heard.duration,
        sum(speech), float(clarity), heard.tracks[0].stream, json.dumps(heard.damage),
    )  # fmt: skip


def _tags(change: Change) -> dict[str, str]:
    from sdr.audio.containers import read_tags

    with contextlib.suppress(MediaError):
        return read_tags(change.source.audio) if change.source.audio else {}
    return {}


def _placed(db: Snapshot, recording: Recording, change: Change) -> Recording:
    """The recording as the changed file's. What the user wrote in its entry is kept."""
    source = change.source
    entry = guessed = guess(source.path, _tags(change))
    if change.replaces:
        old = recordings.get(db, change.replaces.id)  # it may have been edited during the batch
        before = json.loads(old.guessed)
        entry = guessed | {k: v for k, v in old.catalogue.items() if v != before.get(k, "")}
    failures.forget(db, os.fsencode(source.path))
    return catalogue.described(
        replace(
            recording,
            id=change.replaces.id if change.replaces else 0,
            name=change.name,
            path=os.fsencode(source.path),
            audio=os.fsencode(source.audio or ""),
            size=source.size,
            modified=source.modified,
            guessed=json.dumps(guessed, ensure_ascii=False),
        ),
        entry,
    )


def _forget_stale_failures(db: Snapshot, paths: Sequence[Path]) -> None:
    """Those under the given paths, which are about to be tried again or are gone."""
    roots = [path.resolve() for path in paths]
    for failed in failures.every(db):
        if any(Path(os.fsdecode(failed)).is_relative_to(root) for root in roots):
            failures.forget(db, failed)
