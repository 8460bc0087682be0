"""The packets of one audio stream, from its start or from a seek point."""

import contextlib
from collections import deque
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import av

from sdr.audio.containers import ogg_links, open_media
from sdr.audio.formats import bytes_at
from sdr.audio.timeline import SeekPoint, whole_samples
from sdr.common.errors import MediaError
from sdr.common.time import SAMPLE_RATE, Samples, Seconds

MOST_READ_ERRORS = 10_000  # in a row
# These carry no timestamps, so lost bytes are the only trace of lost time.
BARE_FORMATS = {"mp3", "aac", "ac3", "eac3"}
# These can be opened at any byte, and seeking them by time is a guess.
STREAMING_FORMATS = BARE_FORMATS | {"mpegts", "mpeg"}
# Before a seek point, so that the decoder has settled there:
RUN_UP: Seconds = 2
RUN_UP_BYTES = 1 << 15
RUN_UP_PACKETS = 16
LONGEST_PAGE: Samples = 10 * SAMPLE_RATE  # of packets that share one byte position


class Part:
    """A stretch of a file that FFmpeg reads in one go. Most files are a single one.

    Iterating yields its stream's packets, with None wherever one could not be read.
    """

    def __init__(self, path: Path, stream: int, start: int = 0, demuxer: str | None = None) -> None:
        self.path, self.container = path, open_media(path, start, demuxer)
        self.format: str = self.container.format.name
        self.start, self._offset = start, 0
        if self.format == "ogg":
            self.start = self._offset = next(k.start for k in ogg_links(path) if start < k.stop)
        if stream >= len(self.container.streams.audio):
            self.container.close()
            raise MediaError(f"it has no audio track {stream + 1}")
        self.stream = self.container.streams.audio[stream]
        for other in self.container.streams:
            if other is not self.stream:
                other.discard = av.stream.Discard.all
        self.packets = self._demux()

    def __iter__(self) -> Iterator[Any]:
        return self.packets

    def byte_of(self, packet: Any) -> int | None:
        """Where a packet lies in the file, if FFmpeg knows."""
        return None if packet is None or packet.pos is None else self._offset + packet.pos

    def samples_of(self, ticks: int) -> Samples:
        """A timestamp or duration in the stream's own unit, as samples."""
        unit = self.stream.time_base
        return ticks * unit.numerator * SAMPLE_RATE // unit.denominator

    def _demux(self) -> Iterator[Any]:
        errors = read_to = 0
        while errors < MOST_READ_ERRORS:
            try:
                for packet in self.container.demux(self.stream):
                    errors, read_to = 0, self.byte_of(packet) or read_to
                    yield packet
                return
            except av.FFmpegError as error:
                if isinstance(error, OSError):
                    self._check_disk(read_to)
                errors += 1
                yield None
            except IndexError:  # PyAV, at the end of a stream that gained a track midway
                return

    def _check_disk(self, start: int) -> None:
        """Demuxers report damage with the same errors as a failing disk, which fails the file."""
        try:
            bytes_at(self.path, start, 1 << 20)
        except OSError as error:
            raise MediaError(f"reading stopped midway: {error.strerror}") from error


def continues_another(path: Path, stream: int) -> bool:
    """Whether a transport stream's audio stream is only an earlier one under a new identifier."""
    part = Part(path, stream)
    with part.container:
        start = next(filter(None, map(part.byte_of, part)), 0)
        identifier = part.stream.id
    if start < path.stat().st_size // 100:
        return False
    with contextlib.suppress(MediaError), open_media(path, start, "mpegts") as later:
        return identifier in [each.id for each in later.streams.audio[:stream]]
    return False


class Resumed(NamedTuple):
    part: Part
    run_up: list[Any]  # the packets before its first
    position: Samples  # of its first packet


def resume(path: Path, stream: int, point: SeekPoint) -> Resumed | None:
    """The file from the packet at a seek point's byte on, or None if no packet is there.

    Timestamps only make the search quick. They may stand still or restart, and after a seek some
    demuxers make them up from a wrong bit rate.
    """
    for quickly in (True, False):
        with contextlib.suppress(MediaError, av.FFmpegError):
            part = _near(path, stream, point, quickly)
            if found := _skip_to(part, point):
                return found
            part.container.close()
    return None


def _near(path: Path, stream: int, point: SeekPoint, quickly: bool) -> Part:
    part = Part(path, stream)
    if part.format == "ogg" and point.byte not in ogg_links(path)[0]:
        part.container.close()
        part = Part(path, stream, point.byte)
    if quickly and part.format in STREAMING_FORMATS:
        part.container.close()
        part = Part(path, stream, max(point.byte - RUN_UP_BYTES, 0), part.format)
    elif quickly:
        ticks = int(max(point.stamp - RUN_UP, 0) / part.stream.time_base)
        part.container.seek(ticks, stream=part.stream)
    return part


def _skip_to(part: Part, point: SeekPoint) -> Resumed | None:
    run_up = deque[Any](maxlen=RUN_UP_PACKETS)
    # After a seek, packets of plain blocks begin elsewhere, but time is in proportion to bytes.
    in_blocks = part.format != "ogg" and part.format not in STREAMING_FORMATS
    for packet in filter(None, part):
        byte = part.byte_of(packet)
        if byte is None or point.byte >= byte + (packet.size if in_blocks else 1):
            run_up.append(packet)
            continue
        if byte > point.byte:
            return None
        early = part.samples_of(packet.duration or 0) * (point.byte - byte) // packet.size
        if part.format in ("ogg", "matroska,webm", "asf", "rm") and packet.pts is not None:
            # The packets of a page share its byte, and the point may be at a later one.
            later = whole_samples(point.stamp) - part.samples_of(packet.pts)
            early += later if 0 < later < LONGEST_PAGE else 0
        part.packets = chain([packet], part.packets)
        return Resumed(part, list(run_up), whole_samples(point.time) - early)
    return None
