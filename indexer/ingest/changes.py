"""Compares files with the archive, to find what is new, changed, moved or copied."""

import json
import os
from dataclasses import asdict, dataclass, field
from pathlib import Path

from indexer.ingest.scan import Scan, Source, free_name
from indexer.ingest.workers import Recipe, digest_of
from indexer.store import recordings
from indexer.store.database import Database
from indexer.store.recordings import Recording
from sdr.common.errors import MediaError
from sdr.common.time import Seconds
from sdr.lattice.slf import is_lattice

ASSUMED_BYTES_A_SECOND = 16_000  # for progress, where a file does not state its length


@dataclass(frozen=True)
class Change:
    source: Source
    name: str
    replaces: Recording | None = None  # the recording that it updates
    twin: Recording | None = None  # one with the same bytes, so that nothing need be decoded
    duration: Seconds = 0


@dataclass
class Changes:
    decode: list[Change] = field(default_factory=list)  # newest first
    reuse: list[Change] = field(default_factory=list)
    unchanged: int = 0
    failures: dict[Path, str] = field(default_factory=dict)


def settings_of(recipe: Recipe) -> str:
    return json.dumps({**asdict(recipe.settings), "keep_lattices": recipe.keep_lattices})


def find_changes(database: Database, found: Scan, redo_unless: tuple[str, str] | None) -> Changes:
    """`redo_unless` is a model and settings; recordings made with others count as changed."""
    known: list[Recording] = []
    if database.file.exists():
        with database.reading() as db:
            known = list(recordings.every(db))
    by_path, taken = {r.path: r for r in known}, {r.name: r.path for r in known}
    current = [r for r in known if redo_unless in (None, (r.model, r.settings))]
    by_size: dict[int, list[Recording]] = {}
    for recording in current:
        by_size.setdefault(recording.size, []).append(recording)
    changes, fresh, claimed = Changes(failures=found.failures), {r.id for r in current}, set[int]()
    for source in found.sources:
        old = by_path.get(os.fsencode(source.path))
        stamp = source.size, source.modified, os.fsencode(source.audio or "")
        if old and old.id in fresh and (old.size, old.modified, old.audio) == stamp:
            changes.unchanged += 1
            continue
        try:
            twins = _twins(source, by_size.get(source.size, []))
            duration = 0 if twins else _duration(source)
        except MediaError as error:
            if source.expected:
                changes.failures[source.path] = str(error)
            continue
        moved = (t for t in twins if t.id not in claimed and not os.path.exists(t.path))
        replaces = old or next(moved, None)
        if replaces and not old:
            claimed.add(replaces.id)
            del taken[replaces.name]
        name = old.name if old else free_name(source, taken)
        taken[name] = os.fsencode(source.path)
        twin = replaces if replaces in twins else next(iter(twins), None)
        change = Change(source, name, replaces, twin, duration)
        (changes.reuse if twin else changes.decode).append(change)
    changes.decode.sort(key=lambda change: -change.source.modified)
    return changes


def _twins(source: Source, same_size: list[Recording]) -> list[Recording]:
    digest = digest_of(source.path) if same_size else None
    return [recording for recording in same_size if recording.digest == digest]


def _duration(source: Source) -> Seconds:
    from sdr.audio.containers import stated_duration

    stated = None if is_lattice(source.path) else stated_duration(source.path)
    return stated or source.size / ASSUMED_BYTES_A_SECOND
