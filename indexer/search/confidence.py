"""The probability that an occurrence is right, by logistic regression on its evidence.

There are three models: that a term's sound was said, that it was said as whole words, and that it
was said in the characters typed. Each has one set of weights for the first pass alone (the fast
model, imported lattices, archives of format 1) and one for networks with a second text mixed in.
`python -m benchmarks.fit_confidence` fits them.
"""

import json
import zlib
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from indexer.search.word_costs import LONGEST_WORD
from sdr.common.arrays import Floats, Ints

WEIGHTS_FILE = Path(__file__).with_name("confidence.json")
SOUND, WORD, CHARACTERS = "sound", "word", "characters"
FIRST_PASS, MIXED = "first pass", "mixed"
LIKELY = 0.5  # the confidence from which a hit is counted
UNLIKELY = 0.45  # about the most that is left to one that a rule holds back
FAINT = 0.02  # the expected count below which a pair of syllables is as good as unheard
CERTAIN = 0.6  # in a passage less certain than this, the speech may not be Mandarin at all
USUAL_STEP, LONG_STEP = 0.4, 0.9  # seconds from one syllable's start to the next's
USUAL_SYLLABLE = 0.2  # seconds
USUAL_ODDNESS, RARE_WORD = 8, 15  # costs, of a character and of a word
SURE_WORD = 0.9  # the transcript's confidence
OTHER_TONES = 0.06  # what is left of a count where a syllable surely has another tone
CLEAR_STRADDLE = 4.0  # natural log
HOMOPHONES = 3  # syllables; longer phrases hardly have any
RULES = 1  # raised whenever the same evidence and weights would give other confidences


class Confidences(NamedTuple):
    typed: Floats  # that the term was said, as it was typed
    sound: Floats  # that its sound was said, whatever the words
    # As `typed`, and likely where that is; but sounds that are whole words come before the rest.
    ranked: Floats


@cache
def weights() -> dict[str, dict[str, dict[str, float]]]:
    """By model, then by kind of network, then by feature."""
    return json.loads(WEIGHTS_FILE.read_text("utf-8"))


def version() -> int:
    """A number that changes when confidences do, for whoever keeps them."""
    return zlib.crc32(json.dumps(weights()).encode(), RULES)


def misheard_syllables(syllables: Ints | int) -> Ints:
    """How many of a phrase's syllables may be as good as unheard in a likely hit."""
    return np.maximum(syllables - 2, 0) // 3


def least_count(syllables: Ints | int) -> Floats:
    """The expected count below which no hit is likely. It lets postings find all that are."""
    return np.choose(
        np.minimum(syllables, 3) - 1, [0.3, 0.12, FAINT ** (1 + misheard_syllables(syllables))]
    )


def trust(certainty: Floats) -> Floats:
    """What an expected count is worth in a passage whose best arcs have this mean posterior."""
    return np.minimum(certainty / CERTAIN, 1) ** 3


def features(evidence: np.ndarray, model: str) -> dict[str, Floats]:
    """The inputs of a model, by name. All but the first few speak for the occurrence."""
    size, said = evidence["syllables"], evidence["said"]
    heard = np.log((evidence["count"] * trust(evidence["certainty"])).clip(1e-300, 1))
    short = np.minimum(2 / size, 1) * (size <= LONGEST_WORD)
    found = {
        "bias": np.ones(len(size)),
        "shortness": 1 / size,
        "one syllable": size == 1,
        "log count": heard / np.sqrt(size),
        "log count a syllable": heard / size,
        "posterior a syllable": np.exp(heard / size),
        "near certainty": -np.log(1.01 - np.exp(heard)),
        "passage's certainty": evidence["certainty"] - 1,
        "log count a syllable, times that": heard / size * evidence["certainty"],
        "no sure other syllables": -evidence["sure"] * (said < 1),
        "no pause": -short * (evidence["pause"] - USUAL_STEP).clip(0, 1),
        "listed word": (said == 1) * evidence["listed"] * (size > 1),
    }
    if model != SOUND:
        found["no punctuation"] = -short * evidence["punctuated"]
        found["no straddle"] = -short * np.log1p(evidence["straddle"].clip(0)) * (said == 1)
    if model == CHARACTERS:
        other = evidence["written"] < 1
        pace = (evidence["duration"] / size).clip(0.03, 2) / USUAL_SYLLABLE
        oddness = np.where(evidence["oddness"] > 0, evidence["oddness"] - USUAL_ODDNESS, 0)
        found |= {
            "tones": short * np.log(evidence["tones"].clip(1e-3, 1)),
            "transcript's characters": evidence["written"],
            "first pass's characters": evidence["guessed"],
            "not written otherwise": -short * other,
            "sure of these characters": ~other * evidence["sure"],
            "no sure other characters": -short * other * evidence["sure"],
            "no rival": -evidence["rivalry"].clip(-5, 12) * other,
            "rarity": short * (evidence["rarity"] - 12),
            "no rare pair": -1.0 * other * (size == 2) * (evidence["rarity"] > RARE_WORD),
            "odd other characters": other * oddness,
            # A misheard word tends to be written as one other word, and a chance match as pieces.
            "misheard as one word": (said < 1) * evidence["listed"] * (size > 1),
            "usual pace": -abs(np.log(pace)),
            "long, in an unclear passage": (size > HOMOPHONES) * (1 - evidence["certainty"]),
        }
    return found


