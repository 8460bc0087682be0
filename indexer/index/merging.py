"""Keeps the segments of postings in step with the passages in the database."""

import contextlib
import json
import re
import secrets
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from indexer.index import passage_arrays, postings
from indexer.index.postings import SPAN, Segment
from indexer.index.weights import passage_weights
from indexer.store.database import Connection, Database, renew

FOLDER = "postings"
SMALL_ARCHIVE = 1024  # passages; up to here every one is scored, and no postings are written
BATCH = 2048  # passages inverted at once
STALE = 0.05  # a segment is built again once this share of its passages is gone
TIER = 4  # this many segments of about one size are merged


class Entry(NamedTuple):
    name: str
    first: int
    last: int
    passages: int
    gone: str = "[]"

    @property
    def runs_gone(self) -> list[list[int]]:
        return json.loads(self.gone)

    @property
    def remaining(self) -> int:
        return self.passages - sum(last + 1 - first for first, last in self.runs_gone)


class Postings(NamedTuple):
    segments: list[Segment]  # in order
    total: int  # passages
    gone: list[list[int]]  # runs of passages that the segments still list


def _listed(db: Connection) -> list[Entry]:
    return [Entry(*row) for row in db.execute("SELECT * FROM segments ORDER BY first")]


def _open(folder: Path, entry: Entry) -> Segment | None:
    """None if it is lost or damaged, in which case it can be built again."""
    with contextlib.suppress(OSError, ValueError):
        if re.fullmatch(r"\w+\.postings", entry.name):
            return Segment.read(folder / FOLDER / entry.name)
    return None


def _uncovered(db: Connection, entries: list[Entry]) -> Iterator[tuple[Entry, Segment]]:
    """New segments for the passages that lie between and after the given ones."""
    gaps = zip([0, *(e.last for e in entries)], [*(e.first for e in entries), 1 << 62], strict=True)
    for after, before in gaps:
        while rows := db.execute(
            "SELECT id FROM passages WHERE id > ? AND id < ? ORDER BY id LIMIT ?",
            (after, before, BATCH),
        ).fetchall():
            ids = np.array([number for (number,) in rows if number < rows[0][0] + SPAN])
            after = int(ids[-1])
            found = passage_arrays.load(db, ids, postings.RUN_ON)
            # A pair's score goes with the root of its count.
            segment = postings.build(found, passage_weights(found) ** 2)
            yield Entry("", segment.first, after, len(ids)), segment


def open_segments(db: Connection, folder: Path) -> Postings:
    """For every passage. What is not on disk is built in memory."""
    found = [(entry, segment) for entry in _listed(db) if (segment := _open(folder, entry))]
    found += _uncovered(db, [entry for entry, _ in found])
    found.sort(key=lambda each: each[0].first)
    return Postings(
        [segment for _, segment in found],
        sum(entry.remaining for entry, _ in found),
        [run for entry, _ in found for run in entry.runs_gone],
    )


def update(database: Database, least: int = 1) -> None:
    """Writes postings for new passages if they are `least` or more, and merges. For the writer."""
    with database.reading() as db:
        listed = _listed(db)
        (total,) = db.execute("SELECT count(*) FROM passages").fetchone()
    fresh = (entry for entry in listed if entry.remaining > (1 - STALE) * entry.passages)
    entries = [entry for entry in fresh if _open(database.folder, entry)]
    if total > SMALL_ARCHIVE and total - sum(entry.remaining for entry in entries) >= least:
        with database.reading() as db:
            for entry, segment in _uncovered(db, entries.copy()):
                entries.append(_write(database.folder, entry, segment))
        entries.sort(key=lambda entry: entry.first)
        while run := _mergeable(entries):
            entries[run] = [_merged(database.folder, entries[run])]
    if entries != listed:
        with database.writing() as db:
            db.execute("DELETE FROM segments")
            db.executemany("INSERT INTO segments VALUES (?, ?, ?, ?, ?)", entries)
            renew(db, "passages")
    current = {entry.name for entry in entries}
    for path in (database.folder / FOLDER).glob("*.postings"):
        if path.name not in current:
            with contextlib.suppress(OSError):  # on Windows, while a server has it mapped
                path.unlink()


def _write(folder: Path, entry: Entry, segment: Segment) -> Entry:
    name = f"{entry.first}_{secrets.token_hex(4)}.postings"
    (folder / FOLDER).mkdir(exist_ok=True)
    segment.write(folder / FOLDER / name)
    return entry._replace(name=name)


def _merged(folder: Path, parts: list[Entry]) -> Entry:
    segment = postings.merge([Segment.read(folder / FOLDER / part.name) for part in parts])
    gone = json.dumps([run for part in parts for run in part.runs_gone])
    whole = Entry("", parts[0].first, parts[-1].last, sum(part.passages for part in parts), gone)
    return _write(folder, whole, segment)


def _mergeable(entries: list[Entry]) -> slice | None:
    """Neighbours that fit in one segment, none of them most of it, so merging stays n log n."""
    for first in range(len(entries)):
        run = [e for e in entries[first:] if e.last - entries[first].first < SPAN]
        sizes = [entry.passages for entry in run]
        if len(run) >= TIER and sum(sizes) >= 2 * max(sizes):
            return slice(first, first + len(run))
    return None
