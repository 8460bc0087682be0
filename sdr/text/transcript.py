"""What recognition gives for one recording, and its best guess as text."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from sdr.common.time import FRAME_RATE, Frames, Seconds, seconds
from sdr.lattice.network import EMPTY, NO_CHARACTER, Network
from sdr.mandarin.syllables import NAMES

if TYPE_CHECKING:
    from sdr.audio.stream import Mark

LINE_PAUSE: Frames = FRAME_RATE * 2 // 5
LONGEST_LINE = 22  # characters


class Token(NamedTuple):
    """One spoken character."""

    start: Seconds
    end: Seconds
    text: str
    pinyin: str
    confidence: float


class Line(NamedTuple):
    start: Seconds
    end: Seconds
    text: str
    tokens: list[Token]


def characters(sets: np.ndarray) -> str:
    """One a set, with a box where there is none."""
    text = sets["character"].astype("<u4").tobytes().decode("utf-32-le", "replace")
    return text.replace(chr(NO_CHARACTER), "□")


def tokens(sets: np.ndarray) -> list[Token]:
    spoken = sets[sets["said"] < EMPTY]
    rows = spoken[["start", "end", "said", "confidence"]].tolist()
    return [
        Token(seconds(start), seconds(end), character, NAMES[syllable], round(confidence, 3))
        for (start, end, syllable, confidence), character in zip(
            rows, characters(spoken), strict=True
        )
    ]


def lines(spoken: list[Token]) -> Iterator[Line]:
    """Breaks at pauses, and breaks long lines again at their longest gap."""
    gaps = np.array([0] + [b.start + b.end - a.start - a.end for a, b in pairwise(spoken)]) / 2
    first = 0
    while first < len(spoken):
        end = first + 1
        while end < len(spoken) and spoken[end].start - spoken[end - 1].end < seconds(LINE_PAUSE):
            end += 1
            if end - first > LONGEST_LINE:
                end = first + 6 + int(gaps[first + 6 : end].argmax())
                break
        line = spoken[first:end]
        yield Line(line[0].start, line[-1].end, "".join(token.text for token in line), line)
        first = end


def lines_json(spoken: list[Token]) -> list[dict[str, Any]]:
    return [
        line._asdict() | {"tokens": [t._asdict() for t in line.tokens]} for line in lines(spoken)
    ]


@dataclass(frozen=True)
class Transcription:
    network: Network
    duration: Seconds
    speech: Seconds  # how much of it sounded like speech
    clarity: float  # from 0 to 1: how well the model followed that speech
    lattices: list[bytes] = field(default_factory=list)  # packed, one a window, if asked for
    track: int = 0
    damage: list[Seconds] = field(default_factory=list)
    marks: list["Mark"] = field(default_factory=list)

    @property
    def tokens(self) -> list[Token]:
        return tokens(self.network.sets)

    @property
    def text(self) -> str:
        return "\n".join(line.text for line in lines(self.tokens))

    @property
    def pinyin(self) -> str:
        return " ".join(token.pinyin for token in self.tokens)

    def as_json(self) -> dict[str, Any]:
        return {
            "duration": self.duration,
            "damage": self.damage,
            "text": self.text,
            "pinyin": self.pinyin,
            "lines": lines_json(self.tokens),
        }
