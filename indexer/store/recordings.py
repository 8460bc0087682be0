"""The rows of recordings: their files, how they were recognised, and their catalogue entries."""

import json
import os
from collections.abc import Container, Iterator
from dataclasses import dataclass, fields, replace
from itertools import count
from pathlib import Path
from typing import Any

from indexer.store.part import Part
from indexer.store.snapshot import Snapshot
from sdr.common.errors import SdrError
from sdr.common.time import Seconds

CATALOGUE_FIELDS = ("title", "programme", "station", "date", "time", "notes")
UNCLEAR = 0.55  # below this clarity, misses are to be expected
LEAST_SPEECH: Seconds = 3  # for clarity to mean anything


@dataclass(frozen=True)
class Recording:
    """A field is a column, and one of `obs` in exports. A new one needs a default, for old rows."""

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
    speech: Seconds  # of all its tracks together
    clarity: float  # their mean, by speech
    stream: int  # that of its main track
    damage: str  # JSON list of seconds
    title: str = ""
    programme: str = ""
    station: str = ""
    date: str = ""  # 2024-05-01
    time: str = ""  # 07:00:00, when it went on air
    notes: str = ""
    guessed: str = "{}"  # JSON: what its path and tags said; whatever differs is the user's
    listed: str = "{}"  # JSON: the row of a catalogue table that was last applied to it
    displaced: int = 0  # 1 once a file with other speech has taken its path
    indexed: int = 0  # when it was added or last grew, in nanoseconds since 1970; 0 if unknown

    @property
    def unclear(self) -> bool:
        return self.speech >= LEAST_SPEECH and self.clarity < UNCLEAR

    @property
    def file(self) -> Path:
        """The one that was indexed."""
        return Path(os.fsdecode(self.path))

    @property
    def audio_path(self) -> Path:
        return Path(os.fsdecode(self.audio))

    @property
    def catalogue(self) -> dict[str, str]:
        return {name: getattr(self, name) for name in CATALOGUE_FIELDS}

    @property
    def guessed_fields(self) -> list[str]:
        """The fields of its entry whose values come from its path or tags, and from no person."""
        guessed = json.loads(self.guessed)
        return [name for name, value in self.catalogue.items() if value == guessed.get(name) != ""]

    @property
    def on_air_is_guess(self) -> bool:
        return bool(self.time) and not {"date", "time"}.isdisjoint(self.guessed_fields)

    def as_json(self) -> dict[str, Any]:
        plain = ("id", "name", "duration", "speech", "unclear", "model")
        return {
            **{name: getattr(self, name) for name in plain},
            "track": self.stream,
            "path": printable(self.path),
            "clarity": round(self.clarity, 3),
            "settings": json.loads(self.settings),
            "damage": json.loads(self.damage),
            **self.catalogue,
            "guessed": self.guessed_fields,
        }


COLUMNS: dict[str, Any] = {field.name: field.type for field in fields(Recording)}
_AFFINITIES = {int: "INTEGER", float: "REAL", str: "TEXT", bytes: "BLOB"}
_DECLARED = [f"{name} {_AFFINITIES[kind]} NOT NULL" for name, kind in COLUMNS.items()]
SCHEMA = f"""
CREATE TABLE recordings (
    id INTEGER PRIMARY KEY AUTOINCREMENT, {", ".join(_DECLARED[1:])}, checksum INTEGER NOT NULL
);
CREATE UNIQUE INDEX recordings_by_name ON recordings (name);
CREATE INDEX recordings_by_digest ON recordings (digest);
"""
_UPDATE = ", ".join(f"{name} = excluded.{name}" for name in [*COLUMNS, "checksum"][1:])


def printable(path: bytes | str | Path) -> str:
    """A path as text, with escapes for bytes that are not UTF-8."""
    return os.fsencode(path).decode("utf-8", "backslashreplace")


def numbered(name: str, taken: Container[str], joint: str = "~") -> str:
    """The name itself if it is free, or else the first free one of `name~2`, `name~3` and so on."""
    choices = (f"{name}{joint}{number}" if number > 1 else name for number in count(1))
    return next(choice for choice in choices if choice not in taken)


def every(db: Snapshot, limit: int = -1, offset: int = 0) -> Iterator[Recording]:
    """The recordings, in order of name."""
    rows = db.select("recordings", "ORDER BY name LIMIT ? OFFSET ?", (limit, offset))
    return (Recording(*row) for row in rows)


def find(db: Snapshot, key: int | str) -> Recording | None:
    """The recording with that id or name, if there is one."""
    row = db.find("recordings", **{"id" if isinstance(key, int) else "name": key})
    return Recording(*row) if row else None


def get(db: Snapshot, key: int | str) -> Recording:
    if recording := find(db, key):
        return recording
    raise SdrError(f"The archive has no recording {key}.")


def names(db: Snapshot) -> dict[int, str]:
    """Every recording's name, by id."""
    return {row[0]: row[1] for row in db.select("recordings", "ORDER BY name")}


def totals(db: Snapshot) -> tuple[int, Seconds]:
    """How many recordings there are, and their length together."""
    db.verify("recordings")
    return db.execute("SELECT count(*), total(duration) FROM recordings").fetchone()


def commonest(db: Snapshot, field: str, limit: int) -> list[str]:
    """The values of one of CATALOGUE_FIELDS, commonest first."""
    db.verify("recordings")
    rows = f"SELECT {field} FROM recordings GROUP BY 1 ORDER BY count(*) DESC LIMIT ?"
    return [value for (value,) in db.execute(rows, (limit,))]


def newest(db: Snapshot, limit: int) -> list[Recording]:
    """The latest on air first, and then the latest added."""
    db.verify("recordings")
    latest = "SELECT id FROM recordings ORDER BY date DESC, time DESC, id DESC LIMIT ?"
    return [get(db, number) for (number,) in db.execute(latest, (limit,)).fetchall()]


def counts(db: Snapshot, field: str) -> dict[str, int]:
    """How many recordings have each value of one of CATALOGUE_FIELDS, commonest first."""
    db.verify("recordings")
    filled = f"SELECT {field}, count(*) FROM recordings WHERE {field} != ''"
    return dict(db.execute(f"{filled} GROUP BY 1 ORDER BY 2 DESC, 1"))


def write_row(db: Snapshot, recording: Recording) -> int:
    """Adds it if its id is 0, and otherwise updates it. Returns its id."""
    number, *rest = (kind(getattr(recording, name)) for name, kind in COLUMNS.items())
    number = number or db.next_id("recordings")
    db.put("recordings", (number, *rest), f"(id) DO UPDATE SET {_UPDATE}")
    db.renew("catalogue")
    return number


def _from_format_1(db: Snapshot) -> None:
    rows = db.execute("SELECT *, track AS stream FROM old_recordings")
    for row in rows:
        cells = zip((column[0] for column in rows.description), row, strict=True)
        recording = Recording(**{name: cell for name, cell in cells if name in COLUMNS})
        # Format 1 took a tag of 0000 for a year.
        write_row(db, replace(recording, date="") if recording.date == "0000" else recording)


PART = Part(SCHEMA, _from_format_1)
