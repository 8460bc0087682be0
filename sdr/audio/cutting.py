"""Copies a stretch of a recording into a WAV file, at its own rate and with all its channels."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import IO, NamedTuple

import av
import numpy as np

from sdr.audio.channels import select
from sdr.audio.decoder import Decoder
from sdr.audio.isolation import isolated_items
from sdr.audio.stream import decode_stretch, seek_point_before
from sdr.audio.timeline import SeekPoint, whole_samples
from sdr.common.errors import MediaError
from sdr.common.time import Seconds

DEEP_PCM = ("pcm_s24", "pcm_s32", "pcm_f")  # codecs with more than 16 bits, besides those in s32


class Shape(NamedTuple):
    rate: int  # Hz
    layout: str
    channels: int
    bits: int


def write_wav(
    file: IO[bytes],
    path: Path,
    start: Seconds,
    end: Seconds,
    stream: int,
    seek_points: Sequence[SeekPoint],
    tags: Mapping[str, str],
) -> Seconds:
    """Writes a Broadcast WAV to a seekable file, and returns its length.

    `tags` have FFmpeg's names. The time code is `start`, so that editors can put it back in place.
    """
    point = seek_point_before(start, seek_points)
    shape = next(filter(None, isolated_items(_shape_at, path, start, stream, point)), None)
    if shape is None:
        raise MediaError(f"its sound ends before {start:g} seconds")
    written = 0
    with av.open(file, "w", "wav", container_options={"write_bext": "1", "rf64": "auto"}) as wav:
        wav.metadata.update(tags, time_reference=str(round(start * shape.rate)))
        track: av.AudioStream = wav.add_stream(
            f"pcm_s{shape.bits}le", shape.rate, layout=shape.layout
        )  # type: ignore[assignment]
        for block in isolated_items(decode_stretch, path, start, end, stream, point, shape.rate):
            if block.size:
                packed = np.ascontiguousarray(select(block, range(shape.channels)).T).reshape(1, -1)
                frame = av.AudioFrame.from_ndarray(packed, "flt", shape.layout)
                frame.sample_rate, frame.pts = shape.rate, written
                wav.mux(track.encode(frame))
                written += frame.samples
        wav.mux(track.encode())
    return written / shape.rate


def _shape_at(
    path: Path, start: Seconds, stream: int, point: SeekPoint | None
) -> Iterator[Shape | None]:
    """An isolated job. A stream may change its shape, so the header is not asked."""
    decoder = Decoder(path, stream, point=point)
    for count, frame in enumerate(decoder.frames()):
        if not isinstance(frame, int) and decoder.timeline.position > whole_samples(start):
            is_deep = frame.format.name.startswith("s32") or decoder.codec.startswith(DEEP_PCM)
            layout = frame.layout
            yield Shape(frame.sample_rate, layout.name, layout.nb_channels, 24 if is_deep else 16)
        elif count % 1000 == 999:
            yield None  # a sign of life