def _probability(evidence: np.ndarray, inputs: dict[str, Floats], model: str) -> Floats:
    names, table = _weight_table(model)
    both = table @ np.array([inputs[name] for name in names], float)
    odds = np.where(evidence["first_pass"], *both)
    return 1 / (1 + np.exp(-odds.clip(-600, 30)))


@cache
def _weight_table(model: str) -> tuple[list[str], Floats]:
    own = weights()[model]
    names = list(own[MIXED])
    return names, np.array([[own[kind][name] for name in names] for kind in (FIRST_PASS, MIXED)])


def _is_faint(evidence: np.ndarray) -> Ints:
    """Whether too little of it was heard for the postings to list its passage as possible."""
    allowed = misheard_syllables(evidence["shortest"])
    few_misheard = (allowed > 0) & (evidence["syllables"] * (1 - evidence["said"]) < allowed + 0.5)
    return (evidence["count"] < least_count(evidence["shortest"])) & ~few_misheard


def _held_back(chances: Floats, flags: Ints) -> Floats:
    """Where a flag is set, the chance is kept below LIKELY, in the same order."""
    return np.where(
        flags, np.minimum(chances, UNLIKELY + chances * (LIKELY - UNLIKELY) / 2), chances
    )


def _as_written(evidence: np.ndarray, modelled: Floats, sound: Floats) -> Floats:
    """The confidence of terms typed in characters.

    A short term is not likely where the transcript is sure of another word, or has it across a
    pause or cut from two words. With no such doubt, a term that the transcript holds or that is
    too long to have homophones is at least as likely as its sound, and certain in a given text.
    """
    short, exact = evidence["syllables"] <= HOMOPHONES, evidence["written"] == 1
    certain = evidence["given"] & exact
    sure = (evidence["sure"] >= SURE_WORD) | (evidence["tones"] < OTHER_TONES)
    other_word = ~exact & (evidence["listed"] | evidence["given"]) & sure
    paused = evidence["pause"] > LONG_STEP
    cut = (evidence["straddle"] > CLEAR_STRADDLE) | evidence["punctuated"]
    doubted = short & (other_word | (paused | cut & ~exact) & ~certain)
    chances = np.where(~short | exact & ~cut, np.maximum(modelled, sound), modelled)
    return _held_back(np.where(certain & ~(short & cut), 1, chances), doubted)


def confidences(evidence: np.ndarray) -> Confidences:
    """The models' probabilities, within the rules that hold whatever the weights are."""
    spelled, faint = evidence["spelled"], _is_faint(evidence)
    inputs = features(evidence, CHARACTERS if spelled.any() else WORD)
    typed = ranked = sound = _held_back(_probability(evidence, inputs, SOUND), faint)
    if not spelled.all():
        word = np.minimum(_probability(evidence, inputs, WORD), sound)
        ranked = np.where(sound < LIKELY, word, LIKELY + (1 - LIKELY) * word)
    if spelled.any():
        written = _as_written(evidence, _probability(evidence, inputs, CHARACTERS), sound)
        typed = np.where(spelled, _held_back(written, faint), sound)
        ranked = np.where(spelled, typed, ranked)
    return Confidences(typed, np.maximum(typed, sound), ranked)
