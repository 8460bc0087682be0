"""Recordings in the database, each with its network."""

import json
import os
from collections.abc import Iterator
from dataclasses import astuple, dataclass, fields
from pathlib import Path
from typing import Any

import numpy as np

from indexer.store import passages
from indexer.store.database import Connection, renew
from sdr.common.arrays import Floats
from sdr.common.errors import SdrError
from sdr.common.time import FRAME_RATE, Seconds
from sdr.lattice.network import Network

CATALOGUE_FIELDS = ("title", "programme", "station", "date", "time", "notes")
UNCLEAR = 0.55  # below this clarity, misses are to be expected
LEAST_SPEECH: Seconds = 3  # for clarity to mean anything


@dataclass(frozen=True)
class Recording:
    id: int
    name: str
    path: bytes  # of the indexed file, as the file system spells it
    audio: bytes  # the same, or for a lattice the audio beside it, if any
    size: int
    modified: int  # nanoseconds
    digest: str
    model: str
    settings: str  # JSON
    duration: Seconds
    speech: Seconds
    clarity: float
    track: int
    damage: str  # JSON list of seconds
    title: str = ""
    programme: str = ""
    station: str = ""
    date: str = ""  # 2024-05-01
    time: str = ""  # 07:00:00, when it went on air
    notes: str = ""
    guessed: str = "{}"  # JSON: what its path and tags said; whatever differs is the user's

    @property
    def unclear(self) -> bool:
        return self.speech >= LEAST_SPEECH and self.clarity < UNCLEAR

    @property
    def audio_path(self) -> Path:
        return Path(os.fsdecode(self.audio))

    @property
    def catalogue(self) -> dict[str, str]:
        return {name: getattr(self, name) for name in CATALOGUE_FIELDS}

    def as_json(self) -> dict[str, Any]:
        plain = ("id", "name", "duration", "speech", "unclear", "model", "track")
        return {
            **{name: getattr(self, name) for name in plain},
            "path": printable(self.path),
            "clarity": round(self.clarity, 3),
            "settings": json.loads(self.settings),
            "damage": json.loads(self.damage),
            **self.catalogue,
        }


@dataclass(frozen=True)
class Content:
    """What is stored beside a recording's row."""

    network: Network
    marks: Floats  # rows of sdr.audio.SeekPoint
    lattices: list[bytes]


COLUMNS = [field.name for field in fields(Recording)]
_SELECT = f"SELECT {', '.join(COLUMNS)} FROM recordings"


def printable(path: bytes | str | Path) -> str:
    """Bytes that are not UTF-8 are shown as escapes."""
    return os.fsencode(path).decode("utf-8", "backslashreplace")


def every(db: Connection, limit: int = -1, offset: int = 0) -> Iterator[Recording]:
    rows = db.execute(f"{_SELECT} ORDER BY name LIMIT ? OFFSET ?", (limit, offset))
    return (Recording(*row) for row in rows)


def find(db: Connection, key: int | str) -> Recording | None:
    """By id or by name."""
    column = "id" if isinstance(key, int) else "name"
    row = db.execute(f"{_SELECT} WHERE {column} = ?", (key,)).fetchone()
    return row and Recording(*row)


def get(db: Connection, key: int | str) -> Recording:
    if recording := find(db, key):
        return recording
    raise SdrError(f"The archive has no recording {key}.")


def names(db: Connection) -> dict[int, str]:
    return dict(db.execute("SELECT id, name FROM recordings"))


def write_row(db: Connection, recording: Recording) -> int:
    """Adds it if its id is 0, and otherwise updates it."""
    changes = ", ".join(f"{column} = excluded.{column}" for column in COLUMNS[1:])
    cursor = db.execute(
        f"INSERT INTO recordings VALUES ({', '.join('?' * len(COLUMNS))}) "
        f"ON CONFLICT (id) DO UPDATE SET {changes}",
        (recording.id or None, *astuple(recording)[1:]),
    )
    renew(db, "catalogue")
    return recording.id or cursor.lastrowid or 0


def save(db: Connection, recording: Recording, content: Content) -> int:
    number = write_row(db, recording)
    _forget_content(db, number)
    rows = [(number, *passage) for passage in passages.cut(content.network)]
    db.executemany("INSERT INTO passages VALUES (NULL, ?, ?, ?, ?, ?)", rows)
    db.executemany("INSERT INTO lattices VALUES (?, ?)", ((number, x) for x in content.lattices))
    db.execute("INSERT INTO marks VALUES (?, ?)", (number, content.marks.astype("<f8").tobytes()))
    keys = np.unique(content.network.crossings["key"])[:, None].tolist()
    db.executemany("INSERT OR IGNORE INTO fragments VALUES (?)", keys)
    return number


def remove(db: Connection, number: int) -> None:
    _forget_content(db, number)
    db.execute("DELETE FROM recordings WHERE id = ?", (number,))
    renew(db, "catalogue", "judgements")


def _forget_content(db: Connection, number: int) -> None:
    # Segments are immutable, so they only note what is gone.
    db.execute(
        "UPDATE segments "
        "SET gone = json_insert(gone, '$[#]', json_array(max(first, ?1), min(last, ?2))) "
        "WHERE first <= ?2 AND last >= ?1",
        db.execute(
            "SELECT min(id), max(id) FROM passages WHERE recording = ?", (number,)
        ).fetchone(),
    )
    for table in ("passages", "lattices", "marks"):
        db.execute(f"DELETE FROM {table} WHERE recording = ?", (number,))
    renew(db, "passages")


def network(db: Connection, number: int, start: Seconds = 0, end: Seconds = 1e9) -> Network:
    """The whole network, or the passages that reach into a stretch."""
    rows = db.execute(
        "SELECT start, sets, arcs, crossings FROM passages "
        "WHERE recording = ? AND start BETWEEN ? AND ? ORDER BY id",
        (number, start * FRAME_RATE - passages.LONGEST, end * FRAME_RATE),
    )
    return Network.join([passages.restore(passages.Passage(*row)) for row in rows])


def marks(db: Connection, number: int) -> Floats:
    (stored,) = db.execute("SELECT marks FROM marks WHERE recording = ?", (number,)).fetchone()
    return np.frombuffer(stored, "<f8").reshape(-1, 3)


def lattices(db: Connection, number: int) -> list[bytes]:
    rows = db.execute("SELECT lattice FROM lattices WHERE recording = ? ORDER BY rowid", (number,))
    return [lattice for (lattice,) in rows]


def content(db: Connection, number: int) -> Content:
    return Content(network(db, number), marks(db, number), lattices(db, number))
