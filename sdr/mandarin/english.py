"""Common English words, so that `year` is not taken for ye a er, nor `bank` for ban k…"""

from functools import cache
from pathlib import Path

# Names and new words that the list lacks, and that split into pinyin.
_ALSO = """china chinese taiwanese japanese canada cuba chile panama peru rome nigeria europe
    youtube adobe nike meta mini anime manga karaoke"""


@cache
def _common_words() -> frozenset[str]:
    return frozenset(Path(__file__).with_suffix(".txt").read_text("ascii").split() + _ALSO.split())


def is_english(word: str) -> bool:
    return word.lower() in _common_words()
