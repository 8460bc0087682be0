"""Who speaks when. The tokens of transcripts say the same, but these rows are quick to search."""

import json
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import TYPE_CHECKING, NamedTuple

from indexer.store import recordings
from indexer.store.part import ExportTable, Imported, Part
from indexer.store.snapshot import Row, Snapshot
from sdr.common.time import Seconds

if TYPE_CHECKING:
    from sdr.text.tokens import Token

SCHEMA = """
CREATE TABLE turns (
    recording INTEGER NOT NULL REFERENCES recordings ON DELETE CASCADE,
    track INTEGER NOT NULL,
    start REAL NOT NULL,
    end REAL NOT NULL,
    speaker TEXT NOT NULL,
    checksum INTEGER NOT NULL
);
CREATE INDEX turns_by_track ON turns (recording, track);
CREATE INDEX turns_by_speaker ON turns (speaker, start, end);
"""


class Turn(NamedTuple):
    recording: int
    track: int
    start: Seconds
    end: Seconds
    speaker: str


def speakers(db: Snapshot) -> dict[str, Seconds]:
    """How long each one speaks in the whole archive, the longest first."""
    db.verify("turns")
    totals = "SELECT speaker, round(sum(end - start), 2) FROM turns GROUP BY 1 ORDER BY 2 DESC, 1"
    return dict(db.execute(totals))


def of_speakers(db: Snapshot, names: Iterable[str]) -> list[Turn]:
    """In order of recording, track and time."""
    clauses = "WHERE speaker IN (SELECT value FROM json_each(?)) ORDER BY recording, track, start"
    return list(map(Turn._make, db.select("turns", clauses, (json.dumps(list(names)),))))


def write(db: Snapshot, recording: int, track: int, tokens: Sequence["Token"]) -> None:
    """Replaces a track's turns with those of its transcript."""
    db.execute("DELETE FROM turns WHERE recording = ? AND track = ?", (recording, track))
    for speaker, group in groupby(tokens, key=lambda token: token.speaker):
        if speaker:
            turn = list(group)
            db.put("turns", Turn(recording, track, turn[0].start, turn[-1].end, speaker))
    db.renew("texts")


def forget(db: Snapshot, recording: int) -> None:
    db.execute("DELETE FROM turns WHERE recording = ?", (recording,))


def _exported(db: Snapshot) -> Iterator[Row]:
    names, rows = recordings.names(db), db.select("turns", "ORDER BY recording, track, start")
    return ((names[owner], *rest) for owner, *rest in rows)


def _merge(db: Snapshot, rows: list[Row], imported: Imported) -> None:
    for name, *rest in rows:
        if imported.ids[name] in imported.new:
            db.put("turns", Turn(imported.ids[name], *rest))
    db.renew("texts")


_COLUMNS = Turn.__annotations__ | {"recording": str}
PART = Part(SCHEMA, exported=(ExportTable("turns", _COLUMNS, _exported, _merge),))
