"""Any media file as samples on one clock: whole, as it is decoded, or a stretch of it."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import av
import numpy as np

from sdr.audio.channels import Block, Mixer, select
from sdr.audio.containers import open_media
from sdr.audio.decoder import UNDECODABLE, Decoder
from sdr.audio.isolation import isolated_items
from sdr.audio.omissions import find_late_track
from sdr.audio.packets import continues_another
from sdr.audio.timeline import SeekPoint, Timeline
from sdr.common.arrays import Floats
from sdr.common.errors import MediaError
from sdr.common.time import SAMPLE_RATE, Samples, Seconds

MOST_STREAMS = 64


class Audio:
    """A file's sound. Iterating yields its first stream as blocks of 16 kHz mono samples."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.timelines: list[Timeline] = []  # one a stream, once all has been read

    def __iter__(self) -> Iterator[Floats]:
        mix = Mixer()
        return (mix(block.samples) for block in self.blocks(first_only=True))

    def blocks(self, first_only: bool = False) -> Iterator[Block]:
        """The blocks of all streams, in order of their starts."""
        for item in isolated_items(_decode_streams, self.path, first_only):
            if isinstance(item, Block):
                yield item
            else:
                self.timelines = item

    @property
    def length(self) -> Samples:
        return max(timeline.position for timeline in self.timelines)

    @property
    def damage(self) -> list[Seconds]:
        """The times at which some stream is damaged, at most one a second."""
        found = sorted(place for timeline in self.timelines for place in timeline.damage)
        apart = [b for a, b in zip([-np.inf, *found], found, strict=False) if b - a > SAMPLE_RATE]
        return [round(place / SAMPLE_RATE, 2) for place in apart]

    @property
    def omissions(self) -> list[str]:
        """Clauses that say what the file holds or announces, and decoding did not give."""
        return [
            f"in audio track {number}, {omission}" if len(self.timelines) > 1 else omission
            for number, timeline in enumerate(self.timelines, 1)
            for omission in timeline.omissions
        ]


def _decode_streams(path: Path, first_only: bool) -> Iterator[Block | list[Timeline]]:
    """Each stream is read by itself, so memory does not depend on how they are interleaved."""
    count, is_broadcast = 1, False
    if not first_only:
        with open_media(path) as container:
            count, is_broadcast = len(container.streams.audio), container.format.name == "mpegts"
    if count > MOST_STREAMS:
        raise MediaError(f"it is over the limit of {MOST_STREAMS} audio tracks")
    decoders = [Decoder(path, stream) for stream in range(count)]
    blocks = [iter(decoder) for decoder in decoders]
    sent = {n: 0 for n in range(count) if not (n and is_broadcast and continues_another(path, n))}
    while sent:
        stream = min(sent, key=sent.__getitem__)
        try:
            samples = next(blocks[stream], None)
        except MediaError as error:
            if sent[stream]:  # the disk's fault, so that another try may give it all
                raise
            samples, decoders[stream].timeline = None, Timeline(0, [0], [], [str(error)])
        if samples is None:
            del sent[stream]
        else:
            yield Block(stream, sent[stream], samples)
            sent[stream] += samples.shape[1]
    timelines = [decoder.timeline for decoder in decoders]
    if not any(timeline.position for timeline in timelines):
        raise MediaError(next(iter(timelines[0].omissions), UNDECODABLE))
    if is_broadcast and (omission := find_late_track(path, count)):
        timelines[0].omissions.append(omission)
    yield timelines


def read_audio(path: Path) -> Floats:
    """The first stream of a short file, whole, as 16 kHz mono samples."""
    return np.concatenate([np.zeros(0, np.float32), *Audio(path)])


def read_stretch(
    path: Path,
    start: Seconds,
    end: Seconds,
    stream: int = 0,
    seek_points: Sequence[SeekPoint] = (),
    rate: int = SAMPLE_RATE,
    channels: Sequence[int] = (),
) -> Floats:
    """Part of a file as mono samples, mixed from `channels`, or from all if none is named.

    With the seek points of an earlier pass, the time that this takes does not depend on `start`.
    """
    point = seek_point_before(start, seek_points)
    blocks, mix = isolated_items(decode_stretch, path, start, end, stream, point, rate), Mixer()
    chosen = (select(block, channels) for block in blocks)
    return np.concatenate([np.zeros(0, np.float32), *(mix(rows) for rows in chosen if rows.size)])


def seek_point_before(start: Seconds, seek_points: Sequence[SeekPoint]) -> SeekPoint | None:
    return max((point for point in seek_points if point.time <= start - 0.5), default=None)


def decode_stretch(
    path: Path, start: Seconds, end: Seconds, stream: int, point: SeekPoint | None, rate: int
) -> Iterator[Floats]:
    """An isolated job. Yields blocks with a row a channel, and empty ones until `start`."""
    decoder = Decoder(path, stream, rate, point)
    position = decoder.timeline.position * rate // SAMPLE_RATE
    first, last = round(start * rate), round(end * rate)
    for block in decoder:
        yield block[:, max(first - position, 0) : max(last - position, 0)]
        position += block.shape[1]
        if position >= last:
            return


def mono_frame(samples: Floats) -> Any:
    """16 kHz mono samples as a frame for FFmpeg's encoders and filters."""
    frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(samples[None], "f4"), "flt", "mono")
    frame.sample_rate = SAMPLE_RATE
    return frame
