"""A transcript's lines, as subtitles show them."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from sdr.common.time import FRAME_RATE, Frames, Seconds, seconds
from sdr.text.tokens import Token

LINE_PAUSE: Frames = FRAME_RATE * 2 // 5
LONGEST_LINE = 22  # characters


class Line(NamedTuple):
    start: Seconds
    end: Seconds
    text: str
    tokens: list[Token]

    def as_json(self) -> dict[str, Any]:
        return self._asdict() | {"tokens": [token.as_json() for token in self.tokens]}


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
        yield Line(line[0].start, line[-1].end, "".join(t.written for t in line).strip(), line)
        first = end


def lines_json(spoken: list[Token]) -> list[dict[str, Any]]:
    return [line.as_json() for line in lines(spoken)]
