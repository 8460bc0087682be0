"""Looking after an archive: listing, removing and relocating its recordings."""

import json
import os
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

from indexer.archive.base import ArchiveBase, PathLike, update_postings
from indexer.store import checking, corrections, failures, judgements, recordings, scripts, tracks
from indexer.store.recordings import Recording, printable
from indexer.store.snapshot import DamageError, Snapshot
from sdr.common.errors import SdrError


class Edited(NamedTuple):
    """A recording that is about to be removed, with work by people."""

    name: str
    work: list[str]  # its kinds, in words
    by_folder: bool  # it was not named itself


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

    def remove(
        self, names: Iterable[str], confirm: Callable[[list[Edited]], object] | None = None
    ) -> list[str]:
        """Forgets recordings, each given by its name, its file or a folder above it.

        `confirm` is first told of those that hold people's work, and may raise to stop.
        """
        with self.database.reading() as db:
            known = checking.names_and_paths(db)
            doomed = _chosen(known, [names] if isinstance(names, str) else names)
            uploaded = checking.owners_in(db, "uploaded_judgements")
            edited = [
                Edited(known[number][0], work, by_folder)
                for number, by_folder in (doomed.items() if confirm else ())
                if (work := _work_in(db, number, uploaded))
            ]
        if confirm and edited:
            confirm(edited)
        with self.database.sole_writer():
            try:
                self._forget(doomed, reindex=False)
            except DamageError:
                self._forget(doomed, reindex=True)
            update_postings(self.database)
        return [known[number][0] for number in doomed]

    def _forget(self, doomed: Iterable[int], reindex: bool) -> None:
        with self.database.writing() as db:
            if reindex:
                checking.rebuild_indexes(db)
            for number in doomed:
                tracks.remove_recording(db, number)

    def relocate(self, old: PathLike, new: PathLike) -> int:
        """Notes that a folder has moved, and returns how many recordings were in it."""
        source, target = _Folder(old), Path(new).resolve()

        def moved(path: bytes) -> bytes:
            rest = source.below(path)
            return path if rest is None else os.fsencode(target / rest)

        with self.database.sole_writer(), self.database.writing() as db:
            found = [r for r in recordings.every(db) if moved(r.path) != r.path]
            failed = {path: why for path, why in failures.every(db).items() if moved(path) != path}
            if not found and not failed:
                raise SdrError(f"No recording of the archive is in {old}.")
            if not target.exists():
                raise SdrError(f"There is no folder {new}; move the files first.")
            for r in found:
                recordings.write_row(db, replace(r, path=moved(r.path), audio=moved(r.audio)))
            for path in failed:
                failures.forget(db, path)
            for path, reason in failed.items():
                failures.record(db, moved(path), reason)
        return len(found)


def _chosen(known: dict[int, tuple[str, bytes]], names: Iterable[str]) -> dict[int, bool]:
    """The ids of the recordings that are named, and whether only a folder named each."""
    numbers = {name: number for number, (name, _) in sorted(known.items(), key=lambda e: e[1])}
    chosen: dict[int, bool] = {}
    for name in names:
        if name in numbers:
            found = {numbers[name]: False}
        else:
            from indexer.ingest.scan import expanded

            folders, found = list(map(_Folder, expanded([Path(name)]))), {}
            for number, folder in product(numbers.values(), folders):
                if (rest := folder.below(known[number][1])) is not None:
                    found[number] = rest != ""
        if not name or not found:
            raise SdrError(f"The archive has no recording {name}; nothing was removed.")
        chosen |= {number: chosen.get(number, True) and wide for number, wide in found.items()}
    return chosen


def _work_in(db: Snapshot, number: int, uploaded: set[int]) -> list[str]:
    """The kinds of work by people that would go with a recording."""
    try:
        recording, script = recordings.get(db, number), scripts.find(db, number)
        kinds = {
            "catalogue edits": any(
                value and name not in recording.guessed_fields
                for name, value in recording.catalogue.items()
            ),
            "judgements": number in uploaded or judgements.count_in(db, [number]),
            "corrections": corrections.of_recording(db, number),
            "an uploaded script": script and script.content and not script.beside,
        }
    except DamageError:
        return ["damaged rows, which may be edits"]
    return [kind for kind, held in kinds.items() if held]


def _size(path: Path) -> int:
    try:
        return path.stat().st_size
    except FileNotFoundError:  # merged away by a writer just now
        return 0


class _Folder:
    """A folder or file as it was typed. It, and the paths below it, may be from another system."""

    def __init__(self, path: PathLike) -> None:
        spellings = (str(each).replace("\\", "/") for each in (Path(path), Path(path).resolve()))
        self.roots = [spelling.rstrip("/") + "/" for spelling in spellings]

    def below(self, path: bytes) -> str | None:
        """The rest of the path, if it lies in the folder."""
        spelled = os.fsdecode(path).replace("\\", "/") + "/"
        roots = (root for root in self.roots if path and spelled.startswith(root))
        return next((spelled[len(root) : -1] for root in roots), None)
