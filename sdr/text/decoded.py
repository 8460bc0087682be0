"""The second pass's steps as a text with doubts, ready to be mixed into the network."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from sdr.common.arrays import Floats
from sdr.decoding.text_search import Step
from sdr.decoding.token_sounds import ANY_SYLLABLE, Sounds
from sdr.lattice.network import EMPTY, Network, Source
from sdr.mandarin.hanzi import HANZI, convert
from sdr.mandarin.pieces import read_pieces
from sdr.mandarin.syllables import BASES, TONES
from sdr.text.align import UNPLACED, align, spoken_syllables
from sdr.text.mixing import AlignedText, Alternatives

WEAKEST_RIVAL = 0.0015
FLATTENING = 0.8  # exponent on the search's posteriors, since the decoder is too sure of itself
# The search leans on the decoder. This share of a character's doubts is instead a product of what
# the decoder and the head made of it each alone, with these exponents.
PRODUCT_SHARE = 0.5
EXPECTED_WEIGHT, HEARD_WEIGHT, PRIOR_WEIGHT = 0.6, 0.65, -0.45
UNEXPECTED = 0.05  # the chance, beside the decoder's own, of any syllable at all
OTHER_READING = 0.3  # of a character, beside its commonest
FULL_WIDTH = 0xFEE0  # from an ASCII mark's code point to its Chinese form's
_WESTERN_MARK = re.compile(r"[?!]|(?<!\d)[,:]|[,:](?!\d)")
_STRAY_SPACE = re.compile(f"(?<=[{HANZI}]) (?=[{HANZI}])")  # the decoder's way of marking a pause


class Character(NamedTuple):
    text: str
    posterior: float
    rivals: list[tuple[int, float]]  # the syllables of other characters, and their posteriors
    expected: Floats  # the chance of each base there, by the decoder alone


def decoded_text(
    steps: Iterable[Step], network: Network, heard: Floats, log_prior: Floats
) -> AlignedText:
    """`heard` has the head's own posteriors of the syllables in each set."""
    characters = list(_characters(steps))
    pieces = read_pieces(_tidied("".join(each.text for each in characters)))
    places = align(network, pieces)
    rows, confidence, expected, offset, position = [], [], {}, 0, 0
    for piece in pieces:
        own, rivals = characters[offset : offset + len(piece.written)], []
        confidence.append(min(each.posterior for each in own))
        if len(own) == len(piece.syllables) == 1:
            rivals = own[0].rivals
            if places[position] != UNPLACED:
                expected[position] = own[0].expected
        for place, syllable in enumerate(piece.syllables, position):
            rows += [(place, *each) for each in [(syllable, confidence[-1]), *rivals]]
        offset, position = offset + len(own), position + len(spoken_syllables(piece))
    table = np.zeros((len(places), EMPTY), np.float32)
    positions, syllables, posteriors = np.array(rows).reshape(-1, 3).T
    np.add.at(table, (positions.astype(int), syllables.astype(int)), posteriors)
    table *= 1 - PRODUCT_SHARE
    if both := list(expected):
        product = _product(np.array(list(expected.values())), heard[places[both]], log_prior)
        table[both] += PRODUCT_SHARE * product
    kept = np.nonzero(table > WEAKEST_RIVAL)
    alternatives = Alternatives(kept[0], kept[1], table[kept])
    return AlignedText(pieces, places, Source.SECOND_PASS, np.array(confidence), alternatives)


def _product(expected: Floats, heard: Floats, log_prior: Floats) -> Floats:
    """Posteriors of syllables, with the head's tones. Both hold the prior, so one is taken out."""
    prior = np.exp(log_prior).reshape(-1, TONES).sum(1)
    toned = heard.reshape(len(heard), -1, TONES) + np.float32(1e-8)
    bases = toned @ np.ones(TONES, np.float32)
    product = (expected + UNEXPECTED * prior) ** EXPECTED_WEIGHT * bases**HEARD_WEIGHT
    product *= prior**PRIOR_WEIGHT
    scale = product / product.sum(1, keepdims=True) / bases
    return (toned * scale[:, :, None].astype(np.float32)).reshape(len(heard), -1)


def _tidied(text: str) -> str:
    """Text of the same length, in simplified characters and with Chinese punctuation."""
    marked = _WESTERN_MARK.sub(lambda found: chr(ord(found[0]) + FULL_WIDTH), text)
    return _STRAY_SPACE.sub("，", convert(marked, "simplified"))


def _characters(steps: Iterable[Step]) -> Iterator[Character]:
    # Of the bytes that earlier tokens gave to the next character: their posterior, their chance by
    # the decoder alone, and the bases that it expected with other bytes.
    begun, chance_begun, expected = 1.0, 1.0, np.zeros(len(BASES))
    for candidates, posteriors, chances in steps:
        flat = posteriors**FLATTENING
        shares = (flat / max(flat.sum(), 1)).tolist()
        text = candidates[0].text
        for place, character in enumerate(text):
            agreeing, rivals = 0.0, []
            for sounds, share in zip(candidates, shares, strict=True):
                # A token that is only the start of the chosen one may yet go on to agree.
                if sounds.text[place:][:1] == character or (place and sounds.text == text[:place]):
                    agreeing += begun * share
                elif sounds.text[place:] and sounds.readings[place] and share > WEAKEST_RIVAL:
                    rivals.append((sounds.readings[place][0], begun * share))
            expected += chance_begun * _expected(candidates, chances, place)
            yield Character(character, agreeing, rivals, expected)
            begun, chance_begun, expected = 1.0, 1.0, np.zeros(len(BASES))
        if not text:
            expected += chance_begun * _expected(candidates, [0, *chances[1:]], 0)
            begun, chance_begun = begun * shares[0], chance_begun * chances[0]


def _expected(candidates: list[Sounds], chances: list[float], place: int) -> Floats:
    return np.array(chances) @ [_bases(sounds, place) for sounds in candidates]


@lru_cache(maxsize=1 << 13)
def _bases(sounds: Sounds, place: int) -> Floats:
    """How a token's chance is shared among the bases that one of its characters may have."""
    weights = np.zeros(len(BASES), np.float32)
    if place < len(sounds.text) and (readings := sounds.readings[place]):
        weights[np.array(readings) // TONES] = OTHER_READING
        weights[readings[0] // TONES] = 1
    elif place == len(sounds.text) and sounds.rest_readings not in ((), ANY_SYLLABLE):
        weights[np.array(sounds.rest_readings) // TONES] = 1
    return weights / max(weights.sum(), 1)
