"""A transcript in the formats that people and other programs read. A new one is a line of FORMATS.

Commands list these before they load anything heavy, so the writers import only for their types.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

from sdr.common.errors import SdrError
from sdr.text.formats import ctm, graphs, plain, subtitles, textgrid

if TYPE_CHECKING:
    from sdr.text.tokens import Token
    from sdr.text.transcription import Transcription


class Format(NamedTuple):
    write: Callable[["Transcription", str], str]  # also takes the recording's name
    suffix: str
    media_type: str = "text/plain"
    needs_lattices: bool = False


FORMATS = {
    "text": Format(plain.write_text, ".txt"),
    "pinyin": Format(plain.write_pinyin, ".txt"),
    "srt": Format(subtitles.write_srt, ".srt"),
    "vtt": Format(subtitles.write_vtt, ".vtt", "text/vtt"),
    "ctm": Format(ctm.write_ctm, ".ctm"),
    "json": Format(plain.write_json, ".json", "application/json"),
    "textgrid": Format(textgrid.write_textgrid, ".TextGrid"),
    "slf": Format(graphs.write_slf, ".slf", needs_lattices=True),
    "graphml": Format(graphs.write_graphml, ".graphml", "application/xml"),
}


def render(
    transcription: "Transcription",
    format_name: str = "text",
    recording: str = "",
    characters: str | None = None,
) -> str:
    """The whole file. With no `characters`, each stretch stays as its author wrote it."""
    if format_name not in FORMATS:
        raise SdrError(f"{format_name} is not one of the formats {', '.join(FORMATS)}.")
    return FORMATS[format_name].write(in_characters(transcription, characters), recording)


def in_characters(transcription: "Transcription", characters: str | None) -> "Transcription":
    """The same in simplified or traditional characters. Speakers' names stay as they were typed."""
    if characters is None:
        return transcription
    tracks = [replace(t, tokens=_converted(t.tokens, characters)) for t in transcription.tracks]
    return replace(transcription, tracks=tracks)


def _converted(tokens: list["Token"], characters: str) -> list["Token"]:
    """Converted together, since a character's form depends on its word: 头发 and 发现."""
    from sdr.mandarin.hanzi import convert

    text = convert("".join(token.written for token in tokens), characters)
    converted, offset = [], 0
    for token in tokens:
        start = offset + len(token.opening)
        converted.append(token._replace(text=text[start : start + len(token.text)]))
        offset += len(token.written)
    return converted
