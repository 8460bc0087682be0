"""Hits arranged for a page: by recording, with the airings of the same audio in one row."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from indexer.search.hits import Hit
from indexer.search.repeats import fold_airings
from indexer.store import recordings, tracks
from indexer.store.recordings import Recording
from indexer.store.snapshot import Snapshot
from webui.api.audio import audio_problem
from webui.formatting import track_names


@dataclass
class Group:
    """A recording, and the rows that begin with a hit in it."""

    recording: Recording
    track_names: list[str]
    audio_problem: str | None
    rows: list[list[Hit]] = field(default_factory=list)


@dataclass(frozen=True)
class Listing:
    groups: list[Group]  # in the order of their first hits
    of_recording: dict[int, Group]  # by id; also those that only hold a later airing


def listing(db: Snapshot, hits: Sequence[Hit], folded: bool = True) -> Listing:
    known = {}
    for number in {hit.recording_id for hit in hits}:
        recording = recordings.get(db, number)
        names = track_names(tracks.of_recording(db, number))
        known[number] = Group(recording, names, audio_problem(recording, quick=True))
    rows = fold_airings(db, hits) if folded else [[hit] for hit in hits]
    for row in sorted(rows, key=lambda row: row[0].start):
        known[row[0].recording_id].rows.append(row)
    return Listing([known[n] for n in dict.fromkeys(row[0].recording_id for row in rows)], known)
