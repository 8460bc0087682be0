"""SubRip and WebVTT."""

import html
from collections.abc import Iterable
from typing import TYPE_CHECKING

from sdr.text.formats.plain import with_speakers

if TYPE_CHECKING:
    from sdr.text.lines import Line
    from sdr.text.transcription import Transcription

# SubRip has no escapes, so what players would take for markup becomes its full-width twin.
_HARMLESS = str.maketrans("<>{}\\", "＜＞｛｝＼")


def write_srt(transcription: "Transcription", recording: str) -> str:
    lines = transcription.lines
    return _cues(lines, (text.translate(_HARMLESS) for text in with_speakers(lines)), ",")


def write_vtt(transcription: "Transcription", recording: str) -> str:
    lines = transcription.lines
    return "WEBVTT\n\n" + _cues(lines, map(_voiced, lines), ".")


def _voiced(line: "Line") -> str:
    voice = f"<v {html.escape(line.speaker, quote=False)}>" if line.speaker else ""
    return voice + html.escape(line.text, quote=False)


def _cues(lines: list["Line"], texts: Iterable[str], mark: str) -> str:
    return "".join(
        f"{number}\n{_stamp(line.start, mark)} --> {_stamp(line.end, mark)}\n{text}\n\n"
        for number, (line, text) in enumerate(zip(lines, texts, strict=True), 1)
    )


def _stamp(time: float, mark: str) -> str:
    whole, milliseconds = divmod(round(time * 1000), 1000)
    return f"{whole // 3600:02}:{whole // 60 % 60:02}:{whole % 60:02}{mark}{milliseconds:03}"
