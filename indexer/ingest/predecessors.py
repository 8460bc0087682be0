"""Finds the recording that a file continues, among those that have left their own files."""

import math
import os
from bisect import bisect
from collections.abc import Collection, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from indexer.ingest.guessing import guess
from indexer.ingest.names import stem
from indexer.ingest.scan import FoundFile
from indexer.ingest.versions import FEW, Hearing, Relation, compare
from indexer.ingest.workers import digest_of
from indexer.store import passages, recordings, tracks
from indexer.store.recordings import Recording
from indexer.store.snapshot import DamageError, Snapshot
from sdr.common.errors import MediaError
from sdr.common.time import Seconds

# Comparing every new file with every lost one would take quadratic time, so only these are tried:
RECENT = 32  # the recordings whose files were written last
ALIKE = 8  # and as many that are nearest in length, on each side, and among those of the same name
SAME_LENGTH: Seconds = 0.5


def begins_with(path: Path, recording: Recording) -> bool:
    """Whether a file holds the recording's very bytes, and perhaps more."""
    with suppress(MediaError):
        return digest_of(path, recording.size) == recording.digest
    return False


def has_left(recording: Recording) -> bool:
    """Whether a recording's file is gone, or is now another."""
    try:
        status = os.stat(recording.path)
    except OSError:
        return True
    untouched = (status.st_size, status.st_mtime_ns) == (recording.size, recording.modified)
    return bool(recording.displaced) or not (untouched or begins_with(recording.file, recording))


def stored_hearing(db: Snapshot, recording: Recording) -> Hearing | None:
    """What was heard in a recording, unless that is damaged."""
    with suppress(DamageError):
        rows = tracks.of_recording(db, recording.id)
        networks = (passages.network(db, recording.id, row.number) for row in rows)
        return Hearing.of(networks, recording.duration)
    return None


class Predecessors:
    """Serves one run. `claimed` holds the recordings whose very bytes were found in other files."""

    def __init__(self, known: Sequence[Recording], claimed: Collection[int]) -> None:
        self._known = [recording for recording in known if recording.id not in claimed]
        self._present: set[int] = set()  # found to have their files
        self._hearings: dict[int, Hearing | None] = {}

    @cached_property
    def _recent(self) -> list[Recording]:
        return sorted(self._known, key=lambda r: r.modified)[-RECENT:]

    @cached_property
    def _by_length(self) -> list[Recording]:
        return sorted(self._known, key=lambda r: r.duration)

    @cached_property
    def _by_stem(self) -> dict[str, list[Recording]]:
        found: dict[str, list[Recording]] = {}
        for recording in self._by_length:
            found.setdefault(stem(recording.file), []).append(recording)
        return found

    @cached_property
    def _by_place(self) -> dict[Path, Recording]:
        return {_place(recording.file): recording for recording in self._known}

    def find(self, db: Snapshot, source: FoundFile, heard: Hearing) -> Recording | None:
        """The recording that grew into this file or was encoded as it, under another name."""
        place = _place(source.path)
        candidates = [self._by_place[place]] if place in self._by_place else []
        for ordered in (self._by_stem.get(place.name, []), self._by_length):
            at = bisect(ordered, heard.duration, key=lambda r: r.duration)
            candidates += ordered[max(at - ALIKE, 0) : at + ALIKE]
        for number, old in {r.id: r for r in [*candidates, *reversed(self._recent)]}.items():
            if number in self._present or not _could_become(old, source, heard.duration):
                continue
            if not has_left(recording := recordings.get(db, number)):
                self._present.add(number)
            elif self._is_continued(db, recording, source, heard) and _same_airing(old, source):
                self._present.add(number)
                return recording
        return None

    def _is_continued(
        self, db: Snapshot, old: Recording, source: FoundFile, heard: Hearing
    ) -> bool:
        if old.id not in self._hearings:
            if len(self._hearings) > 4 * RECENT:
                self._hearings.clear()
            self._hearings[old.id] = stored_hearing(db, old)
        if (before := self._hearings[old.id]) is None:
            return False
        # Where little is said, only the name can tell that it is the same.
        telling = len(before.syllables.frames) >= FEW or _place(old.file) == _place(source.path)
        return telling and compare(before, heard) is Relation.SAME


def _place(path: Path) -> Path:
    return path.with_name(stem(path))


def _could_become(old: Recording, source: FoundFile, duration: Seconds) -> bool:
    """Whether `old` is worth comparing. A longer file elsewhere may only share its jingle."""
    if math.isclose(old.duration, duration, abs_tol=SAME_LENGTH):
        return True
    file = old.file
    near = source.path.is_relative_to(file.parent) or stem(file) == stem(source.path)
    return old.duration < duration and (near or os.path.exists(file))


def _same_airing(old: Recording, source: FoundFile) -> bool:
    """Whether the paths agree on the day and time. A repeat has the same speech, but not those."""
    before, now = guess(old.file, {}), guess(source.path, {})
    return all(before[f] == now[f] or not (before[f] and now[f]) for f in ("date", "time"))
