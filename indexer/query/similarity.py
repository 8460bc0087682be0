"""How much a heard syllable counts towards a wanted one."""

from functools import cache

import numpy as np

from sdr.common.arrays import Floats
from sdr.mandarin.pinyin import ANY_TONE
from sdr.mandarin.syllables import BASE_NUMBERS, FINAL_OF, FINALS, INITIAL_OF, INITIALS, TONES

# Each factor is for one half of a syllable. The two halves multiply.
ACCENT, NEAR, FAR = 0.03, 0.001, 0.0001
UNRELATED = 2e-6  # no two syllables count for less
OTHER_TONE, NEUTRAL_TONE = 0.05, 0.6

# Groups of like sounds; `_` is no initial.
ACCENT_INITIALS = "zh z, ch c, sh s, n l, f h"
ACCENT_FINALS = "an ang, en eng, in ing, ian iang, uan uang"
NEAR_INITIALS = """b d g _, p t k h, b p f m, d t l, g k, m n l r y w _, j q x y, zh ch sh r,
    z c s f, j zh z d, q ch c t, x sh s"""
NEAR_FINALS = """a ai an ang ao, e ei en eng -i, i ie in ing ei, ia ian iang iao ie, i v -i,
    u uo ou ong o, ua uai uan uang, uei uen ei, v ve van vn, ao ou e er, ong eng uen iong,
    iou iao iong ou, in vn ian van, an en uan, ai ei, ie ve"""


def _halves(names: np.ndarray, accents: str, near: str) -> Floats:
    numbers = {name or "_": number for number, name in enumerate(names.tolist())}
    table = np.full((len(names), len(names)), FAR, np.float32)
    for groups, factor in ((near, NEAR), (accents, ACCENT)):
        for group in groups.split(","):
            members = [numbers[name] for name in group.split()]
            table[np.ix_(members, members)] = factor
    np.fill_diagonal(table, 1)
    return table


@cache
def base_likeness() -> Floats:
    initials = _halves(INITIALS, ACCENT_INITIALS, NEAR_INITIALS)[INITIAL_OF][:, INITIAL_OF]
    finals = _halves(FINALS, ACCENT_FINALS, NEAR_FINALS)[FINAL_OF][:, FINAL_OF]
    table = np.minimum(initials * finals + np.float32(UNRELATED), ACCENT)
    np.fill_diagonal(table, 1)
    return table


def tone_likeness(base: int, tone: int) -> Floats:
    """Tones are soft evidence: speech changes them, and dictionaries disagree."""
    if tone == ANY_TONE:
        return np.ones(TONES, np.float32)
    weights = np.full(TONES, NEUTRAL_TONE if tone == TONES else OTHER_TONE, np.float32)
    weights[TONES - 1] = NEUTRAL_TONE
    if tone == 3:
        weights[1] = NEUTRAL_TONE  # before another third tone it rises
    if tone in (1, 2, 4) and base in (BASE_NUMBERS["yi"], BASE_NUMBERS["bu"]):
        weights[[0, 1, 3]] = 1  # 一 and 不 follow the next tone
    weights[tone - 1] = 1
    return weights
