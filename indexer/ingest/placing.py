"""Ties recordings to files: their paths, their names and what is guessed of their entries."""

import json
import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace

from indexer.ingest.guessing import TAGS, guess
from indexer.ingest.names import free_name
from indexer.ingest.scan import FoundFile
from indexer.store import catalogue, failures, recordings
from indexer.store.catalogue import CatalogueEntry
from indexer.store.recordings import Recording, numbered
from indexer.store.snapshot import Snapshot
from sdr.common.errors import MediaError


class Placer:
    """Keeps track of paths and names through one run. The caller holds the writer's lock."""

    def __init__(self, known: Sequence[Recording], encoding: str) -> None:
        self._encoding = encoding
        self._taken = {recording.name: recording.path for recording in known}
        self._reserved: dict[FoundFile, str] = {}
        self.displaced: dict[int, str] = {}  # the new names of those that lost their paths

    def reserve(self, sources: Iterable[FoundFile]) -> None:
        """Names new files in advance, so that names do not depend on which is decoded first."""
        for source in sources:
            self._reserved[source] = name = self._free_name(source)
            self._taken[name] = os.fsencode(source.path)

    def guessed(self, source: FoundFile) -> CatalogueEntry:
        """What a file's path and tags say. It opens the file, so call it outside a transaction."""
        from sdr.audio.containers import read_tags

        tags = {}
        with suppress(MediaError):
            tags = read_tags(source.audio, self._encoding) if source.audio else {}
        return guess(source.path, tags, self._encoding)

    def placed(
        self,
        db: Snapshot,
        recording: Recording,
        source: FoundFile,
        guessed: CatalogueEntry,
        former: Recording | None,
        holder: Recording | None,
    ) -> Recording:
        """The row to be written for a file, with `recording`'s facts about its speech.

        `former` is the recording that the file continues, whose id and typed fields are kept.
        `holder` is the one that had the path. If it is another, it stays, under a new name.
        """
        path, typed = os.fsencode(source.path), {}
        name = self._name(db, source, former, holder)
        self._taken[name] = path
        if former:
            self.displaced.pop(former.id, None)
            before = json.loads(former.guessed)
            typed = {k: v for k, v in former.catalogue.items() if v != before.get(k, "")}
            if former.digest == recording.digest:  # its tags may need an --encoding given earlier
                guessed = guessed | {k: before.get(k, "") for k in TAGS if not guessed[k]}
        failures.forget(db, path)
        row = replace(
            catalogue.described(recording, guessed),
            id=former.id if former else 0,
            name=name,
            path=path,
            audio=os.fsencode(source.audio or ""),
            size=source.size,
            modified=source.modified,
            guessed=json.dumps(guessed, ensure_ascii=False),
            listed=former.listed if former else "{}",
            displaced=0,
        )
        return catalogue.stated(row, typed)

    def _name(
        self, db: Snapshot, source: FoundFile, former: Recording | None, holder: Recording | None
    ) -> str:
        if reserved := self._reserved.pop(source, None):
            if not former:
                return reserved
            del self._taken[reserved]
        if holder and (not former or holder.id != former.id):
            self.displaced[holder.id] = aside = numbered(holder.name, self._taken)
            self._taken[aside] = holder.path
            recordings.write_row(db, replace(holder, name=aside, displaced=1))
        if former:
            del self._taken[former.name]
        # A name with escaped bytes is given again, since their encoding may be known by now.
        if holder and ("\\x" not in holder.name or "\\x" in self._free_name(source)):
            return holder.name
        if holder:
            self._taken.pop(holder.name, None)
        return self._free_name(source)

    def _free_name(self, source: FoundFile) -> str:
        return free_name(source.path, source.root, self._taken, self._encoding)
