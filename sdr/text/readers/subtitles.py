"""SubRip, WebVTT and SubStation Alpha. Their times only put the cues in order."""

import html
import re
import warnings

import pysubs2

from sdr.common.errors import SdrError
from sdr.text.script import Script, check_length, read_paragraphs

MOST_CUES = 100_000
_VOICE = re.compile(r"<v(?:\.[^\s<>]*)?\s([^<>]*)>")
_MARKUP = re.compile(r"<rt>[^<]*|</?(?:[a-zA-Z]|\d+:\d)[^<>]*>")


def read(text: str) -> Script:
    cues, shown = [], set[str]()
    for event in sorted(_events(text), key=lambda event: event.start):
        voices = _VOICE.split(event.plaintext)
        named = zip([event.name or None, *voices[1::2]], voices[::2], strict=True)
        lines = [
            (speaker and html.unescape(speaker), html.unescape(line).strip())
            for speaker, words in named
            for line in _MARKUP.sub("", words).splitlines()
        ]
        # Roll-up captions show a line again above the next one.
        cues += [cue for cue in lines[:-1] if cue[1] not in shown] + lines[-1:]
        shown = {line for _, line in lines}
    check_length(sum(len(line) for _, line in cues))
    return Script([each for speaker, line in cues for each in read_paragraphs(line, speaker)])


def _events(text: str) -> list[pysubs2.SSAEvent]:
    if text.count("-->") + text.count("\nDialogue:") > MOST_CUES:
        raise SdrError(f"is over the limit of {MOST_CUES:,} cues")
    text = text.lstrip()
    if text.startswith("WEBVTT"):
        # pysubs2 would add notes, styles and the names of cues to the cue before them.
        blocks = (re.search(r"(?m)^.*-->(?s:.*)", block) for block in re.split(r"\n\n+", text))
        text = "\n\n".join(["WEBVTT", *(found[0] for found in blocks if found)])
        text = re.sub(r"<[\d:.]+>", "", text)  # and would take two words' times for a cue's
    try:
        with warnings.catch_warnings(action="ignore"):
            subtitles = pysubs2.SSAFile.from_string(text, keep_html_tags=True)
    except (pysubs2.Pysubs2Error, ValueError, KeyError, IndexError) as error:
        raise SdrError("is not SRT, WebVTT or ASS; name a text with no times .txt") from error
    return subtitles.get_text_events()
