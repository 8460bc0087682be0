"""The second pass's steps as a text with doubts, ready to be mixed into the network."""

import re
from collections.abc import Iterable

import numpy as np

from sdr.decoding.second_pass import Step
from sdr.lattice.network import Network, Source
from sdr.mandarin.hanzi import HANZI, convert
from sdr.mandarin.pieces import read_pieces
from sdr.text.align import align, spoken_syllables
from sdr.text.mixing import AlignedText, Alternatives

WEAKEST_RIVAL = 0.002
FLATTENING = 0.6  # exponent on the search's posteriors, since the decoder is too sure of itself
FULL_WIDTH = 0xFEE0  # from an ASCII mark's code point to its Chinese form's
_WESTERN_MARK = re.compile(r"[?!]|(?<!\d)[,:]|[,:](?!\d)")
_STRAY_SPACE = re.compile(f"(?<=[{HANZI}]) (?=[{HANZI}])")  # the decoder's way of marking a pause


def decoded_text(steps: Iterable[Step], network: Network) -> AlignedText:
    text, sure, rivals = _characters(steps)
    text = _WESTERN_MARK.sub(
        lambda found: chr(ord(found[0]) + FULL_WIDTH), convert(text, "simplified")
    )
    text = _STRAY_SPACE.sub("，", text)
    pieces = read_pieces(text)
    rows, confidence, offset, position = [], [], 0, 0
    for piece in pieces:
        others = rivals[offset] if len(piece.written) == len(piece.syllables) == 1 else []
        for place, syllable in enumerate(piece.syllables, position):
            rows += [(place, *each) for each in others]
            rows.append((place, syllable, 1 - sum(chance for _, chance in others)))
        confidence.append(min(sure[offset : offset + len(piece.written)]))
        offset, position = offset + len(piece.written), position + len(spoken_syllables(piece))
    places, syllables, posteriors = np.array(rows).reshape(-1, 3).T
    alternatives = Alternatives(places.astype(int), syllables.astype(int), posteriors)
    return AlignedText(
        pieces, align(network, pieces), Source.SECOND_PASS, np.array(confidence), alternatives
    )


def _characters(steps: Iterable[Step]) -> tuple[str, list[float], list[list[tuple[int, float]]]]:
    """The text, each character's posterior, and the syllables and posteriors of its rivals."""
    text, sure, rivals, carried = "", [], [], 1.0
    for sounds, posteriors in steps:
        flat = posteriors**FLATTENING
        chances = (flat / flat.sum()).tolist()
        for place, character in enumerate(sounds[0].text):
            others = [
                (each.readings[place][0], chance)
                for each, chance in zip(sounds, chances, strict=True)
                if each.text[place : place + 1] not in ("", character) and each.readings[place]
            ]
            same = [
                each.text[place : place + 1] in (character, "" if place else character)
                for each in sounds
            ]
            sure.append(carried * float(posteriors[same].sum()))
            rivals.append([each for each in others if each[1] > WEAKEST_RIVAL])
            carried = 1.0
        if sounds[0].rest and not sounds[0].text:
            carried *= float(posteriors[0])
        text += sounds[0].text
    return text, sure, rivals
