"""Cuts Chinese text into words, by the word counts in jieba's dictionary.

jieba itself takes a second to start, and unmarshals a cache from the shared temporary folder. So
its dictionary is indexed here in place, and only the lines that a text needs are parsed.
"""

import math
import re
from collections.abc import Sequence
from functools import cache, lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sdr.common.arrays import Ints
from sdr.mandarin.hanzi import HANZI, convert
from sdr.mandarin.lookalikes import plain_characters

COUNTED_WORDS = 60_000_000  # in the text behind the dictionary's counts
NAME_TAGS = ("nr", "ns", "nt", "nz")  # people, places, organisations and other names
_KEY_BYTES = 6  # two characters of UTF-8
_STRETCH = re.compile(
    f"(?P<hanzi>[{HANZI}]+)|(?:[^\\W{HANZI}]|(?<=[0-9])[.,:](?=[0-9])|'(?=[a-z]))+%?|.", re.S
)


class ListedWord(NamedTuple):
    """What the dictionary knows of a word."""

    occurrences: int
    tag: str  # its part of speech, in the ICTCLAS tag set

    @property
    def is_name(self) -> bool:
        return self.tag.startswith(NAME_TAGS)


def dictionary_file() -> Path:
    """jieba's word list, with a word, its count and its tag on each line."""
    package = find_spec("jieba")
    assert package and package.origin
    return Path(package.origin).with_name("dict.txt")


@cache
def _dictionary() -> tuple[bytes, Ints, Ints]:
    """The file, the first bytes of each line as sorted numbers, and where those lines begin."""
    content = dictionary_file().read_bytes() + b"\n" * 8
    newlines = np.flatnonzero(np.frombuffer(content, np.uint8)[:-9] == ord("\n"))
    starts = np.r_[0, newlines + 1]
    eight_bytes = np.ndarray(len(content) - 7, ">u8", content, strides=1)
    keys = (eight_bytes[starts] >> 8 * (8 - _KEY_BYTES)).astype(np.int64)
    order = np.argsort(keys, kind="stable")
    return content, keys[order], starts[order]


@lru_cache(maxsize=1 << 16)
def _beginning_with(opening: str) -> dict[str, ListedWord]:
    """The words that begin with two characters, or the word that is one character alone."""
    content, keys, starts = _dictionary()
    prefix = (opening + " ").encode(errors="replace")[:_KEY_BYTES]
    bounds = [int.from_bytes(prefix.ljust(_KEY_BYTES, pad)) for pad in (b"\0", b"\xff")]
    low, high = keys.searchsorted([bounds[0], bounds[1] + 1])
    lines = (content[at : content.index(b"\n", at)].decode() for at in starts[low:high].tolist())
    return {word: ListedWord(int(count), tag) for word, count, tag in map(str.split, lines)}


def look_up(word: str) -> ListedWord | None:
    """A simplified word's count and part of speech, if the dictionary lists it."""
    return _beginning_with(word[:2]).get(word)


def words_of(choices: Sequence[str]) -> dict[str, ListedWord]:
    """The listed words whose nth character is among `choices[n]`."""
    if not all(choices):
        return {}
    lines = re.findall("\n([" + "][".join(choices) + r"]) (\d+) (\w+)", _dictionary_text())
    return {word: ListedWord(int(count), tag) for word, count, tag in lines}


@cache
def _dictionary_text() -> str:
    return _dictionary()[0].decode()


def rarity(word: str) -> float:
    """Minus the log of a simplified word's probability: about 5 for 的, and 18 if unlisted."""
    listed = look_up(word)
    return math.log(COUNTED_WORDS / (listed.occurrences if listed else 1))


def _word_ends(run: str) -> list[int]:
    """Where each word ends, on the likeliest path through a unigram model."""
    best = [(0.0, 0)] * (len(run) + 1)  # the cost of the rest, and where its first word ends
    for start in reversed(range(len(run))):
        longer = _beginning_with(run[start : start + 2])
        words = [run[start], *(word for word in longer if run.startswith(word, start))]
        best[start] = min((rarity(w) + best[start + len(w)][0], start + len(w)) for w in words)
    ends = [best[0][1]]
    while ends[-1] < len(run):
        ends.append(best[ends[-1]][1])
    return ends


def cut_words(text: str) -> list[str]:
    """Words that join to exactly `text`, which may be simplified or traditional.

    A number or a Latin word stays whole, and each mark or space stands alone. A name that the
    dictionary lacks falls into single characters.

    >>> cut_words("管理白皮書, 2024年")
    ['管理', '白皮書', ',', ' ', '2024', '年']
    """
    words = []
    for stretch in _STRETCH.finditer(convert(plain_characters(text), "simplified")):
        written = text[stretch.start() : stretch.end()]
        ends = _word_ends(stretch[0]) if stretch["hanzi"] else [len(written)]
        words += [written[start:end] for start, end in zip([0, *ends], ends, strict=False)]
    return words
