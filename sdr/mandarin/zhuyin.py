"""Zhuyin (bopomofo), Taiwan's phonetic letters, as pinyin."""

import re
from functools import cache

from sdr.mandarin.syllables import BASES

ZHUYIN = "\u3105-\u3129ˉˊˇˋ˙"
_TONES = {"ˉ": "1", "ˊ": "2", "ˇ": "3", "ˋ": "4", "˙": "5", "": ""}
_INITIALS = dict(
    zip(
        "ㄅㄆㄇㄈㄉㄊㄋㄌㄍㄎㄏㄐㄑㄒㄓㄔㄕㄖㄗㄘㄙㄧㄨㄩ",
        "b p m f d t n l g k h j q x zh ch sh r z c s y w y".split(),
        strict=True,
    )
)


@cache
def _syllables() -> tuple[dict[str, str], re.Pattern[str]]:
    """Each syllable's pinyin, and a pattern for the longest syllable with its tone."""
    from pypinyin.style.bopomofo import BopomofoConverter

    write = BopomofoConverter().to_bopomofo
    bases = {write(f"{base}1"): base for base in BASES}
    longest = "|".join(sorted(bases, key=len, reverse=True))
    # The neutral tone's dot is printed before its syllable, but typed after it.
    return bases, re.compile(f"(˙?)({longest})([ˉˊˇˋ˙]?)")


def as_pinyin(run: str) -> list[str]:
    """Each syllable, with a digit where its tone is written; none if `run` is not zhuyin.

    >>> as_pinyin("ㄊㄞˊㄈㄥ")
    ['tai2', 'feng']
    """
    bases, syllable = _syllables()
    if syllable.sub("", run):
        return []
    return [bases[letters] + _TONES[tone or dot] for dot, letters, tone in syllable.findall(run)]


def as_initials(run: str) -> str:
    """The pinyin initials of consonants typed alone, as in ㄊㄈ; empty for anything else."""
    return "".join(map(_INITIALS.__getitem__, run)) if set(run) <= _INITIALS.keys() else ""
