"""Running text, cut into the smallest pieces that are written and spoken as one."""

import re
from typing import NamedTuple

from sdr.mandarin.hanzi import HANZI, HANZI_RUN, read_hanzi, simplify, spoken_form

_PIECE = re.compile(
    f"(?P<hanzi>[{HANZI}]+)|(?P<number>\\d+(?:[.,]\\d+)*[%年]?)|[A-Za-z][A-Za-z0-9']*|.", re.S
)


class TextPiece(NamedTuple):
    """A character, a number, a Latin word, or a mark or space that is not spoken."""

    written: str
    spoken: str = ""  # in simplified characters, one a syllable
    syllables: tuple[int, ...] = ()

    @property
    def is_word(self) -> bool:
        """False for punctuation and spaces. A Latin word is a word with no syllables."""
        return bool(self.syllables) or self.written[0].isalnum()


def read_pieces(text: str) -> list[TextPiece]:
    """Pieces whose `written` parts join to exactly `text`.

    >>> [piece.spoken for piece in read_pieces("漲了15%")]
    ['涨', '了', '百分之十五']
    """
    pieces = []
    for found in _PIECE.finditer(text):
        if found["hanzi"]:
            plain = simplify(found[0])
            for written, spoken, syllable in zip(found[0], plain, read_hanzi(plain), strict=True):
                said = () if syllable is None else (syllable,)
                pieces.append(TextPiece(written, spoken * len(said), said))
        else:
            words = "".join(HANZI_RUN.findall(spoken_form(found[0]))) if found["number"] else ""
            syllables = tuple(s for s in read_hanzi(words) if s is not None) if words else ()
            pieces.append(TextPiece(found[0], words, syllables))
    return pieces
