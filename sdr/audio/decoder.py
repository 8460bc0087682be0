"""Decodes one audio stream, whatever state it is in, and notes what could not be decoded."""

import contextlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import av
import numpy as np

from sdr.audio.containers import ogg_links
from sdr.audio.formats import bytes_at
from sdr.audio.omissions import find_omission
from sdr.audio.packets import BARE_FORMATS, STREAMING_FORMATS, Part, resume
from sdr.audio.timeline import MOST_SILENCE, ClockStart, Decoded, Event, Gap, SeekPoint, Timeline
from sdr.common.arrays import Floats
from sdr.common.errors import MediaError
from sdr.common.time import SAMPLE_RATE, Samples

BLOCK_SAMPLES = 4 * SAMPLE_RATE
LARGEST_FRAME_BYTES = 1800
LONGEST_BROADCAST_GAP: Samples = 10 * SAMPLE_RATE  # FFmpeg's own threshold for a jump in a clock
SMALLEST_PART = 1 << 14  # bytes
AMR_FRAME: Samples = SAMPLE_RATE // 50
FIRST_AMR_PAUSE_TYPE = {"amrnb": 8, "amrwb": 9}  # frames of comfort noise, or of no data
UNDECODABLE = "none of its audio can be decoded"


class Decoder:
    """Iterating yields blocks with a row a channel, and fills in `timeline`.

    It runs FFmpeg, so it is for isolated jobs only.
    """

    def __init__(
        self, path: Path, stream: int, rate: int = SAMPLE_RATE, point: SeekPoint | None = None
    ) -> None:
        self.path, self.stream, self.rate = path, stream, rate
        self.resumed = resume(path, stream, point) if point and point.byte else None
        self.timeline = Timeline(self.resumed.position if self.resumed else 0)
        self.codec = ""  # its name, once decoding has begun
        self._reached = 0  # the byte after the last packet that was decoded

    def __iter__(self) -> Iterator[Floats]:
        resampler = _Resampler(self.rate)
        for piece in self.frames():
            yield from resampler.silence(piece) if isinstance(piece, int) else resampler.add(piece)
        yield from resampler.flush()

    def frames(self) -> Iterator[Any]:
        """PyAV's frames as they are, and between them the lengths of silences."""
        first = self.resumed.part if self.resumed else Part(self.path, self.stream)
        with first.container:
            yield from self.timeline.place(self._events(first))
            if not self._reached:
                self.timeline.omissions += [UNDECODABLE] * bool(self.timeline.damage)
            elif omission := find_omission(self.path, first, self.timeline.position, self._reached):
                self.timeline.omissions.append(omission)
                self.timeline.note_damage()

    def _events(self, first: Part) -> Iterator[Event]:
        jumpy = first.container.format.flags & av.format.Flags.ts_discont.value
        longest_gap = LONGEST_BROADCAST_GAP if jumpy and first.format != "ogg" else MOST_SILENCE
        stated = first.container.start_time, first.container.duration
        origin, length = ((time or 0) * SAMPLE_RATE // av.time_base for time in stated)
        yield ClockStart(None if self.resumed else origin, longest_gap, length)
        yield from self._decode(first, self.resumed.run_up if self.resumed else [])
        for start in self._later_starts(first):
            try:
                part = Part(self.path, self.stream, start, first.format)
                with part.container:
                    yield ClockStart(None, longest_gap)
                    yield from self._decode(part, [])
            except MediaError as error:
                if first.format == "ogg" and not self.stream:
                    yield Gap(cause=str(error))

    def _later_starts(self, first: Part) -> Iterator[int]:
        """The bytes at which to open the file again, each after the last part has been decoded."""
        if first.format == "ogg":
            yield from (link.start for link in ogg_links(self.path) if link.start > first.start)
        elif first.format in STREAMING_FORMATS - BARE_FORMATS:
            # A broadcast may go on under another packet identifier, or in another codec.
            start, size = first.start, self.path.stat().st_size
            while start < self._reached < size - SMALLEST_PART:
                start = self._reached
                yield start

    def _decode(self, part: Part, run_up: list[Any]) -> Iterator[Event]:
        decode = _decoding(self.path, part.stream)
        self.codec = part.stream.codec_context.name
        for packet in run_up:
            with contextlib.suppress(av.FFmpegError):
                decode(packet)
        losses = _BareLosses(self.path) if part.format in BARE_FORMATS else None
        pause_type, previous = FIRST_AMR_PAUSE_TYPE.get(self.codec), None
        for packet in part:
            byte = part.byte_of(packet)
            if pause_type and packet and packet.size and bytes(packet)[0] >> 3 & 15 >= pause_type:
                self._reached = (byte or 0) + packet.size
                yield Gap(AMR_FRAME, is_damage=False)  # FFmpeg would take it for an error
                continue
            try:
                frames = None if packet is None else decode(packet)
            except av.FFmpegError:
                frames = None
            if losses and byte is not None:
                yield from losses.before(packet, frames)
            elif frames is None:
                yield Gap()
            for frame in frames or ():
                timed = frame.pts is not None and not losses
                stamp = part.samples_of(frame.pts) if timed else None
                yield Decoded(frame, byte if byte != previous else None, stamp)
                previous = byte
            if frames:
                self._reached = max(self._reached, (byte or 0) + packet.size, 1)
            previous = byte


class _BareLosses:
    """Estimates lost time from lost bytes, in a stream that has no timestamps."""

    def __init__(self, path: Path) -> None:
        self.path, self.read_to = path, 0
        self.bytes = self.samples = self.packets = 0  # of those that were sound

    def before(self, packet: Any, frames: list[Any] | None) -> Iterator[Gap]:
        decoded = sum(frame.samples * SAMPLE_RATE // frame.sample_rate for frame in frames or ())
        first, self.read_to = min(self.read_to or packet.pos, packet.pos), packet.pos + packet.size
        size = self.read_to - first
        usual = max(LARGEST_FRAME_BYTES, 3 * self.bytes / (self.packets or 1))
        if self.samples and (frames is None or size > usual):
            if not _holds_tag(bytes_at(self.path, first, min(size, 1 << 16))):
                yield Gap(max(size * self.samples // self.bytes - decoded, 0))
        elif decoded:
            self.bytes += packet.size
            self.samples += decoded
            self.packets += 1


def _holds_tag(packet: bytes) -> bool:
    """Joined MP3 files have tags between their frames, which take no time."""
    return packet.startswith((b"TAG", b"APETAGEX")) or any(
        b"ID3" + bytes([version, 0]) in packet for version in (2, 3, 4)
    )


def _decoding(path: Path, stream: Any) -> Callable[[Any], list[Any]]:
    """The function that turns a stream's packet into frames."""
    stated = stream.codec_context
    if stated is None:
        raise MediaError("its audio is in a format that FFmpeg cannot decode")
    if not (stated.name.endswith("le") and bytes_at(path, 0, 4) == b"RIFX"):
        return stream.decode
    # FFmpeg takes big-endian WAV for little-endian, and would give noise.
    swapped: Any = av.CodecContext.create(f"{stated.name[:-2]}be", "r")
    swapped.sample_rate, swapped.layout = stated.sample_rate, stated.layout
    return swapped.decode


class _Resampler:
    """Turns frames of any rate, layout and sample format into blocks of floats at one rate."""

    def __init__(self, rate: int) -> None:
        self.rate, self.channels = rate, 1
        self.resampler: Any = None
        self.shape: tuple[int, str, str] | None = None
        self.short = 0  # by how much the output lags the clock, in samples times 16,000
        self.taken = 0  # samples of the present shape

    def add(self, frame: Any) -> Iterator[Floats]:
        shape = (frame.sample_rate, frame.layout.name, frame.format.name)
        if shape != self.shape:
            yield from self.flush()
            self.shape, self.channels = shape, frame.layout.nb_channels
            self.resampler = av.AudioResampler("flt", rate=self.rate, frame_size=BLOCK_SAMPLES)
        frame.pts = None
        self.taken += frame.samples
        yield from map(self._rows, self.resampler.resample(frame))

    def flush(self) -> Iterator[Floats]:
        if self.shape:
            yield from map(self._rows, self.resampler.resample(None))
            self.short += self.taken * self.rate * SAMPLE_RATE // self.shape[0]
            self.shape, self.taken = None, 0

    def silence(self, length: Samples) -> Iterator[Floats]:
        """Also makes up for what resampling rounded away, which would add up over many gaps."""
        yield from self.flush()
        self.short += length * self.rate
        while (count := min(self.short // SAMPLE_RATE, BLOCK_SAMPLES)) > 0:
            self.short -= count * SAMPLE_RATE
            yield np.zeros((self.channels, count), np.float32)

    def _rows(self, block: Any) -> Floats:
        self.short -= block.samples * SAMPLE_RATE
        samples = block.to_ndarray().reshape(block.samples, -1).T.copy()
        if not np.isfinite(samples).all():
            np.nan_to_num(samples, copy=False, posinf=0, neginf=0)
        return samples
