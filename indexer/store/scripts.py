"""Each recording's script, as it was read. It outlives decoding the recording again."""

from collections.abc import Iterator
from dataclasses import asdict, astuple, dataclass, fields
from typing import TYPE_CHECKING, Any

from indexer.store import recordings
from indexer.store.part import ExportTable, Imported, Part
from indexer.store.snapshot import Row, Snapshot

if TYPE_CHECKING:
    from sdr.text.script import Script

SCHEMA = """
CREATE TABLE scripts (
    recording INTEGER PRIMARY KEY REFERENCES recordings ON DELETE CASCADE,
    file TEXT NOT NULL,
    beside TEXT NOT NULL,
    files TEXT NOT NULL,
    matched REAL NOT NULL,
    covered REAL NOT NULL,
    content TEXT NOT NULL,
    checksum INTEGER NOT NULL
);
"""


@dataclass(frozen=True)
class ScriptMatch:
    """How a script fits its recording. Both shares are 0 if it matches nothing."""

    file: str
    matched: float  # the share of the script that the audio bears out
    covered: float  # and the share of the speech that it accounts for

    def as_json(self) -> dict[str, Any]:
        return asdict(self)


@dataclass(frozen=True)
class ScriptRow:
    recording: int
    file: str  # its name
    beside: str  # the path of the recording's file when it was found there; empty if uploaded
    files: str  # the names, sizes and times of all the texts that lay there then
    matched: float = 0.0
    covered: float = 0.0
    content: str = ""  # from Script.pack; empty if a person took it off while its file stays

    @property
    def match(self) -> ScriptMatch:
        return ScriptMatch(self.file, self.matched, self.covered)

    @property
    def script(self) -> "Script | None":
        from sdr.text.script import Script

        return Script.unpack(self.content) if self.content else None


def find(db: Snapshot, recording: int) -> ScriptRow | None:
    row = db.find("scripts", recording=recording)
    return ScriptRow(*row) if row else None


def origins(db: Snapshot) -> dict[int, tuple[str, str]]:
    """Each script's `beside` and `files`, by recording, without reading its content."""
    db.verify("scripts")
    rows = db.execute("SELECT recording, beside, files FROM scripts")
    return {recording: (beside, files) for recording, beside, files in rows}


def write(db: Snapshot, row: ScriptRow) -> None:
    """Only stores it: indexer.texts.layers mixes it in."""
    remove(db, row.recording)
    db.put("scripts", astuple(row))


def remove(db: Snapshot, recording: int) -> None:
    db.execute("DELETE FROM scripts WHERE recording = ?", (recording,))
    db.renew("texts")


def _exported(db: Snapshot) -> Iterator[Row]:
    names = recordings.names(db)
    return ((names[owner], *rest) for owner, *rest in db.select("scripts", "ORDER BY recording"))


def _merge(db: Snapshot, rows: list[Row], imported: Imported) -> None:
    """A recording that has a script keeps it."""
    for name, *rest in rows:
        row = ScriptRow(imported.ids[name], *rest)
        script, own = row.script, find(db, row.recording)
        if not own:
            write(db, row)
            imported.retexted.update({row.recording} - imported.new)
        elif script and own.content != row.content:
            imported.conflicts.append(f"{name} keeps its own text, and does not take {row.file}.")


_COLUMNS: dict[str, Any] = {field.name: field.type for field in fields(ScriptRow)}
PART = Part(
    SCHEMA, exported=(ExportTable("scripts", _COLUMNS | {"recording": str}, _exported, _merge),)
)
