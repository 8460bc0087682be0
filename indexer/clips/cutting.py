"""A hit or a stretch as a WAV file, whose tags say where it came from."""

import re
from dataclasses import dataclass
from typing import IO, TYPE_CHECKING

from indexer.clips.playing import track_name
from indexer.clips.source import check_audio, check_times
from indexer.store import passages, recordings, tracks
from indexer.store.database import Database
from indexer.store.recordings import Recording, printable
from sdr.common.errors import MediaError, SdrError
from sdr.common.time import Seconds, clock

if TYPE_CHECKING:
    from indexer.search.hits import Hit

LONGEST_CLIP: Seconds = 3600
MARGIN: Seconds = 2  # before and after a hit
LONGEST_LABEL = 200  # characters
LONGEST_STEM = 150  # bytes


@dataclass(frozen=True)
class Clip:
    recording: Recording
    track: int
    start: Seconds
    end: Seconds
    marked: tuple[Seconds, Seconds]  # the hit or stretch itself, without the margins
    label: str  # its words, on one line

    @property
    def file_name(self) -> str:
        return f"{file_stem(self.recording.name)} {self.start:.1f}-{self.end:.1f}.wav"


def file_stem(name: str) -> str:
    """A recording's name as every file system takes it. Of a long one, the end is kept."""
    safe = re.sub(r'[\0-\x1f<>:"/\\|?*]', "_", name).encode("utf-8", "replace")
    return safe[-LONGEST_STEM:].decode("utf-8", "ignore").strip(". ") or "_"


def of_stretch(
    database: Database,
    name: str | int,
    start: Seconds,
    end: Seconds,
    track: int = 0,
    margin: Seconds = 0,
    label: str | None = None,
) -> Clip:
    """A stretch of the recording with that name or id. Its label is by default its transcript."""
    if not 0 <= margin <= LONGEST_CLIP:
        raise SdrError(f"The margin must be from 0 to {LONGEST_CLIP} seconds.")
    with database.reading() as db:
        recording = recordings.get(db, name)
        tracks.get(db, recording.id, track)
        end = min(end, recording.duration) if start < recording.duration else end
        check_times(recording, start, end, LONGEST_CLIP)
        if label is None:
            spoken = passages.transcript(db, recording.id, track, start, end)
            label = "".join(token.written for token in spoken)
    label = " ".join(label.split())
    label = label if len(label) <= LONGEST_LABEL else f"{label[: LONGEST_LABEL - 1]}…"
    first, last = max(start - margin, 0), min(end + margin, recording.duration)
    return Clip(recording, track, first, last, (start, end), label)


def of_hit(database: Database, hit: "Hit", margin: Seconds | None = None) -> Clip:
    margin = MARGIN if margin is None else margin
    return of_stretch(database, hit.recording_id, hit.start, hit.end, hit.track, margin, hit.text)


def write_clip(database: Database, clip: Clip, file: IO[bytes]) -> Seconds:
    """Writes it to a seekable file with all its stream's channels, and returns its length."""
    from sdr.audio.cutting import write_wav

    recording = clip.recording
    check_audio(recording)
    with database.reading() as db:
        rows = tracks.of_recording(db, recording.id)
    row, tags = rows[clip.track], _tags(clip, track_name(rows, clip.track))
    try:
        return write_wav(
            file, recording.audio_path, clip.start, clip.end, row.stream, row.seek_points, tags
        )
    except MediaError as error:
        raise MediaError(f"{printable(recording.audio)}: {error}.") from error


def _tags(clip: Clip, track: str) -> dict[str, str]:
    """A clip's tags. They name the file but not its folder, since clips are handed on."""
    recording, times = clip.recording, f"{clock(clip.start)}-{clock(clip.end)}"
    source = ", ".join(filter(None, [printable(recording.audio_path.name), track]))
    origin = f"From {recording.name} ({source}), {clip.start:.2f}-{clip.end:.2f} s."
    tags = {
        "title": f"{recording.title or recording.name} {times}",
        "album": recording.programme,
        "artist": recording.station,
        "date": recording.date,
        "comment": f"{origin} Transcript: {clip.label}" if clip.label else origin,
    }
    return {name: text.replace("\0", "") for name, text in tags.items() if text}
