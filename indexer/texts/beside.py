"""Keeps recordings' scripts in step with the texts that lie beside their files."""

import json
import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from indexer.store import recordings, scripts, tracks
from indexer.store.database import Database
from indexer.store.recordings import Recording, printable
from indexer.store.scripts import ScriptMatch, ScriptRow
from indexer.texts.layers import rebuild
from sdr.common.errors import SdrError
from sdr.common.tables import read_bytes
from sdr.text.readers import LARGEST_FILE, SUFFIXES, read_script
from sdr.text.script import NotAScript, Script

ENOUGH = 0.5  # of the speech; a text that covers this much spares trying the others
_CHINESE = re.compile(r"(?i)\.(?:zh|zho|chi|cmn|chs|cht|cn|tw|sc|tc|chinese)(?:[-_&]\w+)*$")


@dataclass
class ScriptReport:
    applied: dict[str, ScriptMatch] = field(default_factory=dict)  # by recording
    removed: list[str] = field(default_factory=list)  # recordings
    failed: dict[str, str] = field(default_factory=dict)  # by path, a sentence that names it

    def __bool__(self) -> bool:
        return bool(self.applied or self.removed or self.failed)

    def lines(self) -> list[str]:
        applied = [
            f"{name}: {match.matched:.0%} of {match.file} matches, "
            f"and covers {match.covered:.0%} of the speech."
            for name, match in self.applied.items()
        ]
        removed = [f"{name}: its text is gone, so it is left out." for name in self.removed]
        return [*applied, *removed, *(f"Not used: {reason}" for reason in self.failed.values())]

    def as_json(self) -> dict[str, Any]:
        applied = {name: match.as_json() for name, match in self.applied.items()}
        return {"applied": applied, "removed": self.removed, "failed": self.failed}


def sync_scripts(
    database: Database, indexed: Iterable[Recording], encoding: str = "utf-8"
) -> ScriptReport:
    """Adds, replaces or removes the scripts whose files have changed. An upload is left alone."""
    report, listing = ScriptReport(), cache(_texts_in)
    with database.reading() as db:
        origins = scripts.origins(db)
    for recording in indexed:
        path, place = recording.file, printable(recording.path)
        beside, seen = origins.get(recording.id, (place, "[]"))
        try:
            texts = _texts_of(path, listing(path.parent))
            files = json.dumps([(t.name, t.stat().st_size, t.stat().st_mtime_ns) for t in texts])
        except OSError:  # a share that is not mounted must not cost the scripts
            continue
        if not beside or (files == seen and (beside == place or not texts)):
            continue
        # A recording that is gone, or that moved without its text, keeps its script.
        if os.path.exists(path) and (texts or beside == place):
            _update(database, recording, dict(_read(texts, encoding, report)), files, report)
    return report


def _texts_in(folder: Path) -> dict[str, list[Path]]:
    """A folder's texts, by the name of the recording that each would belong to."""
    texts: dict[str, list[Path]] = {}
    with os.scandir(folder) as entries:
        for entry in entries:
            stem, suffix = os.path.splitext(entry.name)
            if suffix.lower() in SUFFIXES and entry.is_file():
                for owner in {stem, _CHINESE.sub("", stem)}:
                    texts.setdefault(owner, []).append(folder / entry.name)
    return texts


def _texts_of(path: Path, listing: dict[str, list[Path]]) -> list[Path]:
    """Those named like `news.srt`, `news.zh.srt` or `news.wav.srt`, the likeliest kind first."""
    names = path.name, Path(re.sub(r"(?i)\.gz$", "", path.name)).stem
    texts = {text for name in names for text in listing.get(name, [])} - {path}
    return sorted(texts, key=lambda text: (SUFFIXES.index(text.suffix.lower()), text.name))


def _read(
    texts: list[Path], encoding: str, report: ScriptReport
) -> Iterator[tuple[Path, Script | None]]:
    """None stands for a text that cannot be read, which is reported."""
    for text in texts:
        try:
            yield text, read_script(read_bytes(text, LARGEST_FILE), printable(text), encoding)
        except NotAScript:
            continue
        except SdrError as error:
            report.failed[printable(text)] = printable(str(error))
            yield text, None


def _update(
    database: Database,
    recording: Recording,
    texts: dict[Path, Script | None],
    files: str,
    report: ScriptReport,
) -> None:
    """Takes the text that covers the most. If none can be read, the old script stays."""
    readable = {path: script for path, script in texts.items() if script}
    if texts and not readable:
        return
    with database.writing() as db:
        old = scripts.find(db, recording.id)
        if not recordings.find(db, recording.id) or (old and not old.beside):
            return
        if not readable:
            if old:
                rebuild(db, recording.id, None)
                report.removed += [recording.name] * bool(old.covered)
            return
        from sdr.text.overlay import overlay

        heard, tried = tracks.all_as_heard(db, recording.id), {}
        for path, script in readable.items():
            tried[path] = overlay(heard, script)
            if tried[path].covered >= ENOUGH:
                break
            if not tried[path].covered:
                name = printable(path)
                report.failed[name] = f"{name} matches nothing that is said in {recording.name}."
        best = max(tried, key=lambda path: tried[path].covered)
        seen = files if len(readable) == len(texts) else ""  # so that the rest are tried again
        origin = printable(best.name), printable(recording.path), seen
        row = ScriptRow(recording.id, *origin, content=readable[best].pack())
        row = rebuild(db, recording.id, row, tried[best]) or row
    if row.covered:
        report.applied[recording.name] = row.match
