"""What Whisper's tokens say aloud. A rare character takes two or three, a few bytes each."""

import codecs
from functools import cache, lru_cache
from typing import NamedTuple

from sdr.acoustic.vocabulary import MARKS
from sdr.mandarin.hanzi import HANZI_RUN, character_readings, simplify
from sdr.mandarin.syllables import NAMES

ANY_SYLLABLE: tuple[int, ...] = (len(NAMES),)  # in place of readings
OTHER_MARKS = " '（）「」"


class Sounds(NamedTuple):
    """Of a token, together with the bytes that were left over before it."""

    text: str  # the characters that it completes
    readings: tuple[tuple[int, ...], ...]  # of each of those; none unless it is Chinese
    rest: bytes  # the start of a character that it leaves unfinished
    rest_readings: tuple[int, ...]  # of all the common characters that begin so

    @property
    def is_mark(self) -> bool:
        """Whether it is punctuation, or the start of some."""
        return not (self.rest_readings or any(map(str.isalnum, self.text)))


@lru_cache(maxsize=1 << 16)
def sounds_of(data: bytes) -> Sounds | None:
    """None if no transcript could hold these bytes."""
    try:
        text, used = codecs.utf_8_decode(data, "strict", False)
    except UnicodeDecodeError:
        return None
    readings = tuple(map(_readings, text))
    if any(
        not (said or c in MARKS + OTHER_MARKS or (c.isascii() and c.isalnum()))
        for c, said in zip(text, readings, strict=True)
    ):
        return None
    return Sounds(text, readings, data[used:], _readings_after(data[used:]))


@cache
def _readings(character: str) -> tuple[int, ...]:
    return tuple(character_readings(simplify(character))) if HANZI_RUN.match(character) else ()


@cache
def _readings_after(start: bytes) -> tuple[int, ...]:
    if not start or not 0xE4 <= start[0] <= 0xE9:
        return ()
    if len(start) == 1:  # thousands begin so, and between them they have every sound
        return ANY_SYLLABLE
    block = [(start + bytes([last])).decode() for last in range(0x80, 0xC0)]
    common = [c for c in block if c.encode("gb2312", "ignore")] or block
    return tuple(sorted({reading for c in common for reading in _readings(c)}))
