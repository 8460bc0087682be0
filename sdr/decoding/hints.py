"""Typed hints about each spoken syllable, after Xu, Fan and Yu's haptic voice recognition."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from sdr.common.arrays import Floats
from sdr.common.errors import SdrError
from sdr.decoding.segments import Segments
from sdr.mandarin.pinyin import LONGEST_BASE, bases_of
from sdr.mandarin.syllables import BASES, TONES

MOST_HINTS = 100
# What a syllable keeps if it contradicts its hint.
WRONG_FIRST, WRONG_DETAIL, WRONG_TONE = 1e-4, 3e-3, 0.05
UNHINTED, UNHEARD = 1e-2, 1e-2  # a syllable heard with no hint, and a hint with none heard
FLOOR = 1e-4  # of a segment's probability goes to all syllables, by their frequency
_DETAIL = r"(-[a-z]|[1-6]|\+(?:ng|n|vowel|short|long))?"
LETTER_HINTS = re.compile(f"([a-z]){_DETAIL}"), re.compile(f"([zcs]h){_DETAIL}")


def _ending(base: str) -> str:
    return "ng" if base.endswith("ng") else "n" if base.endswith("n") else "vowel"


# How each kind of hint is written for a base.
KINDS: dict[str, Callable[[str], str]] = {
    "first letter": lambda base: base[0],
    "first and last letters": lambda base: f"{base[0]}-{base[-1]}",
    "first letter and final sound": lambda base: f"{base[0]}+{_ending(base)}",
    "first letter and length": lambda base: f"{base[0]}{len(base)}",
    "first letter and rough length": lambda base: f"{base[0]}+{'long' if base[3:] else 'short'}",
}


def perplexity(kind: str, spoken: Sequence[str] = BASES) -> float:
    """The paper's equations 3 and 4: how many syllables are left to choose from, on average."""
    sizes = Counter(map(KINDS[kind], BASES))
    return float(np.exp(np.mean([np.log(sizes[KINDS[kind](base)]) for base in spoken])))


class Hint(NamedTuple):
    """One way to read the hints' text from `start` to `end`, as a hint for one syllable."""

    start: int
    end: int
    fits: Floats  # how well each syllable agrees with it


@lru_cache(maxsize=1024)
def _letter_fits(initial: str, detail: str) -> Floats:
    def fit(base: str) -> float:
        agrees = any(write(base)[1:] == detail for write in KINDS.values())
        return (1 if base.startswith(initial) else WRONG_FIRST) * (1 if agrees else WRONG_DETAIL)

    return np.repeat([fit(base) for base in BASES], TONES)


def _syllable_fits(spelling: str, tone: str) -> Floats:
    fits = WRONG_DETAIL * _letter_fits(spelling[0], "").reshape(-1, TONES)
    fits[[base for base, _ in bases_of(spelling)]] = [
        1 if tone in ("", str(each)) else WRONG_TONE for each in range(1, TONES + 1)
    ]
    return fits.ravel()


def _hints_at(text: str, start: int) -> Iterator[tuple[int, Floats]]:
    """Where each hint that may begin here ends, and its fits."""
    for pattern in LETTER_HINTS:
        if found := pattern.match(text, start):
            yield found.end(), _letter_fits(found[1], found[2] or "")
    for end in range(start + 2, min(start + LONGEST_BASE, len(text)) + 1):
        if bases_of(text[start:end]):
            tone = text[end] if re.match("[1-5]", text[end:]) else ""
            yield end + len(tone), _syllable_fits(text[start:end], tone)


def read_hints(text: str) -> list[Hint]:
    """A graph over places in the text, sorted by start, since `sh` may be one hint or two."""
    text = " ".join(re.findall("[^ ',]+", unicodedata.normalize("NFKC", text).lower()))
    hints, fewest = list[Hint](), {0: 0}
    for start in range(min(len(text), MOST_HINTS * len("b+vowel "))):
        for end, fits in _hints_at(text, start) if start in fewest else ():
            end += text.startswith(" ", end)
            hints.append(Hint(start, end, fits))
            fewest[end] = min(fewest.get(end, len(text)), fewest[start] + 1)
    if not 0 < fewest.get(len(text), 0) <= MOST_HINTS:
        raise SdrError(
            f"A hint has one part for each of up to {MOST_HINTS} syllables; for bei jing: "
            "bj, b-i j-g, b+vowel j+ng, b3 j4, or b+short j+long."
        )
    return hints


def _likeliest_reading(hints: list[Hint], match: Floats, skip: Floats) -> list[int]:
    """The hints on the way through the graph that fits the speech best, by Viterbi.

    `match` has a row a segment and a column a hint; `skip` is each segment's weight with no hint.
    """
    skipped, counts = np.r_[0, np.log(skip).cumsum()], np.arange(len(skip) + 1)
    # At each place, for each number of segments used: the best log weight, and the hints to it.
    best: dict[int, list[tuple[float, tuple[int, ...]]]] = {0: [(s, ()) for s in skipped]}
    for number, (start, end, _) in enumerate(hints):
        before = np.array([weight for weight, _ in best[start]])
        paired = np.r_[-np.inf, before[:-1] + np.log(match[:, number])]
        arriving = np.maximum(paired, before + np.log(UNHEARD)) - skipped
        weights = np.maximum.accumulate(arriving)
        last = np.maximum.accumulate(np.where(arriving == weights, counts, 0))
        origins = last - (paired > before + np.log(UNHEARD))[last]
        ways = [
            (weight, (*best[start][origin][1], number))
            for weight, origin in zip((weights + skipped).tolist(), origins.tolist(), strict=True)
        ]
        best[end] = list(map(max, ways, best.get(end, ways)))
    return list(best[max(best)][-1][1])


def _paths(match: Floats, skip: Floats, missing: Floats) -> Floats:
    """The weight of having used the first t segments and the first h hints."""
    paths = np.zeros((len(skip) + 1, len(missing) + 1))
    paths[0, 0] = 1
    for t, row in enumerate(paths):
        if t:
            row[:] = paths[t - 1] * skip[t - 1]
            row[1:] += paths[t - 1, :-1] * match[t - 1]
        for h, weight in enumerate(missing):
            row[h + 1] += row[h] * weight
    return paths


def constrain(segments: Segments, hints: list[Hint], log_prior: Floats) -> Segments:
    """Segments that agree with the hints, one for each, by forward-backward over all pairings."""
    prior = np.exp(log_prior)
    heard = segments.syllables + FLOOR * prior
    fits = np.array([hint.fits for hint in hints])
    match = heard @ fits.T / (fits @ prior)  # a likelihood ratio, so hints of all kinds compare
    skip = segments.empty + UNHINTED * (1 - segments.empty)
    chosen = _likeliest_reading(hints, match, skip)
    fits, match, missing = fits[chosen], match[:, chosen], np.full(len(chosen), UNHEARD)
    before = _paths(match, skip, missing)
    after = _paths(match[::-1, ::-1], skip[::-1], missing[::-1])[::-1, ::-1]
    paired = before[:-1, :-1] * after[1:, 1:]
    unpaired = (before[:, :-1] * after[:, 1:]).sum(0) * UNHEARD
    table = (paired.T @ heard + (unpaired[:, None] + 1e-300) * prior) * fits
    starts = np.arange(len(fits)) * 5
    syllables = (table / table.sum(1, keepdims=True)).astype(np.float32)
    return Segments(syllables, np.zeros(len(fits)), np.c_[starts, starts + 5])
