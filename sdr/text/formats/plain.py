"""Lines of text or of pinyin, and JSON."""

import json
from collections.abc import Iterator
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sdr.text.lines import Line
    from sdr.text.transcription import Transcription


def with_speakers(lines: list["Line"]) -> Iterator[str]:
    """Each line's text, after its speaker's name if the line before was someone else's."""
    speaker = ""
    for line in lines:
        yield f"{line.speaker}：{line.text}" if line.speaker not in ("", speaker) else line.text
        speaker = line.speaker


def write_text(transcription: "Transcription", recording: str) -> str:
    return "".join(f"{text}\n" for text in with_speakers(transcription.lines))


def write_pinyin(transcription: "Transcription", recording: str) -> str:
    return "".join(" ".join(t.pinyin for t in line.tokens) + "\n" for line in transcription.lines)


def write_json(transcription: "Transcription", recording: str) -> str:
    return json.dumps(transcription.as_json(), ensure_ascii=False) + "\n"
