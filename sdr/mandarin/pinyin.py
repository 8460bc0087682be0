"""Pinyin as people type it: tone digits, marks or none, in any case, spaced or run together."""

import re
import unicodedata
from collections.abc import Callable
from typing import NamedTuple

from sdr.mandarin.syllables import BASE_NUMBERS, TONES

ANY_TONE = 0
LONGEST_BASE = 6  # letters
TONE_MARKS = {"\u0304": 1, "\u0301": 2, "\u030c": 3, "\u0306": 3, "\u0300": 4}
UMLAUT = "\u0308"
LIKELY_UMLAUT = 0.3  # that `lu` was typed for lü


class Reading(NamedTuple):
    """One way to say the syllable between two places in a text, or two nodes of a graph."""

    start: int
    end: int
    base: int | None  # None for a sound that may have no syllable of its own
    tone: int
    weight: float = 1.0


def letters_and_tones(word: str) -> tuple[str, list[int], set[int]]:
    """A word's plain letters, the tone written on or after each, and where syllables must end."""
    letters, tones, ends = "", list[int](), set[int]()
    for mark in unicodedata.normalize("NFKD", word.replace("ɑ", "a").replace("ɡ", "g")).lower():
        if mark in (UMLAUT, ":") and letters.endswith("u"):
            letters = letters[:-1] + "v"
        elif mark in TONE_MARKS and letters:
            tones[-1] = TONE_MARKS[mark]
        elif mark in "012345" and letters and len(letters) not in ends:
            tones[-1] = int(mark) or TONES
            ends.add(len(letters))
        elif mark.isalnum():
            letters += mark
            tones.append(ANY_TONE)
        else:
            ends.add(len(letters))
    return letters, tones, ends


def bases_of(letters: str) -> list[tuple[int, float]]:
    """The toneless syllables that pinyin spells so, with their weights."""
    spelling = re.sub("^([ln])ue$", r"\1ve", re.sub("^([jqxy])v", r"\1u", letters))
    if spelling in ("lu", "nu"):
        return [(BASE_NUMBERS[spelling], 1.0), (BASE_NUMBERS[spelling[0] + "v"], LIKELY_UMLAUT)]
    return [(BASE_NUMBERS[spelling], 1.0)] if spelling in BASE_NUMBERS else []


def split_pinyin(
    word: str, read: Callable[[str], list[tuple[int, float]]] = bases_of
) -> list[Reading]:
    """Every syllable on a complete way through the word's letters; none if it is not pinyin."""
    letters, tones, ends = letters_and_tones(word)
    found, reached = [], {0}
    for start in range(len(letters)):
        for end in range(start + 1, min(start + LONGEST_BASE, len(letters)) + 1):
            written = [tone for tone in tones[start:end] if tone]
            if start not in reached or len(written) > 1:
                break
            bases = read(letters[start:end])
            if letters[start:end] == "r" and start and end == len(letters):  # erhua, as in `wanr`
                bases = [(BASE_NUMBERS["er"], 1.0)]
                found.append(Reading(start, end, None, ANY_TONE))
                written = []
            found += [Reading(start, end, base, sum(written), weight) for base, weight in bases]
            reached |= {end} if bases else set()
            if end in ends:
                break
    complete, leads_on = [], {len(letters)}
    for reading in reversed(found):
        if reading.end in leads_on:
            leads_on.add(reading.start)
            complete.append(reading)
    return complete[::-1]


def shortest_split(readings: list[Reading]) -> list[Reading]:
    """The way through with fewest syllables. By pinyin's rule, one that starts with a vowel is
    the less likely: `fangan` is fan gan.
    """
    best: dict[int, tuple[float, list[Reading]]] = {readings[0].start: (0.0, [])}
    for reading in readings:
        vowel = reading.base is not None and reading.base <= BASE_NUMBERS["ou"]
        cost, path = best[reading.start]
        cost += 1 + 0.1 * vowel + 0.05 * (1 - reading.weight) + 0.2 * (reading.base is None)
        if reading.end not in best or cost < best[reading.end][0]:
            best[reading.end] = cost, [*path, reading]
    return best[max(best)][1]


def read_pinyin(word: str) -> list[int]:
    """The likeliest syllables of a word. Those with no tone count as neutral."""
    readings = split_pinyin(word)
    path = shortest_split(readings) if readings else []
    return [r.base * TONES + (r.tone or TONES) - 1 for r in path if r.base is not None]
