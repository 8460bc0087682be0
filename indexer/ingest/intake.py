"""Takes files into the archive, so that what people typed stays with the speech it describes."""

import json
import os
import time
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from indexer.ingest.changes import Change, Changes
from indexer.ingest.placing import Placer
from indexer.ingest.predecessors import Predecessors, begins_with, has_left, stored_hearing
from indexer.ingest.report import Report
from indexer.ingest.versions import FEW, Hearing, Verdict, compare
from indexer.ingest.workers import Outcome
from indexer.store import corrections, failures, recordings, scripts, tracks
from indexer.store.database import Database
from indexer.store.recordings import Recording, printable
from indexer.store.snapshot import DamageError, Snapshot
from indexer.texts.layers import reapply
from sdr.common.time import clock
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
        moving = (change for change in changes.twinned if change.holder not in change.twins)
        self._claimed = {twin.id for change in moving for twin in change.twins}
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
            twins, path = self._still(change.twins), os.fsencode(change.source.path)
            twins.sort(key=lambda twin: (twin.path != path, twin.displaced))
            if moved := next((t for t in twins if t.path == path or has_left(t)), None):
                row = self.restamp(change, moved)
                if moved.id in outdated:
                    left_over.append(replace(change, holder=row))
                else:
                    self.report.reused.append(row.name)
            else:
                copies.append(change)
        for change in copies:
            twin = next((t for t in self._still(change.twins) if t.id not in outdated), None)
            if not twin or not self._copy(change, twin):
                with self._database.reading() as db:
                    left_over.append(replace(change, holder=_holder(db, change)))
        return left_over

    def _still(self, twins: Sequence[Recording]) -> list[Recording]:
        """Their present rows, unless they have since become other bytes."""
        with self._database.reading() as db:
            return [now for t in twins if (now := recordings.get(db, t.id)).digest == t.digest]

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
            former = _holder(db, change)
            verdict = former and _verdict(db, former, change, recording, hearing, incomplete)
            # If its whole file lies elsewhere, a recorder has only just begun a new one here.
            if (
                not former
                or verdict is Verdict.OTHER
                or (verdict is Verdict.CUT_SHORT and former.id in self._claimed)
            ):
                former = None if twin else self._predecessors.find(db, source, hearing)
                verdict = Verdict.SAME
        if former and verdict is Verdict.CUT_SHORT:
            self.report.cut_short.append(printable(source.path))
            self.fail(
                source.path,
                f"it has been cut from {clock(former.duration)} to {clock(recording.duration)}, so "
                f"its index is kept; restore the file, or `sdr remove` {former.name} first",
            )
            return None
        with self._database.writing() as db:
            former = former and recordings.get(db, former.id)  # as it is now, with any edit
            grew = not former or recording.duration > former.duration + 1
            recording = replace(
                recording, indexed=former.indexed if former and not grew else time.time_ns()
            )
            row = self.placer.placed(db, recording, source, guessed, former, _holder(db, change))
            number = tracks.save(db, row, heard)
            if twin and not former:
                _copy_texts(db, twin.id, number)
            reapply(db, number)
        return row.name


def _holder(db: Snapshot, change: Change) -> Recording | None:
    """The recording that has the file's path now."""
    holder = change.holder and recordings.get(db, change.holder.id)
    stayed = holder and holder.path == os.fsencode(change.source.path) and not holder.displaced
    return holder if stayed else None


def _verdict(
    db: Snapshot, old: Recording, change: Change, new: Recording, heard: Hearing, incomplete: bool
) -> Verdict:
    """What a file is of the recording at its path. It is `incomplete` if its header says so."""
    if old.digest == new.digest:
        return Verdict.SAME
    if (before := stored_hearing(db, old)) is None:
        verdict = Verdict.OTHER
    elif incomplete and len(heard.syllables.frames) < FEW and new.duration < old.duration - 1:
        return Verdict.CUT_SHORT
    else:
        verdict = compare(before, heard)
    appended = verdict is not Verdict.SAME and change.source.size > old.size
    return Verdict.SAME if appended and begins_with(change.source.path, old) else verdict


def _copy_texts(db: Snapshot, original: int, copy: int) -> None:
    if script := scripts.find(db, original):
        scripts.write(db, replace(script, recording=copy))
    for correction in corrections.of_recording(db, original):
        corrections.write(db, replace(correction, id=0, recording=copy))
