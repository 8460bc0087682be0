"""Running text, cut into the smallest pieces that are written and spoken as one."""

import re
from typing import NamedTuple

from sdr.mandarin.hanzi import HANZI_RUN, convert, read_hanzi
from sdr.mandarin.lookalikes import plain_characters
from sdr.mandarin.normalising import expression_at
from sdr.mandarin.zhuyin import ZHUYIN

LATIN = "a-zA-Z\u00c0-\u00d6\u00d8-\u00f6\u00f8-\u024f\u0300-\u036f\ufb00-\ufb04"
_LATIN_WORD = re.compile(f"[{LATIN}](?:[{LATIN}0-9]|['’](?=[{LATIN}])|(?<=[0-9])[.][0-9])*")
_MODEL_NAME = re.compile("[0-9]{1,3}[A-Z](?![A-Za-z])")  # such as 5G or 3D
_UNSPOKEN_LETTER = re.compile(f"[{ZHUYIN}]")  # in running text, zhuyin glosses a character


class TextPiece(NamedTuple):
    """A character, a number, a Latin word, or a mark or space that is not spoken."""

    written: str
    spoken: str = ""  # in simplified characters, one a syllable
    syllables: tuple[int, ...] = ()

    @property
    def is_word(self) -> bool:
        """False for punctuation and spaces. A Latin word is a word with no syllables."""
        first = self.written[0]
        return bool(self.syllables) or (first.isalnum() and not _UNSPOKEN_LETTER.match(first))


def read_pieces(text: str) -> list[TextPiece]:
    """Pieces whose `written` parts join to exactly `text`.

    >>> [piece.spoken for piece in read_pieces("漲了15%")]
    ['涨', '了', '百分之十五']
    """
    plain = convert(plain_characters(text), "simplified")
    pieces, place = list[TextPiece](), 0
    while place < len(text):
        if run := HANZI_RUN.match(plain, place):
            end = run.end()
            pieces += map(_character, text[place:end], run[0], read_hanzi(run[0]))
        else:
            end, spoken = _other_piece(plain, place)
            syllables = tuple(s for s in read_hanzi(spoken) if s is not None) if spoken else ()
            pieces.append(TextPiece(text[place:end], spoken, syllables))
        place = end
    return pieces


def _character(written: str, plain: str, syllable: int | None) -> TextPiece:
    return TextPiece(written) if syllable is None else TextPiece(written, plain, (syllable,))


def _other_piece(plain: str, place: int) -> tuple[int, str]:
    """Where the number, Latin word or mark at `place` ends, and its wording if it has one."""
    expression = expression_at(plain, place)
    word = _LATIN_WORD.match(plain, place) or _MODEL_NAME.match(plain, place)
    if expression and not (word and word[0][0].isdigit() and word.end() > expression.end):
        return expression.end, expression.wordings[0]
    return word.end() if word else place + 1, ""
