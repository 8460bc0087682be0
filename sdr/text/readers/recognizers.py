"""The JSON of Whisper and its ports, of FunASR, and of `sdr transcribe`."""

import json
import re
from collections.abc import Iterator
from typing import Any

from sdr.common.errors import SdrError
from sdr.lattice.network import Source
from sdr.mandarin.hanzi import HANZI
from sdr.text.script import NotAScript, Paragraph, Script, check_length, one_line, speaker_name

# The lists that hold a transcript's sentences, in one program or another.
SENTENCES = ("segments", "transcription", "chunks", "sentence_info", "sentences", "lines")
_TAG = re.compile(r"<\|[^|<>]*\|>")  # SenseVoice's notes on language and mood
_SPACED = re.compile(f"(?<=[{HANZI}]) (?=[{HANZI}])")


def read(text: str) -> Script:
    try:
        sentences = list(_sentences(json.loads(text)))
    except (ValueError, RecursionError) as error:
        raise SdrError(f"is not valid JSON: {error}") from error
    if not sentences:
        raise NotAScript("is not a transcript of Whisper's or FunASR's")
    check_length(sum(len(sentence["text"]) for sentence in sentences))
    return Script(list(map(_paragraph, sentences)), Source.RECOGNIZER)


def _sentences(value: Any) -> Iterator[dict[str, Any]]:
    if isinstance(value, list):
        for each in value:
            yield from _sentences(each)
    elif isinstance(value, dict):
        if parts := next((value[key] for key in SENTENCES if value.get(key)), None):
            yield from _sentences(parts)
        elif isinstance(value.get("text"), str):
            yield value


def _paragraph(sentence: dict[str, Any]) -> Paragraph:
    text = one_line(_TAG.sub(" ", sentence["text"]))
    if len(_SPACED.findall(text)) > len(text) / 5:  # Paraformer puts a space after each character
        text = _SPACED.sub("", text)
    speaker = sentence.get("speaker", sentence.get("spk"))
    if isinstance(speaker, int):
        speaker = f"Speaker {speaker + 1}"
    return Paragraph(text, speaker_name(speaker) if isinstance(speaker, str) else "")
