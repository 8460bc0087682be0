"""A transcript is a list of tokens: what is written, when it was said, and on whose word."""

from typing import Any, NamedTuple

import numpy as np

from sdr.common.time import Frames, Seconds, seconds
from sdr.lattice.network import EMPTY, NO_CHARACTER, Source
from sdr.mandarin.syllables import spell


class Token(NamedTuple):
    """A character, a number or a Latin word, with the punctuation around it."""

    start_frame: Frames
    end_frame: Frames
    text: str  # as it is written
    syllables: tuple[int, ...]  # as it is spoken; a Latin word has none
    confidence: float
    opening: str = ""  # a space, bracket or quotation mark before it
    closing: str = ""  # the punctuation after it
    source: Source = Source.FIRST_PASS
    speaker: str = ""

    @property
    def start(self) -> Seconds:
        return seconds(self.start_frame)

    @property
    def end(self) -> Seconds:
        return seconds(self.end_frame)

    @property
    def pinyin(self) -> str:
        """Its syllables with tone digits, or a Latin word as it is."""
        return spell(self.syllables) or self.text

    @property
    def written(self) -> str:
        return self.opening + self.text + self.closing

    def as_json(self) -> dict[str, Any]:
        names = ("start", "end", "text", "pinyin", "confidence", "opening", "closing", "speaker")
        return {name: getattr(self, name) for name in names} | {"source": self.source.label}


def characters(sets: np.ndarray) -> str:
    """Each confusion set's character, with a box where it has none."""
    text = sets["character"].astype("<u4").tobytes().decode("utf-32-le", "replace")
    return text.replace(chr(NO_CHARACTER), "□")


def tokens(sets: np.ndarray) -> list[Token]:
    """The transcript that confusion sets hold by themselves: characters, with no punctuation."""
    spoken = sets[sets["said"] < EMPTY]
    rows = spoken[["start", "end", "said", "confidence"]].tolist()
    return [
        Token(start, end, character, (syllable,), round(confidence, 3))
        for (start, end, syllable, confidence), character in zip(
            rows, characters(spoken), strict=True
        )
    ]
