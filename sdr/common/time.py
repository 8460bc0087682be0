"""Time: whole samples or frames inside, seconds at the edges."""

from typing import TYPE_CHECKING, TypeAlias

if TYPE_CHECKING:  # light commands count time too, and must not load numpy
    from sdr.common.arrays import Floats, Ints

Seconds: TypeAlias = float
Samples: TypeAlias = int
Frames: TypeAlias = int

SAMPLE_RATE = 16_000  # Hz
FRAME_RATE = 25  # acoustic frames a second
FRAME_SAMPLES: Samples = SAMPLE_RATE // FRAME_RATE
LATEST: Seconds = 10_000_000  # no recording is this long, so a later time is a mistake


def seconds(frames: Frames) -> Seconds:
    return int(frames) / FRAME_RATE


def nearest_frame(time: Seconds) -> Frames:
    return round(time * FRAME_RATE)


def nearest_frames(times: "Floats") -> "Ints":
    """Seconds as whole frames. Lattices count in seconds, and this is where they are rounded."""
    return (times * FRAME_RATE).round().astype("int64")


def clock(time: Seconds) -> str:
    """`1:02:03`, or `2:03` within the first hour."""
    minutes, second = divmod(int(time), 60)
    hour, minute = divmod(minutes, 60)
    return f"{hour}:{minute:02}:{second:02}" if hour else f"{minute}:{second:02}"
