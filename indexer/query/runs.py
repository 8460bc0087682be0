"""Cuts typed words into runs of characters, numbers, zhuyin and Latin letters, and reads each."""

import re
import unicodedata
from collections.abc import Iterator
from enum import Enum, auto
from itertools import groupby
from typing import NamedTuple

from indexer.query import readings
from indexer.query.initials import of_initials
from indexer.query.latin import read_latin
from indexer.query.readings import Pronunciation
from sdr.mandarin import zhuyin
from sdr.mandarin.hanzi import HANZI_RUN, character_readings
from sdr.mandarin.normalising import expression_at
from sdr.mandarin.pieces import LATIN
from sdr.mandarin.pinyin import TONE_MARKS, shortest_split, split_pinyin
from sdr.mandarin.polyphones import weighted_readings
from sdr.mandarin.syllables import TONES

_LETTER = f"[{LATIN}]"
_PINYIN = re.compile(
    rf"{_LETTER}(?:{_LETTER}|(?<=[uU]):|['-](?={_LETTER})|[0-5](?![0-9%]|\.[0-9]))*"
)
_LATIN_WORD = re.compile(
    rf"(?:[A-Za-z]\.){{2,}}(?!{_LETTER})|[0-9]{{1,3}}[A-Za-z](?!{_LETTER}|[0-9])"
    rf"|{_LETTER}(?:{_LETTER}|[0-9]|(?<=[0-9])\.(?=[0-9])|['-](?={_LETTER}|[0-9]))*"
)
_ZHUYIN = re.compile(f"[{zhuyin.ZHUYIN}]+")
_DOUBT = re.compile("{([^{}]*)}")
_SILENT = re.compile(
    r"[\s!\"(),.:;?\[\]，。、…—《》〈〉【】〔〕]+"
)  # punctuation, which parts words
_JOINING = "·'-"  # inside a name


class _Kind(Enum):
    HANZI = auto()
    LATIN = auto()
    ZHUYIN = auto()
    OTHER = auto()


class Run(NamedTuple):
    """A stretch of one kind of writing. One with no sound cannot be searched by ear."""

    text: str
    sound: Pronunciation | None
    opens_word: bool  # after a space or punctuation
    kind: _Kind = _Kind.OTHER
    doubtful: bool = False  # as in `Interpretation`
    is_pinyin: bool = False

    @property
    def is_hanzi(self) -> bool:
        return self.kind is _Kind.HANZI

    @property
    def is_latin(self) -> bool:
        return self.kind is _Kind.LATIN

    def by_sound_alone(self) -> "Run":
        """The same run, which is not to be looked up in transcripts."""
        return self._replace(kind=_Kind.OTHER)


def read_runs(text: str) -> list[Run]:
    """Each character of plain, simplified text is in a run, but for spaces and punctuation."""
    runs, found = _without_glosses(list(_scan(text))), list[Run]()
    beside_characters = any(run.is_hanzi for run in runs)
    for unread, group in groupby(runs, lambda run: run.is_latin and not run.sound):
        typed = list(group)
        if not unread:
            found += typed
            continue
        place = 0
        for word in read_latin([run.text for run in typed], beside_characters):
            opens, doubtful = typed[place].opens_word, word.doubtful
            found.append(Run(word.text, word.sound, opens, _Kind.LATIN, doubtful, word.is_pinyin))
            place += len(word.text.split())
    return found


def _scan(text: str) -> Iterator[Run]:
    place, opens = 0, True
    while place < len(text):
        runs = _runs_at(text, place)
        if runs:
            yield from [runs[0]._replace(opens_word=opens), *runs[1:]]
            place, opens = place + sum(len(run.text) for run in runs), False
        elif silent := _SILENT.match(text, place):
            place, opens = silent.end(), True
        elif text[place] in _JOINING:
            place += 1
        else:
            end = _end_of_unreadable(text, place)
            yield Run(text[place:end], None, opens)
            place = end


def _end_of_unreadable(text: str, place: int) -> int:
    """A word of another alphabet, or an emoji sequence, is set aside as one."""
    end = place + 1
    while end < len(text) and not (
        text[end].isspace() or _SILENT.match(text, end) or _runs_at(text, end)
    ):
        end += 1
    return end


def _runs_at(text: str, place: int) -> list[Run]:
    if found := HANZI_RUN.match(text, place):
        return _of_hanzi(found[0])
    if found := _DOUBT.match(text, place):
        return [Run(found[0], readings.of_doubt(found[1]), False)]
    if found := _ZHUYIN.match(text, place):
        return [Run(found[0], _of_zhuyin(found[0]), False, _Kind.ZHUYIN)]
    word, expression = _LATIN_WORD.match(text, place), expression_at(text, place)
    if expression and not (word and word.end() > expression.end):
        typed, sound = text[place : expression.end], readings.of_wordings(expression.wordings)
        if word and (letters := read_latin([typed], False)[0].sound):  # 5g is grams or a network
            return [Run(typed, readings.either([sound, letters]), False, _Kind.LATIN)]
        return [Run(typed, sound, False)]
    if not word:
        return []
    pinyin = _PINYIN.match(text, place)
    longer = pinyin and (pinyin.end() > word.end() or text[pinyin.end() :][:1].isdigit())
    if pinyin and longer and len(pinyin[0]) > 2 and split_pinyin(pinyin[0]):
        word = pinyin  # lu:se, or the pinyin of bei3jing2024
    return [Run(word[0], None, False, _Kind.LATIN)]


def _of_hanzi(text: str) -> list[Run]:
    parts = ("".join(part) for _, part in groupby(text, lambda c: bool(character_readings(c))))
    return [Run(part, readings.of_hanzi(part), False, _Kind.HANZI) for part in parts]


def _of_zhuyin(text: str) -> Pronunciation | None:
    initials, syllables = zhuyin.as_initials(text), zhuyin.as_pinyin(text)
    if initials and len(text) > 1 and len(syllables) != 1:
        return of_initials(initials, alone=True)
    return readings.of_pinyin("'".join(syllables))


def _without_glosses(runs: list[Run]) -> list[Run]:
    """Drops zhuyin or tone-marked pinyin that only spells out the characters before it."""
    kept, after_gloss = list[Run](), False
    for phonetic, group in groupby(runs, lambda run: bool(_phonetic(run))):
        members = list(group)
        if phonetic and kept and kept[-1].is_hanzi and _is_gloss(members, kept[-1].text):
            after_gloss = True
            continue
        if after_gloss and members[0].is_hanzi and members[0].sound:  # 颱ㄊㄞˊ風 is one word
            joined = kept[-1].text + members.pop(0).text
            kept[-1] = kept[-1]._replace(text=joined, sound=readings.of_hanzi(joined))
        kept += members
        after_gloss = False
    return kept


def _phonetic(run: Run) -> str:
    """The pinyin of zhuyin, or of a word with tone marks; empty for anything else."""
    if run.kind is _Kind.ZHUYIN:
        return "'".join(zhuyin.as_pinyin(run.text))
    marked = run.is_latin and TONE_MARKS.keys() & set(unicodedata.normalize("NFD", run.text))
    return run.text if marked else ""


def _is_gloss(runs: list[Run], characters: str) -> bool:
    found = split_pinyin("'".join(map(_phonetic, runs)))
    path = shortest_split(found) if found else []
    return 0 < len(path) <= len(characters) and all(
        step.base in [syllable // TONES for syllable in weights]
        for step, weights in zip(path, weighted_readings(characters[-len(path) :]), strict=True)
    )
