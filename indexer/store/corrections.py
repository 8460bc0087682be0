"""What people typed over a transcript, in order. It outlives decoding the recording again."""

from collections.abc import Iterator
from dataclasses import asdict, astuple, dataclass, fields, replace
from itertools import groupby
from typing import Any

from indexer.store import recordings
from indexer.store.part import ExportTable, Imported, Part
from indexer.store.snapshot import Row, Snapshot
from sdr.common.time import LATEST, Seconds, clock

TEXT, SPEAKER = "text", "speaker"
SLACK: Seconds = 0.1  # by which the times of neighbouring lines may overlap
SCHEMA = """
CREATE TABLE corrections (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    recording INTEGER NOT NULL REFERENCES recordings ON DELETE CASCADE,
    track INTEGER NOT NULL,
    start REAL NOT NULL,
    end REAL NOT NULL,
    field TEXT NOT NULL,
    was TEXT NOT NULL,
    value TEXT NOT NULL,
    made TEXT NOT NULL,
    checksum INTEGER NOT NULL
);
CREATE INDEX corrections_by_recording ON corrections (recording);
"""


@dataclass(frozen=True)
class Correction:
    id: int  # 0 until it is stored; later ones have higher ones
    recording: int
    track: int
    start: Seconds
    end: Seconds
    field: str  # TEXT or SPEAKER
    was: str
    value: str
    made: str  # in UTC, as ISO 8601

    def overlaps(self, other: "Correction") -> bool:
        """Whether the later of the two would change what the earlier wrote."""
        shared = min(self.end, other.end) - max(self.start, other.start)
        shortest = min(self.end - self.start, other.end - other.start)
        same = (self.track, self.field) == (other.track, other.field)
        return same and shared > min(SLACK, shortest / 2)

    def as_json(self) -> dict[str, Any]:
        return asdict(self)


def of_recording(db: Snapshot, recording: int) -> list[Correction]:
    """Those of all its tracks, oldest first."""
    rows = db.select("corrections", "WHERE recording = ? ORDER BY id", (recording,))
    return [Correction(*row) for row in rows]


def write(db: Snapshot, correction: Correction) -> Correction:
    """Adds it if its id is 0, and otherwise updates it. indexer.texts.layers mixes it in."""
    correction = replace(correction, id=correction.id or db.next_id("corrections"))
    remove(db, correction.id)
    db.put("corrections", astuple(correction))
    return correction


def remove(db: Snapshot, number: int) -> None:
    db.execute("DELETE FROM corrections WHERE id = ?", (number,))
    db.renew("texts")


def _exported(db: Snapshot) -> Iterator[Row]:
    names, rows = recordings.names(db), db.select("corrections", "ORDER BY recording, id")
    return ((names[owner], *rest) for _, owner, *rest in rows)


def _merge(db: Snapshot, rows: list[Row], imported: Imported) -> None:
    """One that would undo a correction which its maker never saw is refused, and reported."""
    for name, group in groupby(rows, key=lambda row: row[0]):
        recording = imported.ids[name]
        theirs = [Correction(0, recording, *row[1:]) for row in group]
        ours = {replace(each, id=0) for each in of_recording(db, recording)}
        unseen = ours - set(theirs)
        for new in (each for each in theirs if each not in ours):
            if new.field not in (TEXT, SPEAKER) or not 0 <= new.start < new.end < LATEST:
                raise ValueError(f"a correction of {name} is not valid")
            rivals = {each.value for each in unseen if each.overlaps(new)}
            if not rivals:
                write(db, new)
                imported.retexted.update({recording} - imported.new)
            elif rivals != {new.value}:
                imported.conflicts.append(
                    f"{name} at {clock(new.start)} was corrected here to “{min(rivals)}”, "
                    f"so “{new.value}” is not taken."
                )


_COLUMNS: dict[str, Any] = {field.name: field.type for field in fields(Correction)[1:]}
PART = Part(
    SCHEMA, exported=(ExportTable("corrections", _COLUMNS | {"recording": str}, _exported, _merge),)
)
