"""The second pass's steps as a text with doubts, ready to be mixed into the network."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from sdr.decoding.second_pass import Step
from sdr.lattice.network import Network, Source
from sdr.mandarin.hanzi import HANZI, convert
from sdr.mandarin.pieces import read_pieces
from sdr.text.align import align, spoken_syllables
from sdr.text.mixing import AlignedText, Alternatives

WEAKEST_RIVAL = 0.002
FLATTENING = 0.8  # exponent on the search's posteriors, since the decoder is too sure of itself
FULL_WIDTH = 0xFEE0  # from an ASCII mark's code point to its Chinese form's
_WESTERN_MARK = re.compile(r"[?!]|(?<!\d)[,:]|[,:](?!\d)")
_STRAY_SPACE = re.compile(f"(?<=[{HANZI}]) (?=[{HANZI}])")  # the decoder's way of marking a pause


class Character(NamedTuple):
    text: str
    posterior: float
    rivals: list[tuple[int, float]]  # the syllables of other characters, and their posteriors


def decoded_text(steps: Iterable[Step], network: Network) -> AlignedText:
    characters = list(_characters(steps))
    pieces = read_pieces(_tidied("".join(each.text for each in characters)))
    rows, confidence, offset, position = [], [], 0, 0
    for piece in pieces:
        own = characters[offset : offset + len(piece.written)]
        confidence.append(min(each.posterior for each in own))
        rivals = own[0].rivals if len(own) == len(piece.syllables) == 1 else []
        for place, syllable in enumerate(piece.syllables, position):
            rows += [(place, *each) for each in [(syllable, confidence[-1]), *rivals]]
        offset, position = offset + len(own), position + len(spoken_syllables(piece))
    places, syllables, posteriors = np.array(rows).reshape(-1, 3).T
    alternatives = Alternatives(places.astype(int), syllables.astype(int), posteriors)
    return AlignedText(
        pieces, align(network, pieces), Source.SECOND_PASS, np.array(confidence), alternatives
    )


def _tidied(text: str) -> str:
    """Text of the same length, in simplified characters and with Chinese punctuation."""
    marked = _WESTERN_MARK.sub(lambda found: chr(ord(found[0]) + FULL_WIDTH), text)
    return _STRAY_SPACE.sub("，", convert(marked, "simplified"))


def _characters(steps: Iterable[Step]) -> Iterator[Character]:
    begun = 1.0  # the posterior of the bytes that earlier tokens gave to the next character
    for candidates, posteriors in steps:
        flat = posteriors**FLATTENING
        chances = (flat / max(flat.sum(), 1)).tolist()
        text = candidates[0].text
        for place, character in enumerate(text):
            agreeing, rivals = 0.0, []
            for sounds, chance in zip(candidates, chances, strict=True):
                # A token that is only the start of the chosen one may yet go on to agree.
                if sounds.text[place:][:1] == character or (place and sounds.text == text[:place]):
                    agreeing += begun * chance
                elif sounds.text[place:] and sounds.readings[place] and chance > WEAKEST_RIVAL:
                    rivals.append((sounds.readings[place][0], begun * chance))
            yield Character(character, agreeing, rivals)
            begun = 1.0
        if not text:
            begun *= chances[0]
