"""Mends the decoder's spelling with the word model.

Whisper often has a word's sound and writes it with the wrong characters, such as 扁单 for 扁担. So
its syllables are decoded once more into words, at a cost for each character that changes.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from sdr.common.arrays import Floats, Ints
from sdr.decoding.beam_search import GivenText, decode
from sdr.decoding.characters import likeliest_characters
from sdr.decoding.segments import Segments
from sdr.lattice.network import EMPTY
from sdr.lm.language import Language
from sdr.mandarin.hanzi import spoken_form
from sdr.mandarin.pieces import read_pieces
from sdr.mandarin.syllables import TONES
from sdr.text.align import spoken_syllables
from sdr.text.mixing import AlignedText

LM_WEIGHT, BEAM = 0.6, 8.0
# In natural log: of any change, and for each unit of minus the log of the decoder's doubt.
CHANGE_COST, SURENESS_COST = 1.1, 0.6
LEAST_DOUBT = 1e-5
FIXED = 20.0  # the cost of changing a number, a name that the decoder was given, or one of these
# The word model has read little talk, and looks back too few words to choose a pronoun.
LEFT_ALONE = "啊啦哦喔噢嘛吧呢呀哎欸诶唉嗯呃他她它"
OTHER_TONE = 0.02  # what each tone gets of its base's posterior
OWN_SYLLABLE = 0.1  # added to the posterior of the decoder's, so that it is never lost
# A character's confidence is its posterior among the words, times the decoder's to this power.
DECODER_EXPONENT = 0.7
CHANGED = 0.75  # and times this in place of that, where the decoder wrote another


def respelled(text: AlignedText, words: Language, names: Sequence[str] = ()) -> AlignedText:
    """The text with other characters here and there, in the same places."""
    pieces, confidence = text.pieces, np.array(text.confidence)
    spoken = "".join(piece.spoken for piece in pieces)
    if not spoken:
        return text
    owners = np.repeat(np.arange(len(pieces)), [len(piece.spoken) for piece in pieces])
    free = np.array([piece.written == piece.spoken for piece in pieces])[owners]
    free &= [character not in LEFT_ALONE for character in spoken]
    for name in map(spoken_form, names):
        for start in (start for start in range(len(spoken)) if spoken.startswith(name, start)):
            free[start : start + len(name)] = False
    costs = CHANGE_COST - SURENESS_COST * np.log((1 - confidence[owners]).clip(LEAST_DOUBT))
    characters = np.array(list(map(ord, spoken)), np.uint32)
    after_mark = np.diff(owners, prepend=0) > 1
    given = GivenText(characters, np.where(free, costs, FIXED), after_mark)

    said = np.array([syllable for piece in pieces for syllable in piece.syllables])
    places = np.arange(len(said))
    segments = Segments(_doubts(text, said), np.zeros(len(said)), np.c_[places, places + 1])
    lattice = decode(segments, words, np.zeros(EMPTY), LM_WEIGHT, BEAM, given)
    written = [piece.written for piece in pieces]
    chosen = likeliest_characters(lattice, places, said, other_reading=1)
    for place, character, posterior in zip(*chosen, strict=True):
        if free[place]:
            owner, same = owners[place], character == characters[place]
            written[owner] = chr(character)
            confidence[owner] = posterior * (
                confidence[owner] ** DECODER_EXPONENT if same else CHANGED
            )
    mended = read_pieces("".join(written))
    # A new character may have joined a number, or been cut from one.
    if [len(piece.spoken) for piece in mended] != [len(piece.spoken) for piece in pieces]:
        return text
    return replace(text, pieces=mended, confidence=confidence)


def _doubts(text: AlignedText, said: Ints) -> Floats:
    """A row of posteriors for each of the text's Chinese syllables."""
    table = np.zeros((len(text.places), EMPTY), np.float32)
    if doubts := text.alternatives:
        table[doubts.position, doubts.syllable] = doubts.posterior
    table = table[[bool(piece.spoken) for piece in text.pieces for _ in spoken_syllables(piece)]]
    table[np.arange(len(said)), said] += OWN_SYLLABLE
    toned = table.reshape(len(said), -1, TONES)
    toned += OTHER_TONE * (toned @ np.ones(TONES, np.float32))[:, :, None]
    return table
