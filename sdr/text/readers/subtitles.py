"""SubRip, WebVTT and SubStation Alpha. Their times only put the cues in order."""

import html
import re
import warnings
from collections.abc import Iterator

import pysubs2

from sdr.common.errors import SdrError
from sdr.text.script import Script, check_length, read_paragraphs

MOST_CUES = 100_000
_VOICE = re.compile(r"<v(?:\.[^\s<>]*)?\s([^<>]*)>")
_MARKUP = re.compile(r"<rt>[^<]*|</?(?:[a-zA-Z]|\d+:\d)[^<>]*>")


def read(text: str) -> Script:
    lines, shown = list[tuple[str, str]](), set[str]()
    for event in sorted(_events(text), key=lambda event: event.start):
        own = list(_lines(event))
        # Roll-up captions show a line again above the next one.
        lines += [each for each in own[:-1] if each[1] not in shown] + own[-1:]
        shown = {line for _, line in own}
    check_length(sum(len(line) for _, line in lines))
    # Where cues have names, one with none is nobody's. A dash also begins another's speech.
    named, paragraphs = any(speaker for speaker, _ in lines), []
    for speaker, line in lines:
        paragraphs += read_paragraphs(line, speaker if named or line.startswith("-") else None)
    return Script(paragraphs)


def _lines(event: pysubs2.SSAEvent) -> Iterator[tuple[str, str]]:
    """Each line of a cue without its markup, after the name of its voice."""
    parts = _VOICE.split(event.plaintext)
    for speaker, words in zip([event.name, *parts[1::2]], parts[::2], strict=True):
        for line in _MARKUP.sub("", words).splitlines():
            yield html.unescape(speaker), html.unescape(line).strip()


def _events(text: str) -> list[pysubs2.SSAEvent]:
    if text.count("-->") + text.count("\nDialogue:") > MOST_CUES:
        raise SdrError(f"is over the limit of {MOST_CUES:,} cues")
    # pysubs2 takes quadratic time over runs of blank lines, and over braces that never close.
    text = re.sub(r"\n\s*\n", "\n\n", re.sub(r"\{(?![^{}]*\})", "", text)).lstrip()
    if text.startswith("WEBVTT"):
        # pysubs2 would add notes, styles and the names of cues to the cue before them.
        blocks = (re.search(r"(?m)^.*-->(?s:.*)", block) for block in text.split("\n\n"))
        text = "\n\n".join(["WEBVTT", *(found[0] for found in blocks if found)])
        text = re.sub(r"<[\d:.]+>", "", text)  # and would take two words' times for a cue's
    try:
        with warnings.catch_warnings(action="ignore"):
            subtitles = pysubs2.SSAFile.from_string(text, keep_html_tags=True)
    except (pysubs2.Pysubs2Error, ValueError, KeyError, IndexError) as error:
        raise SdrError("is not SRT, WebVTT or ASS; name a text with no times .txt") from error
    return subtitles.get_text_events()
