"""Any media file as a stream of 16 kHz mono samples on a player's clock."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import av
import numpy as np

from sdr.audio.containers import BARE_FORMATS, Damage, decode_frames, open_media
from sdr.common.arrays import Floats
from sdr.common.errors import MediaError
from sdr.common.time import SAMPLE_RATE, Seconds

BLOCK_SAMPLES = 2 * SAMPLE_RATE
CLOCK_TOLERANCE: Seconds = 0.08
LONGEST_OVERLAP: Seconds = 0.5  # a clock that steps further back has restarted
LONGEST_STREAM_GAP: Seconds = 10  # FFmpeg's own threshold for a jump in a broadcast clock
LONGEST_GAP: Seconds = 6 * 3600
MARK_INTERVAL: Seconds = 20
OPPOSITE_PHASE = -0.3  # correlation
# Seeking these by time is a guess, so they are reopened at a remembered byte.
BYTE_SEEK_FORMATS = BARE_FORMATS | {"mpegts", "mpeg"}


class SeekPoint(NamedTuple):
    """A place from which decoding can resume."""

    time: Seconds
    byte: int
    stamp: Seconds  # the container's own clock there


class Audio:
    """One track of a file. Iterating yields its samples and fills in the attributes."""

    def __init__(
        self,
        path: Path,
        track: int = 0,
        resume: SeekPoint | None = None,
        may_be_empty: bool = False,
        rate: int = SAMPLE_RATE,
    ) -> None:
        self.rate = rate
        self.path, self.track, self.resume, self.may_be_empty = path, track, resume, may_be_empty
        self.position: Seconds = resume.time if resume else 0.0
        self.damage: list[Seconds] = []
        self.marks: list[SeekPoint] = []

    def __iter__(self) -> Iterator[Floats]:
        mixer = _Mixer(self.rate)
        with self._open() as container:
            if self.track >= len(container.streams.audio):
                raise MediaError(f"it has no audio track {self.track + 1}")
            stream = container.streams.audio[self.track]
            heard = False
            for piece in self._on_the_clock(container, stream):
                heard = True
                yield from mixer.silence(piece) if isinstance(piece, float) else mixer.add(piece)
            yield from mixer.flush()
        if not heard and not self.may_be_empty:
            raise MediaError("none of its audio can be decoded")

    def _open(self) -> Any:
        container = open_media(self.path)
        if self.resume is None:
            return container
        if container.format.name in BYTE_SEEK_FORMATS:
            container.close()
            return open_media(self.path, container.format.name, self.resume.byte)
        stream = container.streams.audio[self.track]
        container.seek(int(max(self.resume.stamp - 1, 0) / stream.time_base), stream=stream)
        return container

    def _on_the_clock(self, container: Any, stream: Any) -> Iterator[Any]:
        """Frames, and the seconds of silence that keep later frames at their times."""
        name = container.format.name
        jumpy = container.format.flags & av.format.Flags.ts_discont.value
        longest_gap = LONGEST_STREAM_GAP if jumpy else LONGEST_GAP
        origin = (container.start_time or 0) / av.time_base
        seeking = self.resume is not None
        if self.resume:
            origin = self.resume.stamp - self.resume.time
        for item in decode_frames(self.path, container, stream):
            if isinstance(item, Damage):
                self._note_damage()
                self.position += item.lost
                yield item.lost
                continue
            frame, byte = item
            stamp, length = frame.time, frame.samples / frame.sample_rate
            if stamp is not None and name not in BARE_FORMATS:
                ahead = stamp - origin - self.position
                if seeking and ahead < -length / 2:
                    continue
                seeking = False
                if not -LONGEST_OVERLAP < ahead < longest_gap:
                    origin += ahead
                elif ahead < -CLOCK_TOLERANCE:
                    continue
                elif ahead > CLOCK_TOLERANCE:
                    if self.position:
                        self._note_damage()
                    self.position += ahead
                    yield float(ahead)
            due = self.position >= MARK_INTERVAL * (len(self.marks) + 1)
            if due and (byte if name in BYTE_SEEK_FORMATS else stamp) is not None:
                self.marks.append(SeekPoint(self.position, byte or 0, stamp or 0.0))
            self.position += length
            yield frame

    def _note_damage(self) -> None:
        if not self.damage or self.position > self.damage[-1] + 1:
            self.damage.append(round(self.position, 2))


class _Mixer:
    """Resamples frames of any shape, and mixes their channels so that none cancels another."""

    def __init__(self, rate: int) -> None:
        self.rate = rate
        self.resampler: Any = None
        self.shape: tuple[int, str, str] | None = None
        self.signs = np.ones(1, np.float32)

    def add(self, frame: Any) -> Iterator[Floats]:
        shape = (frame.sample_rate, frame.layout.name, frame.format.name)
        if shape != self.shape:
            yield from self.flush()
            self.shape = shape
            self.resampler = av.AudioResampler("flt", rate=self.rate, frame_size=BLOCK_SAMPLES)
        frame.pts = None
        for block in self.resampler.resample(frame):
            yield self._mono(block)

    def flush(self) -> Iterator[Floats]:
        if self.shape:
            self.shape = None
            yield from map(self._mono, self.resampler.resample(None))

    def silence(self, length: Seconds) -> Iterator[Floats]:
        yield from self.flush()
        for left in range(round(length * self.rate), 0, -BLOCK_SAMPLES):
            yield np.zeros(min(left, BLOCK_SAMPLES), np.float32)

    def _mono(self, block: Any) -> Floats:
        samples = np.nan_to_num(block.to_ndarray(), posinf=0, neginf=0).reshape(block.samples, -1)
        if samples.shape[1] == 1:
            return samples[:, 0]
        centred = (samples - samples.mean(0)).astype(np.float64)
        covariance = centred.T @ centred
        level = np.sqrt(covariance.diagonal()) + 1e-12
        loudest = level.argmax()
        signs = np.where(covariance[loudest] / (level * level[loudest]) < OPPOSITE_PHASE, -1, 1)
        if len(signs) == len(self.signs):
            signs *= int(self.signs[loudest])  # no click where two blocks meet
        self.signs = signs.astype(np.float32)
        return samples @ self.signs / np.float32(len(signs))


def mono_frame(samples: Floats) -> av.AudioFrame:
    """Our samples as FFmpeg's encoders and filters take them."""
    frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(samples[None], "f4"), "flt", "mono")
    frame.sample_rate = SAMPLE_RATE
    return frame


def read_audio(path: Path) -> Floats:
    """A short file, whole."""
    return np.concatenate([np.zeros(0, np.float32), *Audio(path)])


def read_stretch(
    path: Path,
    start: Seconds,
    end: Seconds,
    track: int = 0,
    marks: list[SeekPoint] | None = None,
    rate: int = SAMPLE_RATE,
) -> Floats:
    """Part of a file. With the marks of an earlier pass, the time does not depend on `start`."""
    resume = max((mark for mark in marks or [] if mark.time <= start - 0.5), default=None)
    position = round((resume.time if resume else 0) * rate)
    first, last = round(start * rate), round(end * rate)
    blocks: list[Floats] = [np.zeros(0, np.float32)]
    for block in Audio(path, track, resume, may_be_empty=True, rate=rate):
        blocks.append(block[max(first - position, 0) : last - position].copy())
        position += len(block)
        if position >= last:
            break
    return np.concatenate(blocks)
