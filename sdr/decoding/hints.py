"""Typed hints about each spoken syllable, after Xu, Fan and Yu's haptic voice recognition."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np

from sdr.common.arrays import Floats
from sdr.common.errors import SdrError
from sdr.decoding.segments import Segments
from sdr.mandarin.syllables import BASES, TONES

MOST_HINTS = 100
WRONG_FIRST, WRONG_DETAIL = 1e-4, 3e-3  # what a syllable keeps if it contradicts its hint
UNHINTED, UNHEARD = 1e-2, 1e-2  # a syllable heard with no hint, and a hint with none heard
FLOOR = 1e-4  # of a segment's probability goes to all syllables, by their frequency
HINT = re.compile(r"[a-z](?:-[a-z]|[1-6]|\+(?:ng|n|vowel|short|long))?")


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


def read_hints(text: str) -> Floats:
    """A row a hint and a column a syllable: how well they agree."""
    text = unicodedata.normalize("NFKC", text).lower()
    hints = HINT.findall(text)
    if HINT.sub("", text).strip(" ',") or not 0 < len(hints) <= MOST_HINTS:
        raise SdrError(
            f"A hint has one part for each of up to {MOST_HINTS} syllables; for bei jing: "
            "bj, b-i j-g, b+vowel j+ng, b3 j4, or b+short j+long."
        )

    def fit(hint: str, base: str) -> float:
        detail = any(write(base)[1:] == hint[1:] for write in KINDS.values())
        return (1 if base[0] == hint[0] else WRONG_FIRST) * (1 if detail else WRONG_DETAIL)

    return np.repeat([[fit(hint, base) for base in BASES] for hint in hints], TONES, 1)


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


def constrain(segments: Segments, fits: Floats, log_prior: Floats) -> Segments:
    """One segment a hint, by forward-backward over every way of pairing the two."""
    prior = np.exp(log_prior)
    heard = segments.syllables + FLOOR * prior
    usual = fits @ prior  # dividing by this keeps long hints from underflowing
    match, missing = heard @ fits.T / usual, np.full(len(fits), UNHEARD)
    skip = segments.empty + UNHINTED * (1 - segments.empty)
    before = _paths(match, skip, missing)
    after = _paths(match[::-1, ::-1], skip[::-1], missing[::-1])[::-1, ::-1]
    paired = before[:-1, :-1] * after[1:, 1:]
    unpaired = (before[:, :-1] * after[:, 1:]).sum(0) * UNHEARD
    table = (paired.T @ heard + (unpaired[:, None] + 1e-300) * prior) * fits
    starts = np.arange(len(fits)) * 5
    syllables = (table / table.sum(1, keepdims=True)).astype(np.float32)
    return Segments(syllables, np.zeros(len(fits)), np.c_[starts, starts + 5])
