"""Compares files with the archive's rows, to find what is new, rewritten, moved or copied."""

import os
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from indexer.ingest.guessing import guess
from indexer.ingest.scan import FoundFile, Scan
from indexer.ingest.workers import digest_of
from indexer.store.recordings import Recording
from sdr.common.errors import MediaError
from sdr.common.time import Seconds
from sdr.lattice.slf import is_lattice

ASSUMED_BYTES_A_SECOND = 16_000  # for progress, where a file does not state its length


@dataclass(frozen=True)
class Change:
    source: FoundFile
    duration: Seconds  # as its header states it
    holder: Recording | None = None  # the recording that has its path
    twins: Sequence[Recording] = ()  # those with the same bytes

    @property
    def is_touched(self) -> bool:
        """Whether the file still has its own recording's bytes."""
        return bool(self.holder and self.twins and self.holder.digest == self.twins[0].digest)


@dataclass
class Changes:
    unchanged: list[Change] = field(default_factory=list)
    rewritten: list[Change] = field(default_factory=list)  # unknown bytes at a known path
    twinned: list[Change] = field(default_factory=list)  # known bytes: touched, moved or copied
    to_decode: list[Change] = field(default_factory=list)  # new files, and outdated recordings
    unreadable: dict[FoundFile, str] = field(default_factory=dict)


def find_changes(known: Sequence[Recording], found: Scan, outdated: Collection[int]) -> Changes:
    """Sorts the files that were found. `outdated` holds the recordings to be decoded again."""
    by_path, by_size = dict[bytes, list[Recording]](), dict[int, dict[str, list[Recording]]]()
    for recording in known:
        by_size.setdefault(recording.size, {}).setdefault(recording.digest, []).append(recording)
        if not recording.displaced:  # an import can bring a second one with the same path
            by_path.setdefault(recording.path, []).append(recording)
    changes = Changes()
    for source in found.sources:
        here = by_path.get(os.fsencode(source.path), [])
        stamp = source.size, source.modified, os.fsencode(source.audio or "")
        if same := next((r for r in here if (r.size, r.modified, r.audio) == stamp), None):
            change = Change(source, same.duration, same)
            (changes.to_decode if same.id in outdated else changes.unchanged).append(change)
            continue
        try:
            alike = by_size.get(source.size)  # a file of a new size need not be read
            twins = alike.get(digest_of(source.path, source.size), []) if alike else []
            duration = twins[0].duration if twins else _stated_duration(source)
        except MediaError as error:
            changes.unreadable[source] = str(error)
            continue
        digest = twins[0].digest if twins else None
        holder = max(here, key=lambda r: (r.digest == digest, r.modified), default=None)
        kind = changes.twinned if twins else changes.rewritten if holder else changes.to_decode
        kind.append(Change(source, duration, holder, twins))
    return changes


def newest_first(changes: Sequence[Change]) -> list[Change]:
    """By date on air where that is known, since copying an archive resets its files' times."""

    def moment(change: Change) -> tuple[str, int]:
        source = change.source
        entry = change.holder.catalogue if change.holder else guess(source.path, {})
        written = datetime.fromtimestamp(max(source.modified, 0) // 10**9).isoformat(" ")
        on_air = f"{entry['date']} {entry['time']}".strip()
        return on_air if entry["date"] else written, source.modified

    return sorted(changes, key=moment, reverse=True)


def _stated_duration(source: FoundFile) -> Seconds:
    from sdr.audio.containers import stated_duration

    stated = None if is_lattice(source.path) else stated_duration(source.path)
    return stated or source.size / ASSUMED_BYTES_A_SECOND
