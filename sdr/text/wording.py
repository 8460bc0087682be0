"""A script laid out as one row of syllables, with its clauses and asides."""

import re
from dataclasses import dataclass

import numpy as np

from sdr.common.arrays import Ints
from sdr.mandarin.hanzi import HANZI_RUN
from sdr.mandarin.pieces import TextPiece, read_pieces
from sdr.text.align import spoken_syllables
from sdr.text.lines import SENTENCE_ENDS
from sdr.text.script import Paragraph, Script

PARAGRAPH_END = TextPiece("\n")
_BRACKETED = re.compile(r"([(（][^()（）]*[)）]|[\[【〔][^\]】〕\[【〔]*[\]】〕])")
PLAIN, ASIDE, LABEL = range(3)


@dataclass(frozen=True)
class Wording:
    """An aside is text that is usually not spoken: in brackets, or a line with no Chinese."""

    pieces: list[TextPiece]
    paragraphs: Ints  # each piece's
    roles: Ints  # and whether it is PLAIN, in an ASIDE, or in a speaker's LABEL
    syllables: Ints
    owners: Ints  # each syllable's piece
    clauses: Ints  # and its clause: any punctuation or space begins another
    sentences: Ints  # and its sentence

    @classmethod
    def of(cls, script: Script) -> "Wording":
        pieces, paragraphs, roles = list[TextPiece](), list[int](), list[int]()
        for number, paragraph in enumerate(script.paragraphs):
            for text, role in _parts(paragraph):
                pieces += read_pieces(text)
                roles += [role] * (len(pieces) - len(roles))
            pieces.append(PARAGRAPH_END)
            roles.append(PLAIN)
            paragraphs += [number] * (len(pieces) - len(paragraphs))
        spoken = [spoken_syllables(piece) for piece in pieces]
        counts = np.array([len(each) for each in spoken], np.int64)
        owners = np.repeat(np.arange(len(pieces)), counts)
        clauses = np.unique(np.cumsum(counts == 0)[owners], return_inverse=True)[1]
        ends = [piece is PARAGRAPH_END or piece.written in SENTENCE_ENDS for piece in pieces]
        sentences = np.cumsum(ends)[owners]
        syllables = np.array([syllable for each in spoken for syllable in each], np.int64)
        return cls(
            pieces, np.array(paragraphs), np.array(roles), syllables, owners, clauses, sentences
        )

    @property
    def optional(self) -> np.ndarray:
        """For each syllable, whether it is in an aside or a label."""
        return self.roles[self.owners] != PLAIN


def _parts(paragraph: Paragraph) -> list[tuple[str, int]]:
    usual = PLAIN if HANZI_RUN.search(paragraph.text) or paragraph.text[:1].isdigit() else ASIDE
    parts = _BRACKETED.split(paragraph.text)
    roles = [ASIDE if place % 2 else usual for place in range(len(parts))]
    return [(paragraph.label, LABEL), *zip(parts, roles, strict=True)]
