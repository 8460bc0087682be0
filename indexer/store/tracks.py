"""A recording's tracks, each with its network, transcript, seek points and lattices.

Tracks are numbered from 0, the main one. Until a text is mixed into one, what is searched is the
machine's own work. From then on that work is kept aside too, so that the text can be changed or
removed without decoding.
"""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from indexer.store import extents, passages, recordings
from indexer.store.extents import SEARCHED, SET_ASIDE
from indexer.store.part import Part
from indexer.store.recordings import Recording
from indexer.store.snapshot import DamageError, Snapshot
from sdr.audio.timeline import SeekPoint
from sdr.common.errors import SdrError
from sdr.common.time import Seconds
from sdr.lattice.network import Network
from sdr.text.tokens import Token
from sdr.text.transcription import Track

SCHEMA = """
CREATE TABLE tracks (
    recording INTEGER NOT NULL REFERENCES recordings ON DELETE CASCADE,
    track INTEGER NOT NULL,
    stream INTEGER NOT NULL,
    channels TEXT NOT NULL,  -- JSON
    speech REAL NOT NULL,
    clarity REAL NOT NULL,
    seek_points TEXT NOT NULL,  -- JSON
    lattices INTEGER NOT NULL,
    checksum INTEGER NOT NULL,
    PRIMARY KEY (recording, track)
);
CREATE TABLE lattices (
    recording INTEGER NOT NULL REFERENCES recordings ON DELETE CASCADE,
    track INTEGER NOT NULL,
    place INTEGER NOT NULL,
    lattice BLOB NOT NULL,
    checksum INTEGER NOT NULL
);
CREATE INDEX lattices_by_track ON lattices (recording, track);
"""


@dataclass(frozen=True)
class TrackRow:
    """What is known of a track without reading its passages. The fields are those of `Track`."""

    number: int
    stream: int
    channels: tuple[int, ...]
    speech: Seconds
    clarity: float
    stored_seek_points: str
    lattices: int  # how many were kept

    @property
    def seek_points(self) -> list[SeekPoint]:
        return [SeekPoint(*point) for point in json.loads(self.stored_seek_points)]


def of_recording(db: Snapshot, recording: int) -> list[TrackRow]:
    rows = db.select("tracks", "WHERE recording = ? ORDER BY track", (recording,))
    return [
        TrackRow(number, stream, tuple(json.loads(channels)), *rest)
        for _, number, stream, channels, *rest in rows
    ]


def get(db: Snapshot, recording: int, track: int) -> TrackRow:
    if 0 <= track < len(rows := of_recording(db, recording)):
        return rows[track]
    raise SdrError(f"The recording {recordings.get(db, recording).name} has no track {track}.")


def is_mixed(db: Snapshot, recording: int, track: int) -> bool:
    """Whether a text has been mixed into the track."""
    return extents.find(db, recording, track, SET_ASIDE) is not None


def lattices(db: Snapshot, recording: int, track: int | None = None) -> list[bytes]:
    """The packed lattices of a track, or of them all."""
    kept = sum(row.lattices for row in of_recording(db, recording) if track in (None, row.number))
    clauses = "WHERE recording = ?1 AND (?2 IS NULL OR track = ?2) ORDER BY track, place"
    rows = list(db.select("lattices", clauses, (recording, track)))
    if len(set(rows)) != kept or any(row[0] != recording for row in rows):
        raise DamageError("lattices", db.name_of(recording))
    return [row[-1] for row in rows]


def all_have_lattices(db: Snapshot) -> bool:
    """Whether lattices were kept for every recording with speech, and there is one."""
    spoken = {extent.recording for extent in extents.every(db)}
    return bool(spoken) and spoken <= {row[0] for row in db.select("tracks", "WHERE lattices")}


def as_heard(db: Snapshot, recording: int, track: int) -> Track:
    """The track as recognition gave it, without any text that was mixed in since."""
    row = get(db, recording, track)
    table = SET_ASIDE if is_mixed(db, recording, track) else SEARCHED
    return Track(
        passages.network(db, recording, track, table=table),
        passages.transcript(db, recording, track, table=table),
        row.speech,
        row.clarity,
        row.stream,
        row.channels,
        lattices(db, recording, track),
        row.seek_points,
    )


def all_as_heard(db: Snapshot, recording: int) -> list[Track]:
    return [as_heard(db, recording, row.number) for row in of_recording(db, recording)]


def save(db: Snapshot, recording: Recording, tracks: Sequence[Track]) -> int:
    """Writes a recording with what recognition gave, and returns its id.

    Its given texts are kept, but are no longer mixed in.
    """
    owner = recordings.write_row(db, recording)
    _forget(db, owner)
    for number, track in enumerate(tracks):
        channels, points = (
            json.dumps(each, default=np.generic.item)
            for each in (track.channels, track.seek_points)
        )
        facts = int(track.stream), channels, float(track.speech), float(track.clarity), points
        db.put("tracks", (owner, number, *facts, len(track.lattices)))
        for place, lattice in enumerate(track.lattices):
            db.put("lattices", (owner, number, place, lattice))
        passages.write(db, owner, number, track.network, track.tokens)
    return owner


def save_mixed(
    db: Snapshot, recording: int, track: int, network: Network, tokens: Sequence[Token]
) -> None:
    """Replaces what is searched of a track. The first time, the machine's own is set aside."""
    if not is_mixed(db, recording, track):
        own = as_heard(db, recording, track)
        if not len(own.network):  # nothing was heard that could bear a text out
            return
        passages.write(db, recording, track, own.network, own.tokens, SET_ASIDE)
    passages.write(db, recording, track, network, tokens)


def unmix(db: Snapshot, recording: int, track: int) -> None:
    """Makes the machine's own work what is searched again."""
    if is_mixed(db, recording, track):
        own = as_heard(db, recording, track)
        passages.write(db, recording, track, own.network, own.tokens)
        passages.forget(db, recording, track, SET_ASIDE)


def remove_recording(db: Snapshot, recording: int) -> None:
    """Removes it with every row that refers to it."""
    _forget(db, recording)
    db.execute("DELETE FROM recordings WHERE id = ?", (recording,))
    db.renew("catalogue", "judgements", "texts")


def _forget(db: Snapshot, recording: int) -> None:
    own = "SELECT track, home FROM extents WHERE recording = ?"
    for track, home in db.execute(own, (recording,)).fetchall():
        passages.forget(db, recording, track, home)
    for table in ("lattices", "tracks"):
        db.execute(f"DELETE FROM {table} WHERE recording = ?", (recording,))
    db.renew("passages")


def _from_format_1(db: Snapshot) -> None:
    """A recording had one track, of all the channels of a stream."""
    counts = Counter[int]()
    earliest = "SELECT rowid, recording, lattice FROM old_lattices ORDER BY rowid LIMIT 1"
    while row := db.execute(earliest).fetchone():
        db.execute("DELETE FROM old_lattices WHERE rowid = ?", row[:1])
        db.put("lattices", (row[1], 0, counts[row[1]], row[2]))
        counts[row[1]] += 1
    for recording, stream, speech, clarity, stored in db.execute(
        "SELECT id, track, speech, clarity, coalesce(marks, x'') "
        "FROM old_recordings LEFT JOIN old_marks ON recording = id"
    ):
        rows = np.frombuffer(stored, "<f8", len(stored) // 24 * 3).reshape(-1, 3).tolist()
        points = json.dumps([(time, int(byte), stamp) for time, byte, stamp in rows])
        db.put("tracks", (recording, 0, stream, "[]", speech, clarity, points, counts[recording]))


PART = Part(SCHEMA, _from_format_1)
