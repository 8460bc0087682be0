"""Stretches of a recording's audio, cut on the clock that its hits use."""

import io
import wave

import numpy as np

from indexer.store import tracks
from indexer.store.database import Database
from indexer.store.recordings import Recording, printable
from sdr.audio.stream import read_stretch
from sdr.common.arrays import Floats
from sdr.common.errors import MediaError, SdrError
from sdr.common.time import Seconds

LONGEST_CLIP: Seconds = 300
QUIET = 0.1  # a clip whose peak is lower is raised to this


def audio_problem(recording: Recording) -> str | None:
    """`none`, `missing` or `changed`, if its audio cannot be played."""
    if not recording.audio:
        return "none"
    try:
        size = recording.audio_path.stat().st_size
    except (OSError, ValueError):
        return "missing"
    # One that has grown is still being recorded, and its times hold.
    return "changed" if recording.audio == recording.path and size < recording.size else None


def read_clip(
    database: Database,
    recording: Recording,
    start: Seconds,
    end: Seconds,
    rate: int,
    track: int = 0,
) -> Floats:
    if not 0 <= start < end or end - start > LONGEST_CLIP:
        raise SdrError(f"A clip must end after it starts, and last at most {LONGEST_CLIP} seconds.")
    if start >= recording.duration:
        raise SdrError(f"The recording ends at {recording.duration} seconds.")
    if audio_problem(recording):
        raise MediaError(f"The audio is not at {printable(recording.audio or recording.path)}.")
    with database.reading() as db:
        row = tracks.get(db, recording.id, track)
    return read_stretch(recording.audio_path, start, end, row.stream, row.seek_points, rate)


def as_wav(samples: Floats, rate: int) -> bytes:
    """WAV has no encoder delay, so it starts on the very sample, and every browser plays it."""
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
