"""The scripts and corrections that were given for a track, as they were given."""

from collections.abc import Iterator
from dataclasses import astuple, dataclass, fields, replace

from indexer.store import recordings
from indexer.store.part import Frame, Imported, Part
from indexer.store.snapshot import Row, Snapshot
from sdr.common.time import Frames

SCRIPT, CORRECTION = "script", "correction"
# They refer to the recording and not to its tracks, so that they outlive decoding it again.
SCHEMA = """
CREATE TABLE texts (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    recording INTEGER NOT NULL REFERENCES recordings ON DELETE CASCADE,
    track INTEGER NOT NULL,
    kind TEXT NOT NULL,
    text TEXT NOT NULL,
    name TEXT NOT NULL,
    size INTEGER NOT NULL,
    modified INTEGER NOT NULL,
    added INTEGER NOT NULL,
    start INTEGER NOT NULL,
    end INTEGER NOT NULL,
    speaker TEXT NOT NULL,
    checksum INTEGER NOT NULL
);
CREATE INDEX texts_by_recording ON texts (recording);
"""


@dataclass(frozen=True)
class GivenText:
    id: int  # 0 until it is stored; later texts have higher ones
    recording: int
    track: int
    kind: str  # SCRIPT or CORRECTION
    text: str  # a script's whole file, or the words of a correction
    name: str = ""  # of a script's file, whose ending tells its format
    size: int = 0  # of that file, if it lies beside the recording
    modified: int = 0  # of that file, in nanoseconds
    added: int = 0  # nanoseconds since 1970
    start: Frames = 0  # of the stretch that a correction replaces
    end: Frames = 0
    speaker: str = ""


def of_recording(db: Snapshot, recording: int) -> list[GivenText]:
    """Those of all its tracks, oldest first."""
    rows = db.select("texts", "WHERE recording = ? ORDER BY id", (recording,))
    return [GivenText(*row) for row in rows]


def write(db: Snapshot, text: GivenText) -> int:
    """Adds it if its id is 0, and otherwise updates it. Returns its id. Nothing is mixed in."""
    remove(db, number := text.id or db.next_id("texts"))
    db.put("texts", astuple(replace(text, id=number)))
    return number


def remove(db: Snapshot, number: int) -> None:
    db.execute("DELETE FROM texts WHERE id = ?", (number,))
    db.renew("texts")


def _exported(db: Snapshot) -> Iterator[Row]:
    names = recordings.names(db)
    return ((names[owner], *rest) for _, owner, *rest in db.select("texts", "ORDER BY id"))


def _merge(db: Snapshot, rows: list[Row], imported: Imported) -> None:
    """A recording that the archive had keeps its own transcript, and so its own texts."""
    for name, *rest in rows:
        if imported.ids[name] in imported.new:
            write(db, GivenText(0, imported.ids[name], *rest))


_COLUMNS: dict[str, type] = {"recording": str} | {f.name: f.type for f in fields(GivenText)[2:]}  # type: ignore[assignment]
PART = Part(SCHEMA, frames=(Frame("texts", _COLUMNS, _exported, _merge),))
