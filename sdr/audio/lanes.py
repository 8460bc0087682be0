"""Follows the voices of a recording from span to span, as lanes of windows."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from sdr.audio.separation import find_voices
from sdr.audio.speech import SpeechDetector, Window, WindowPacker, spans
from sdr.audio.stream import Audio
from sdr.audio.voice import Channels, Voice
from sdr.common.time import Samples


class Lane:
    """A track in the making: voices of successive spans that have a channel in common."""

    def __init__(self, voice: Voice) -> None:
        self.stream = voice.stream
        self.common: Channels = voice.channels
        self.packer = WindowPacker()
        self.frames_from = Counter[tuple[int, ...]]()

    @property
    def channels(self) -> tuple[int, ...]:
        """The channels that gave most of its speech; empty if all of the stream's did."""
        return self.frames_from.most_common(1)[0][0]


class LaneFinder:
    """Iterating reads a file once, and yields each window of speech with its lane."""

    def __init__(self, path: Path, detector: SpeechDetector) -> None:
        self.audio, self.detector = Audio(path), detector
        self.lanes: list[Lane] = []
        self.position: Samples = 0  # how far it has read

    def __iter__(self) -> Iterator[tuple[Lane, Window]]:
        for span in spans(self.audio.blocks()):
            free, spoke = list(self.lanes), frozenset().union(*(k.common for k in self.lanes))
            self.position = span.end
            for voice in find_voices(span, self.detector, spoke):
                speech = span.speech(voice.frames, voice.chances)
                if len(speech.frames):
                    lane = self._lane_for(voice, free)
                    is_all = len(voice.numbers) == len(span.streams[voice.stream])
                    lane.frames_from[() if is_all else tuple(voice.numbers)] += len(speech.frames)
                    yield from ((lane, window) for window in lane.packer.add(speech))
        for lane in self.lanes:
            yield from ((lane, window) for window in lane.packer.finish())

    def _lane_for(self, voice: Voice, free: list[Lane]) -> Lane:
        for lane in free:
            if lane.common & voice.channels:
                free.remove(lane)
                lane.common &= voice.channels
                return lane
        self.lanes.append(Lane(voice))
        return self.lanes[-1]
