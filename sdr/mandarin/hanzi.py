"""Written Chinese as syllables."""

import re
import unicodedata
import warnings
from functools import cache, lru_cache
from typing import Any

from sdr.mandarin.syllables import NUMBERS

HANZI = "\u3007\u3400-\u4dbf\u4e00-\u9fff\U00020000-\U000323af"
HANZI_RUN = re.compile(f"[{HANZI}]+")
# Interjections that are a bare nasal take the nearest full syllable.
_NASALS = {"n": "en", "ng": "en", "m": "mu", "hm": "heng", "hng": "heng"}


@cache
def _to_simplified() -> Any:
    import opencc

    return opencc.OpenCC("tw2s")


def simplify(text: str) -> str:
    """Simplified characters and half-width letters. pypinyin misreads traditional words."""
    text = unicodedata.normalize("NFKC", text)
    if text.isascii():
        return text
    converted = _to_simplified().convert(text)
    # Taiwan's rules take 著 for 着 and 么 for 幺, which would spoil simplified text.
    return text if converted.translate(_AMBIGUOUS) == text.translate(_AMBIGUOUS) else converted


_AMBIGUOUS = str.maketrans("着幺", "著么")


def spoken_form(text: str) -> str:
    """Simplified text with its numbers written out."""
    text = simplify(text)
    if not re.search(r"\d", text):
        return text
    import cn2an

    with warnings.catch_warnings(action="ignore"):
        return cn2an.transform(re.sub(r"(?<=\d),(?=\d{3})", "", text), "an2cn")


def _each_character(unknown: str) -> Any:
    return list(unknown)


def syllable_number(name: str) -> int | None:
    """From pypinyin's spelling."""
    return NUMBERS.get(_NASALS.get(name[:-1], name[:-1]) + name[-1])


@lru_cache(maxsize=1 << 16)
def read_hanzi(run: str) -> tuple[int | None, ...]:
    """The likeliest reading of each simplified character, or None where none is known."""
    from pypinyin import Style, lazy_pinyin

    names = lazy_pinyin(run, Style.TONE3, errors=_each_character, neutral_tone_with_five=True)
    return tuple(map(syllable_number, names))


def read_text(text: str) -> list[int]:
    """The syllables of a transcript. Whatever is not Chinese is left out."""
    runs = HANZI_RUN.findall(spoken_form(text))
    return [syllable for run in runs for syllable in read_hanzi(run) if syllable is not None]


def readings_in_context(run: str) -> list[list[int]]:
    """Each character's reading in a known word, or else all its readings, commonest first."""
    from pypinyin import Style, pinyin

    rows = pinyin(
        run, Style.TONE3, heteronym=True, errors=_each_character, neutral_tone_with_five=True
    )
    return [[number for number in map(syllable_number, row) if number is not None] for row in rows]


@cache
def character_readings(character: str) -> list[int]:
    return readings_in_context(character)[0]
