"""Mandarin's syllables and their numbers.

A *base* is a syllable without its tone. A *syllable* is `base * TONES + tone - 1`, where the fifth
tone is the neutral one. `v` spells ü. Archives store these numbers, so the order is fixed.
"""

import re
from collections.abc import Iterable

import numpy as np

TONES = 5
_FINALS_AFTER = {
    "": "a ai an ang ao e ei en eng er o ou",
    "b": "a ai an ang ao ei en eng i ian iao ie in ing o u",
    "p": "a ai an ang ao ei en eng i ian iao ie in ing o ou u",
    "m": "a ai an ang ao e ei en eng i ian iao ie in ing iu o ou u",
    "f": "a an ang ei en eng o ou u",
    "d": "a ai an ang ao e ei en eng i ia ian iao ie ing iu ong ou u uan ui un uo",
    "t": "a ai an ang ao e eng i ian iao ie ing ong ou u uan ui un uo",
    "n": "a ai an ang ao e ei en eng i ian iang iao ie in ing iu ong ou u uan uo v ve",
    "l": "a ai an ang ao e ei eng i ia ian iang iao ie in ing iu o ong ou u uan un uo v ve",
    "g": "a ai an ang ao e ei en eng ong ou u ua uai uan uang ui un uo",
    "k": "a ai an ang ao e ei en eng ong ou u ua uai uan uang ui un uo",
    "h": "a ai an ang ao e ei en eng ong ou u ua uai uan uang ui un uo",
    "j": "i ia ian iang iao ie in ing iong iu u uan ue un",
    "q": "i ia ian iang iao ie in ing iong iu u uan ue un",
    "x": "i ia ian iang iao ie in ing iong iu u uan ue un",
    "zh": "a ai an ang ao e ei en eng i ong ou u ua uai uan uang ui un uo",
    "ch": "a ai an ang ao e en eng i ong ou u ua uai uan uang ui un uo",
    "sh": "a ai an ang ao e ei en eng i ou u ua uai uan uang ui un uo",
    "r": "an ang ao e en eng i ong ou u uan ui un uo",
    "z": "a ai an ang ao e ei en eng i ong ou u uan ui un uo",
    "c": "a ai an ang ao e en eng i ong ou u uan ui un uo",
    "s": "a ai an ang ao e en eng i ong ou u uan ui un uo",
    "y": "a an ang ao e i in ing o ong ou u uan ue un",
    "w": "a ai an ang ei en eng o u",
}
_SPELLINGS = [(initial, f) for initial, finals in _FINALS_AFTER.items() for f in finals.split()]
_FULL_FINALS = {"iu": "iou", "ui": "uei", "un": "uen"}

BASES = [initial + final for initial, final in _SPELLINGS]
BASE_NUMBERS = {base: number for number, base in enumerate(BASES)}
NAMES = [f"{base}{tone}" for base in BASES for tone in range(1, TONES + 1)]
NUMBERS = {name: number for number, name in enumerate(NAMES)}


def _sounds(initial: str, final: str) -> tuple[str, str]:
    """The initial and final as they sound, where spelling hides them."""
    if initial in ("j", "q", "x", "y") and final[0] == "u":
        return initial, "v" + final[1:]
    if initial == "y":
        return initial, "i" + final.removeprefix("i")
    if initial == "w":
        return initial, "u" + final.removeprefix("u")
    if final == "i" and re.fullmatch("[zcs]h?|r", initial):
        return initial, "-i"
    if final == "o" and initial in ("b", "p", "m", "f"):
        return initial, "uo"
    return initial, _FULL_FINALS.get(final, final)


SOUNDS = [_sounds(*spelling) for spelling in _SPELLINGS]
INITIALS, INITIAL_OF = np.unique([initial for initial, _ in SOUNDS], return_inverse=True)
FINALS, FINAL_OF = np.unique([final for _, final in SOUNDS], return_inverse=True)


def spell(syllables: Iterable[int], separator: str = " ") -> str:
    return separator.join(NAMES[syllable] for syllable in syllables)


def unspell(unit: str) -> tuple[int, ...]:
    """The syllables of a label such as `bei3jing1`; none if it is anything else."""
    names = re.findall(r"[a-z]+[1-5]", unit)
    if "".join(names) != unit or not all(name in NUMBERS for name in names):
        return ()
    return tuple(NUMBERS[name] for name in names)
