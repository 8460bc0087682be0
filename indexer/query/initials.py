"""Syllables typed by their first letters, as on a Chinese keyboard: `xwlb`, `liudh`."""

import math
import re
from collections import defaultdict
from functools import cache, lru_cache

from indexer.query.readings import Pronunciation, either, in_turn, of_pinyin, toned
from sdr.mandarin.hanzi import read_hanzi
from sdr.mandarin.pinyin import ANY_TONE, Reading, shortest_split, split_pinyin
from sdr.mandarin.syllables import BASE_NUMBERS, BASES, TONES
from sdr.mandarin.words import ListedWord, words_of

MOST_INITIALS = 12
ANY_SYLLABLE = 0.75  # the weight of a syllable that has the right initial, outside a listed word
NO_NAME = 0.02  # what the rest keep where only names may be likely
MOST_WORDS = 12  # of the dictionary's, that are searched beside any syllables
NAME_BOOST = 10  # people abbreviate names more than other words of the same frequency
_CONSONANTS = "[b-df-hj-np-tw-z]"


@cache
def _bases_by_initial() -> dict[str, list[int]]:
    bases = defaultdict(list)
    for number, base in enumerate(BASES):
        for initial in {base[0], re.sub("^([zcs]h|.).*", r"\1", base)}:
            bases[initial].append(number)
    return dict(bases)


@cache
def _characters_by_base() -> dict[int, str]:
    """The characters of GB 2312, under each of their two commonest readings."""
    from pypinyin.constants import PINYIN_DICT
    from pypinyin.contrib.tone_convert import to_normal

    by_spelling, by_base = defaultdict[str, str](str), defaultdict[int, str](str)
    codes = bytes(b for row in range(0xB0, 0xF8) for cell in range(0xA1, 0xFF) for b in (row, cell))
    for character in codes.decode("gb18030"):
        for spelling in PINYIN_DICT.get(ord(character), "").split(",")[:2]:
            by_spelling[spelling] += character
    for spelling, characters in by_spelling.items():
        by_base[BASE_NUMBERS.get(to_normal(spelling), -1)] += characters
    return by_base


def _any_syllables(letters: str) -> Pronunciation:
    """`zh` is one initial or two."""
    readings = [
        Reading(start, end, base, ANY_TONE, ANY_SYLLABLE)
        for start in range(len(letters))
        for end in range(start + 1, min(start + 2, len(letters)) + 1)
        for base in _bases_by_initial().get(letters[start:end], ())
    ]
    return Pronunciation(readings, " ".join(f"{letter}…" for letter in letters), initials=True)


def _commonness(listed: ListedWord) -> int:
    return listed.occurrences * (NAME_BOOST if listed.is_name else 1)


def _listed_words(lead: str, pinyin: str, trail: str, names_only: bool) -> list[Pronunciation]:
    """The dictionary's commonest words that fit, each weighted by how common it is."""
    path = shortest_split(split_pinyin(pinyin)) if pinyin else []
    middle, fitting = [[reading.base or 0] for reading in path], {}
    for initial in (".", "[zcs]h|.") if re.search("[zcs]h", f"{lead} {trail}") else ".":
        head, tail = (
            [_bases_by_initial()[each] for each in re.findall(initial, letters)]
            for letters in (lead, trail)
        )
        slots = head + middle + tail
        characters = ["".join(_characters_by_base()[base] for base in slot) for slot in slots]
        for word, listed in words_of(characters).items():
            if listed.is_name or not names_only:
                fitting[word] = _commonness(listed), slots
    words, seen, top = list[Pronunciation](), set(), 0
    for word, (commonness, slots) in sorted(fitting.items(), key=lambda item: -item[1][0]):
        syllables = [syllable or 0 for syllable in read_hanzi(word)]
        bases = tuple(syllable // TONES for syllable in syllables)
        if bases in seen or not all(map(list.__contains__, slots, bases)):
            continue
        seen.add(bases)
        top = top or commonness
        # Any syllables match it as well, so it adds at most what they leave short of one.
        room = 1 - ANY_SYLLABLE ** (len(word) - len(middle)) * (NO_NAME if names_only else 1)
        readings = [toned(place, place + 1, each) for place, each in enumerate(syllables)]
        share = math.log1p(commonness) / math.log1p(top)
        words.append(Pronunciation(readings, word).weighted(room * share))
        if len(words) == MOST_WORDS:
            break
    return words


def _parts(letters: str) -> tuple[str, str, str] | None:
    """Leading initials, whole syllables and trailing initials, where letters split so."""
    vowels = len(re.findall("[aeo]", letters))
    for trail in range(1, 4):  # liu + dh
        pinyin = letters[:-trail]
        fits = len(pinyin) > 1 and re.fullmatch(f"{_CONSONANTS}+", letters[-trail:])
        if fits and not re.search("(?<!e)r$", pinyin) and split_pinyin(pinyin):
            return "", pinyin, letters[-trail:]
    if not re.search("[iuv]", letters) and vowels <= 1 + (len(letters) < 5):
        return letters, "", ""
    for lead in (1, 2):  # l + dehua
        if re.fullmatch(f"{_CONSONANTS}+", letters[:lead]) and split_pinyin(letters[lead:]):
            return letters[:lead], letters[lead:], ""
    return None


@lru_cache(maxsize=256)
def of_initials(
    letters: str, alone: bool = False, names_only: bool = False
) -> Pronunciation | None:
    """For lower-case letters that are not pinyin. With `alone`, every letter is an initial.

    With `names_only`, what is no name of the dictionary is found, but is too faint to be likely.
    """
    if not re.fullmatch(f"[a-z]{{1,{MOST_INITIALS}}}", letters):
        return None
    every_letter = (letters, "", "") if not re.search("[iuv]", letters) else None
    ways = (
        [every_letter] if alone else [_parts(letters), every_letter if len(letters) < 4 else None]
    )
    choices, words = [], []
    for lead, pinyin, trail in dict.fromkeys(way for way in ways if way):
        parts = [lead and _any_syllables(lead), of_pinyin(pinyin), trail and _any_syllables(trail)]
        any_words = in_turn([part for part in parts if part])
        choices.append(any_words.weighted(NO_NAME) if names_only else any_words)
        words += _listed_words(lead, pinyin, trail, names_only) if len(letters) > 1 else []
    if not choices:
        return None
    named = f" ({' '.join(word.shown for word in words)})" if words else ""
    shown = either(choices).shown + named
    return either(words + choices)._replace(shown=shown)
