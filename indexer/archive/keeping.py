"""Looking after an archive: listing, removing and relocating its recordings."""

import json
import os
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from indexer.archive.base import ArchiveBase, PathLike, update_postings
from indexer.store import failures, recordings, tracks
from indexer.store.recordings import Recording, printable
from sdr.common.errors import SdrError


class Keeping(ArchiveBase):
    def recordings(self, limit: int = -1, offset: int = 0) -> list[Recording]:
        with self.database.reading() as db:
            return list(recordings.every(db, limit, offset))

    def status(self) -> dict[str, Any]:
        with self.database.reading() as db:
            everything = list(recordings.every(db))
            failed = failures.every(db).items()
        files = [self.database.file, *self.database.postings.glob("*.postings")]
        made = Counter((r.model, r.settings) for r in everything)
        return {
            "recordings": len(everything),
            "hours": sum(r.duration for r in everything) / 3600,
            "speech_hours": sum(r.speech for r in everything) / 3600,
            "bytes": sum(map(_size, files)),
            "made_with": [
                {"model": model, "settings": json.loads(settings), "recordings": count}
                for (model, settings), count in made.most_common()
            ],
            "no_speech": [r.name for r in everything if not r.speech],
            "unclear": [r.name for r in everything if r.unclear],
            "damaged": [r.name for r in everything if r.damage != "[]"],
            "failures": [{"path": printable(path), "reason": reason} for path, reason in failed],
        }

    def remove(self, names: Iterable[str]) -> list[str]:
        """Forgets recordings, each given by its name, its file or a folder above it."""
        everything = self.recordings()
        doomed: dict[int, str] = {}
        for name in [names] if isinstance(names, str) else names:
            found = [r for r in everything if r.name == name]
            found = found or [r for r in everything if name and _below(r.path, Path(name))]
            if not found:
                raise SdrError(f"The archive has no recording {name}; nothing was removed.")
            doomed |= {recording.id: recording.name for recording in found}
        with self.database.sole_writer():
            with self.database.writing() as db:
                for number in doomed:
                    tracks.remove_recording(db, number)
            update_postings(self.database)
        return list(doomed.values())

    def relocate(self, old: PathLike, new: PathLike) -> int:
        """Notes that a folder has moved, and returns how many recordings were in it."""

        def moved(path: bytes) -> bytes:
            rest = _below(path, Path(old))
            return os.fsencode(Path(new).resolve() / rest) if rest else path

        with self.database.sole_writer(), self.database.writing() as db:
            found = [r for r in recordings.every(db) if moved(r.path) != r.path]
            for r in found:
                recordings.write_row(db, replace(r, path=moved(r.path), audio=moved(r.audio)))
        if not found:
            raise SdrError(f"No recording of the archive is in {old}.")
        return len(found)


def _size(path: Path) -> int:
    try:
        return path.stat().st_size
    except FileNotFoundError:  # merged away by a writer just now
        return 0


def _below(path: bytes, folder: Path) -> Path | None:
    """The rest of the path, if it lies in the folder. Either may be from another system."""
    spelled = os.fsdecode(path).replace("\\", "/")
    for root in (str(folder), str(folder.resolve())):
        root = root.replace("\\", "/").rstrip("/")
        if path and f"{spelled}/".startswith(f"{root}/"):
            return Path(spelled[len(root) + 1 :])
    return None
