"""A stretch of one track for listening, cut on the clock that its hits use."""

import io
import wave
from collections.abc import Sequence

import numpy as np

from indexer.clips.source import check_audio, check_times
from indexer.store import tracks
from indexer.store.database import Database
from indexer.store.recordings import Recording
from indexer.store.tracks import TrackRow
from sdr.common.arrays import Floats
from sdr.common.time import Seconds

LONGEST_PLAYED: Seconds = 300
QUIET = 0.1  # a clip whose peak is lower is raised to this


def track_name(rows: Sequence[TrackRow], number: int) -> str:
    """Such as `track 2` or `channel 1`: what tells it from the recording's others, if any."""
    row, parts = rows[number], []
    if any(other.stream != row.stream for other in rows):
        parts.append(f"track {row.stream + 1}")
    if sum(other.stream == row.stream for other in rows) > 1:
        numbers = "+".join(str(channel + 1) for channel in row.channels)
        parts.append(f"channel {numbers}" if numbers else "all channels")
    return ", ".join(parts)


def read_clip(
    database: Database,
    recording: Recording,
    start: Seconds,
    end: Seconds,
    rate: int,
    track: int = 0,
) -> Floats:
    """Mono samples, mixed from the track's own channels."""
    from sdr.audio.stream import read_stretch

    check_times(recording, start, end, LONGEST_PLAYED)
    check_audio(recording)
    with database.reading() as db:
        row = tracks.get(db, recording.id, track)
    path = recording.audio_path
    return read_stretch(path, start, end, row.stream, row.seek_points, rate, row.channels)


def as_wav(samples: Floats, rate: int) -> bytes:
    """A WAV file. Having no encoder delay, it starts on the very sample in every browser."""
    peak = max(float(np.abs(samples).max(initial=0)), 1e-4)
    gain = min(max(peak, QUIET), 1) / peak
    buffer = io.BytesIO()
    with wave.open(buffer, "wb") as file:
        file.setparams((1, 2, rate, 0, "NONE", ""))
        file.writeframes((samples * (gain * 32767)).astype("<i2").tobytes())
    return buffer.getvalue()


def peaks(samples: Floats, count: int) -> list[float]:
    """The loudest sample in each of `count` equal parts, scaled so that the highest is one."""
    parts = np.abs(np.pad(samples, (0, count - len(samples) % count))).reshape(count, -1).max(1)
    return (parts / max(parts.max(), 1e-6)).astype(float).round(2).tolist()
