"""Takes files into the archive, so that what people typed stays with the speech it describes."""

import json
import os
import time
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from indexer.ingest.changes import Change, Changes
from indexer.ingest.placing import Placer
from indexer.ingest.predecessors import Predecessors, begins_with, has_left, stored_hearing
from indexer.ingest.renumbering import follow_tracks
from indexer.ingest.report import Report
from indexer.ingest.versions import FEW, Hearing, Relation, compare
from indexer.ingest.workers import Outcome
from indexer.store import corrections, failures, recordings, scripts, tracks
from indexer.store.database import Database
from indexer.store.recordings import Recording, printable
from indexer.store.snapshot import DamageError, Snapshot
from indexer.texts.layers import reapply
from sdr.common.time import Seconds, clock
from sdr.text.transcription import Track


class Intake:
    """The writing of one run. Each file is one transaction, and leaves a sound archive."""

    def __init__(
        self,
        database: Database,
        known: Sequence[Recording],
        changes: Changes,
        encoding: str,
        say: Callable[[str], None],
    ) -> None:
        self.report, self.placer = Report(), Placer(known, encoding)
        self._database, self._say = database, say
        elsewhere = {change.twins[0].digest for change in changes.twinned if not change.is_touched}
        self._claimed = {recording.id for recording in known if recording.digest in elsewhere}
        self._settled: set[int] = set()  # twins that are known to have a file
        self._predecessors = Predecessors(known, self._claimed)

    def fail(self, path: Path, reason: str) -> None:
        self.report.failed[printable(path)] = reason = printable(reason)
        self._say(f"Failed: {printable(path)}: {reason}.")
        with self._database.writing() as db:
            failures.record(db, os.fsencode(path), reason)

    def skip(self, path: Path, reason: str) -> None:
        self.report.skipped[printable(path)] = reason = printable(reason)
        self._say(f"Skipped: {printable(path)}: {reason}.")

    def restamp(self, change: Change, recording: Recording) -> Recording:
        """Gives a recording the file that has its bytes, and guesses its entry afresh."""
        guessed = self.placer.guessed(change.source)
        with self._database.writing() as db:
            former = recordings.get(db, recording.id)  # it may have been edited during the run
            holder = _holder(db, change)
            row = self.placer.placed(db, former, change.source, guessed, former, holder)
            if row != former:
                recordings.write_row(db, row)
        return row

    def reuse(self, twinned: Sequence[Change], outdated: Collection[int]) -> list[Change]:
        """Stores the files whose bytes are known. Returns those that need decoding after all."""
        copies, left_over = list[Change](), list[Change]()
        for change in twinned:  # moves go first, to free their names
            if not (moved := self._moved_to(change)):
                copies.append(change)
            elif (row := self.restamp(change, moved)).id in outdated:
                left_over.append(replace(change, holder=row))
            else:
                self.report.reused.append(row.name)
        for change in copies:
            twin = next(self._still(t for t in change.twins if t.id not in outdated), None)
            if not twin or not self._copy(change, twin):
                left_over.append(change)
        return left_over

    def _moved_to(self, change: Change) -> Recording | None:
        """The twin whose file this is: its own, or one that has left another path."""
        if change.is_touched:
            return change.holder
        # A logger's silent hours are all twins of each other, so none is examined twice.
        for twin in self._still(twin for twin in change.twins if twin.id not in self._settled):
            self._settled.add(twin.id)
            if has_left(twin):
                return twin
        return None

    def _still(self, twins: Iterable[Recording]) -> Iterator[Recording]:
        """The present rows of those twins that have not become other bytes during the run."""
        for twin in twins:
            with self._database.reading() as db:
                now = recordings.get(db, twin.id)
            if now.digest == twin.digest:
                yield now

    def _copy(self, change: Change, twin: Recording) -> bool:
        try:
            with self._database.reading() as db:
                heard = tracks.all_as_heard(db, twin.id)
        except DamageError:
            return False
        if name := self._save(change, twin, heard, twin=twin):
            self.report.reused.append(name)
        return True

    def decoded(self, change: Change, outcome: Outcome, settings: str) -> None:
        heard = outcome.transcription
        speech = [track.speech for track in heard.tracks]
        clarity = np.average(
            [t.clarity for t in heard.tracks], weights=speech if any(speech) else None
        )
        recording = Recording(
            0, "", b"", b"", 0, 0, outcome.digest, outcome.model, settings, heard.duration,
            sum(speech), float(clarity), heard.tracks[0].stream, json.dumps(heard.damage),
        )  # fmt: skip
        if name := self._save(change, recording, heard.tracks, bool(heard.omissions)):
            self.report.indexed.append(name)
            self.report.seconds += heard.duration
            if heard.damage:
                self.report.damaged[name] = heard.damage
            if heard.omissions:
                self.report.omissions[name] = heard.omissions
            for warning in heard.warnings:
                self._say(f"{printable(change.source.path)}: {warning}.")

    def _save(
        self,
        change: Change,
        recording: Recording,
        heard: Sequence[Track],
        incomplete: bool = False,
        twin: Recording | None = None,
    ) -> str | None:
        """Stores a file's speech and returns its name, unless the file has only been cut short."""
        source, guessed = change.source, self.placer.guessed(change.source)
        hearing = Hearing.of((track.network for track in heard), recording.duration)
        with self._database.reading() as db:
            holder = _holder(db, change)
            relation = holder and _relation(db, holder, change, recording, hearing, incomplete)
            former = holder if relation is Relation.SAME else None
            if not (former or twin or relation is Relation.CUT_SHORT):
                former = self._predecessors.find(db, source, hearing)
        # If its whole file lies elsewhere, a recorder has only just begun a new one here.
        if holder and relation is Relation.CUT_SHORT and holder.id not in self._claimed:
            self._refuse_cut(source.path, holder, recording.duration)
            return None
        with self._database.writing() as db:
            former = former and recordings.get(db, former.id)  # as it is now, with any edit
            as_long = former and recording.duration <= former.duration + 1
            indexed = former.indexed if former and as_long else time.time_ns()
            recording = replace(recording, indexed=indexed)
            row = self.placer.placed(db, recording, source, guessed, former, _holder(db, change))
            if former:
                follow_tracks(db, former.id, heard)
            number = tracks.save(db, row, heard)
            if twin and not former:
                _copy_texts(db, twin.id, number)
            reapply(db, number)
        return row.name

    def _refuse_cut(self, path: Path, recording: Recording, duration: Seconds) -> None:
        self.report.cut_short.append(printable(path))
        self.fail(
            path,
            f"it has been cut from {clock(recording.duration)} to {clock(duration)}, so its index "
            f"is kept; restore the file, or first `sdr remove` the recording {recording.name}",
        )


def _holder(db: Snapshot, change: Change) -> Recording | None:
    """The recording that has the file's path now."""
    holder = change.holder and recordings.get(db, change.holder.id)
    stayed = holder and holder.path == os.fsencode(change.source.path) and not holder.displaced
    return holder if stayed else None


def _relation(
    db: Snapshot, old: Recording, change: Change, new: Recording, heard: Hearing, incomplete: bool
) -> Relation:
    """What a file is of the recording at its path. It is `incomplete` if its header says so."""
    if old.digest == new.digest:
        return Relation.SAME
    if (before := stored_hearing(db, old)) is None:
        relation = Relation.OTHER
    elif incomplete and len(heard.syllables.frames) < FEW and new.duration < old.duration - 1:
        return Relation.CUT_SHORT
    else:
        relation = compare(before, heard)
    appended = relation is not Relation.SAME and change.source.size > old.size
    return Relation.SAME if appended and begins_with(change.source.path, old) else relation


def _copy_texts(db: Snapshot, original: int, copy: int) -> None:
    if script := scripts.find(db, original):
        scripts.write(db, replace(script, recording=copy))
    for correction in corrections.of_recording(db, original):
        corrections.write(db, replace(correction, id=0, recording=copy))
