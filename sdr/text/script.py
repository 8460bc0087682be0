"""A script: someone else's text for a recording, which may be inexact and need have no times."""

import json
import re
from typing import NamedTuple

from sdr.common.errors import SdrError
from sdr.lattice.network import Source

LONGEST_SCRIPT = 500_000  # characters, which is a day of fast speech
LONGEST_SPEAKER = 40  # characters

# Words that stand where a name would, but say what follows and not who says it.
_DIRECTIONS = re.compile(
    "[导導][语語]|正文|解[说說]词?|口播|配音|旁白|同期[声聲]?|[现現][场場]声?|[实實][况況]|[画畫]面|字幕"
    "|片[头頭尾花]|音[乐樂效]|出[镜鏡]|[压壓]混|[编編]后|[标標][题題]|[题題]目|[时時][间間长長]|日期"
    "|地[点點]|[来來]源|作者|[编編][辑輯]|[责責][编編]|[节節栏欄]目|[摄攝][影像]|[备備]?[注註]|摘要"
    "|[关關][键鍵][词詞字]|[笑掌][声聲]?|鼓掌|(?i:music|applause|laughter|sot|vo|os|note|title|date)"
)
_LEADS_INTO_SPEECH = re.compile(
    "(?:[说說道称稱是有下]|表示|指出|[认認][为為]|强调|強調|介[绍紹]|消息|包括|例如|比如)$|^第|^[他她我你]"
)
_NAME = r"[^\W\d_][\w·•.\- ]{0,23}?"
_CLOCK = r"\d{1,2}(?::\d\d){1,2}(?:[.,]\d+)?"
_LEADING_MARKS = re.compile(rf"^(?:[-–—>#*•\s]|[\[(（【]{_CLOCK}(?:[-> ]+{_CLOCK})?[])）】])+")
_TAG = re.compile(r"[【\[]([^】\]]{1,24})[】\]]\s*[:：]?\s*")
_NAMED = re.compile(rf"({_NAME})\s*(?:[(（][^()（）]{{0,24}}[)）])?\**\s*[：:](?!//|(?<=\d.)\d)\s*")
_NAMED_AND_TIMED = re.compile(rf"({_NAME})(?:\s+{_CLOCK}|\s*[(（]{_CLOCK}[)）]\s*[:：]?)$")


class NotAScript(SdrError):
    """A file that serves another purpose, such as a downloader's notes in JSON."""


class Paragraph(NamedTuple):
    """A line of a script, or of a subtitle."""

    text: str
    speaker: str | None = None  # None if whoever spoke before goes on
    label: str = ""  # what stood before the text and named the speaker, unless it was spoken


class Script(NamedTuple):
    paragraphs: list[Paragraph]
    source: Source = Source.SCRIPT

    def pack(self) -> str:
        """As JSON, for an archive."""
        return json.dumps([self.source, self.paragraphs], ensure_ascii=False, separators=(",", ":"))

    @classmethod
    def unpack(cls, packed: str) -> "Script":
        """Checks it too, since it may come from someone else's export."""
        source, rows = json.loads(packed)
        paragraphs = [Paragraph(str(t), name and str(name), str(label)) for t, name, label in rows]
        if source not in (Source.SCRIPT, Source.RECOGNIZER) or not paragraphs:
            raise ValueError("a script is not valid")
        return cls(paragraphs, Source(source))


def check_length(characters: int) -> None:
    """Raises if a script is too long. Readers call it as soon as they know the length."""
    if characters > LONGEST_SCRIPT:
        raise SdrError(f"is over the limit of {LONGEST_SCRIPT:,} characters")


def read_paragraphs(text: str, speaker: str | None = None) -> list[Paragraph]:
    """A paragraph for each line, with the speaker that it names, or else `speaker` for the first.

    >>> read_paragraphs("【同期声】王芳（市民）：很方便。")
    [Paragraph(text='很方便。', speaker='王芳', label='王芳（市民）：')]
    """
    paragraphs: list[Paragraph] = []
    for line in text.splitlines():
        if line := _LEADING_MARKS.sub("", one_line(line)):
            paragraph = _paragraph(line)
            if speaker is not None and not paragraphs and not paragraph.speaker:
                paragraph = paragraph._replace(speaker=speaker_name(speaker))
            paragraphs.append(paragraph)
    return paragraphs


def one_line(text: str) -> str:
    """The text with single spaces, and without the characters that cannot be printed."""
    return "".join(filter(str.isprintable, " ".join(text.split()))).strip()


def speaker_name(text: str) -> str:
    return one_line(text)[:LONGEST_SPEAKER]


def _paragraph(line: str) -> Paragraph:
    speaker = None
    while (tag := _TAG.match(line)) and _DIRECTIONS.match(tag[1]):
        line, speaker = line[tag.end() :], speaker if _is_sound(tag[1]) else ""
    if found := _NAMED_AND_TIMED.match(line):
        return Paragraph("", found[1])
    found = _NAMED.match(line) or (tag if tag and tag.end() < len(line) else None)
    if not found or _LEADS_INTO_SPEECH.search(found[1]):
        return Paragraph(line, speaker)
    name = "" if _DIRECTIONS.fullmatch(found[1]) else speaker_name(found[1])
    return Paragraph(line[found.end() :], name, found[0])


def _is_sound(direction: str) -> bool:
    """Music or laughter, after which the same person goes on."""
    return bool(re.match("(?i)[音笑掌鼓]|music|applause|laughter", direction))
