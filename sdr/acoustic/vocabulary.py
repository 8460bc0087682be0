"""The part of Whisper's vocabulary that Mandarin transcripts need. A token is a run of bytes."""

import numpy as np

from sdr.acoustic.spec import Whisper
from sdr.common.arrays import Floats, Ints
from sdr.common.runtime import BUNDLED
from sdr.mandarin.hanzi import HANZI_RUN, simplify

FILE = BUNDLED / "vocabulary.npz"
MARKS = "，。？！、：；“”《》,.?!:%-·"
LONGEST_TOKEN = 12  # bytes, of those that `encode` looks for
FIRST_SPECIAL = 50257  # Whisper's own number
TASKS = ("translate", "transcribe", "startoflm", "startofprev", "nospeech", "notimestamps")


class Vocabulary:
    """Our tokens are numbered from 0: those of text, and then the special ones."""

    def __init__(self, whisper: Whisper) -> None:
        with np.load(FILE) as stored:
            self.texts: list[bytes] = stored["texts"].tolist()
            numbers = stored["numbers"]
        languages = ["en", "zh", *["other"] * (whisper.languages - 2)]
        self._special = ["endoftext", "startoftranscript", *languages, *TASKS]
        self.languages = slice(self.number("en"), self.number(TASKS[0]))
        self.published: Ints = np.r_[numbers, FIRST_SPECIAL + np.arange(len(self._special))]
        self._numbers = {text: number for number, text in enumerate(self.texts)}
        chinese = [t for t in self.texts if HANZI_RUN.fullmatch(t.decode(errors="replace"))]
        twins = zip(chinese, simplify(b" ".join(chinese).decode()).encode().split(), strict=True)
        pairs = [(self._numbers[a], self.encode(b, 1)[0]) for a, b in twins if a != b]
        whole = {self._numbers[text] for text in chinese}  # half a character may end as another
        self._traditional, self._twins = np.array([pair for pair in pairs if pair[1] in whole]).T

    def number(self, special: str) -> int:
        return len(self.texts) + self._special.index(special)

    def simplified(self, logits: Floats) -> Floats:
        """Gives a traditional token's share to the token that begins its simplified form."""
        moved = logits.copy()
        np.logaddexp.at(moved, self._twins, logits[self._traditional])
        moved[self._traditional] = -np.inf
        return moved

    def encode(self, text: bytes, most: int | None = None) -> list[int]:
        """The first `most` tokens, by longest match. Bytes that no token holds are left out."""
        numbers, place = list[int](), 0
        while place < len(text) and len(numbers) != most:
            ends = range(min(place + LONGEST_TOKEN, len(text)), place, -1)
            end = next((end for end in ends if text[place:end] in self._numbers), None)
            numbers += [self._numbers[text[place:end]]] if end else []
            place = end or place + 1
        return numbers
