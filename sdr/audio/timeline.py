"""Places decoded frames on the recording's clock, which counts whole samples at 16 kHz.

Samples are trusted over timestamps. None is ever dropped, and timestamps serve only to find gaps,
which are filled with silence so that what follows stays where a player has it.
"""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from statistics import median
from typing import Any, NamedTuple

from sdr.common.time import SAMPLE_RATE, Samples, Seconds, clock

TOLERANCE: Samples = SAMPLE_RATE * 8 // 100
ROUNDING: Samples = SAMPLE_RATE // 1000 + 2  # many containers count milliseconds
LONGEST_OVERLAP: Samples = SAMPLE_RATE // 2  # a clock that steps further back has restarted
MOST_SILENCE: Samples = 6 * 3600 * SAMPLE_RATE  # in all the gaps of a stream
SEEK_INTERVAL: Samples = 20 * SAMPLE_RATE
WITNESSES, FEWEST_WITNESSES = 48, 8  # later frames, which must bear out a jump


def whole_samples(time: Seconds) -> Samples:
    return round(time * SAMPLE_RATE)


class SeekPoint(NamedTuple):
    """A packet from which decoding can resume, as archives store it."""

    time: Seconds
    byte: int
    stamp: Seconds  # the container's own clock there


class Decoded(NamedTuple):
    frame: Any  # PyAV's
    byte: int | None  # if decoding can resume here
    stamp: Samples | None

    @property
    def length(self) -> Samples:
        return self.frame.samples * SAMPLE_RATE // self.frame.sample_rate


class Gap(NamedTuple):
    """Time without samples, of a length that no timestamp will tell."""

    length: Samples = 0
    is_damage: bool = True
    cause: str = ""  # for which a part of unknown length is left out


class ClockStart(NamedTuple):
    """Timestamps begin anew."""

    stamp: Samples | None  # of this moment; None for that of the next frame
    longest_gap: Samples  # a longer jump takes no time, unless enough bytes were lost with it
    longest_wait: Samples = 0  # for a stream that begins after the others


Event = Decoded | Gap | ClockStart


@dataclass
class Timeline:
    """One stream's clock, and what was noted on the way."""

    position: Samples = 0
    damage: list[Samples] = field(default_factory=list)
    seek_points: list[SeekPoint] = field(default_factory=list)
    omissions: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._origin: Samples | None = None  # the timestamp of position zero
        self._former_origin: Samples | None = None  # before the clock last restarted
        self._start = ClockStart(None, 0)
        self._last_stamp = self._silence = 0
        self._places = deque[tuple[int, Samples]](maxlen=8)  # the latest bytes and positions
        self._remainder = 0  # of a sample, in parts of the source's rate

    def place(self, events: Iterable[Event]) -> Iterator[Any]:
        """Yields PyAV's frames, and between them the lengths of silences."""
        for event, later in _with_lookahead(events):
            if isinstance(event, ClockStart):
                self._origin = None if event.stamp is None else event.stamp - self.position
                self._former_origin, self._start = None, event
            elif isinstance(event, Gap):
                yield from self._fill(event)
            else:
                if event.byte:
                    self._places.append((event.byte, self.position))
                if event.stamp is not None and (gap := self._gap_before(event, event.stamp, later)):
                    yield from self._fill(Gap(gap, is_damage=self.position > 0))
                if event.byte and self.position >= SEEK_INTERVAL * (len(self.seek_points) + 1):
                    time, stamp = self.position / SAMPLE_RATE, (event.stamp or 0) / SAMPLE_RATE
                    self.seek_points.append(SeekPoint(time, event.byte, stamp))
                parts = self._remainder + event.frame.samples * SAMPLE_RATE
                length, self._remainder = divmod(parts, event.frame.sample_rate)
                self.position += length
                yield event.frame

    def note_damage(self) -> None:
        if not self.damage or self.position > self.damage[-1] + SAMPLE_RATE:
            self.damage.append(self.position)

    def _fill(self, gap: Gap) -> Iterator[Samples]:
        if gap.is_damage:
            self.note_damage()
        if gap.cause:
            time = clock(self.position / SAMPLE_RATE)
            self.omissions.append(f"a part at {time} is left out, because {gap.cause}")
        if gap.length:
            self.position += gap.length
            yield gap.length

    def _gap_before(self, decoded: Decoded, stamp: Samples, later: Iterable[Event]) -> Samples:
        if self._origin is None:
            self._origin = stamp - self.position
        ahead = stamp - self._origin - self.position
        stepped_back, self._last_stamp = self._last_stamp - stamp > LONGEST_OVERLAP, stamp
        if ahead < -LONGEST_OVERLAP and stepped_back:
            self._former_origin, self._origin = self._origin, self._origin + ahead
        if ahead <= TOLERANCE:
            return 0
        former = self._former_origin
        if former is not None and abs(stamp - former - self.position) <= TOLERANCE:
            self._origin = former  # it was a slip, and no restart
            return 0
        leads = [ahead + drift for drift in _drifts(decoded, stamp, later)]
        if len(leads) < FEWEST_WITNESSES or min(leads) <= TOLERANCE or not _keeps_time(leads):
            return 0
        lost = 2 * self._skipped(later) if self.position else self._start.longest_wait
        longest = max(self._start.longest_gap, lost)
        if (gap := min(leads)) > min(longest, MOST_SILENCE - self._silence):
            self._origin += gap
            return 0
        self._silence += gap
        return gap

    def _skipped(self, later: Iterable[Event]) -> Samples:
        """The time that the bytes around this frame would take at the stream's rate so far."""
        if not self._places:
            return 0
        byte, position = self._places[0]
        latest = next((e.byte for e in later if isinstance(e, Decoded) and e.byte), byte)
        return (latest - byte) * position // byte


def _drifts(first: Decoded, stamp: Samples, later: Iterable[Event]) -> Iterator[Samples]:
    """How far each timestamp from `first` on is ahead of the samples since then."""
    due = stamp
    for event in (first, *later):
        if isinstance(event, ClockStart):
            return
        if isinstance(event, Decoded) and event.stamp is not None:
            yield event.stamp - due
        due += event.length


def _keeps_time(leads: list[Samples]) -> bool:
    """Whether the timestamps run as fast as the samples, apart from jitter or further gaps."""
    if max(leads) - min(leads) <= TOLERANCE / 2:
        return True
    return abs(median(b - a for a, b in pairwise(leads))) <= ROUNDING


def _with_lookahead(events: Iterable[Event]) -> Iterator[tuple[Event, deque[Event]]]:
    later = deque[Event]()
    for event in events:
        later.append(event)
        if len(later) > WITNESSES:
            yield later.popleft(), later
    while later:
        yield later.popleft(), later
