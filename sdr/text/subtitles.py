"""A transcript in the formats that other programs read."""

import re

from sdr.common.time import Seconds
from sdr.text.lines import lines
from sdr.text.tokens import Token


def _stamp(time: Seconds, mark: str) -> str:
    whole, milliseconds = divmod(round(time * 1000), 1000)
    return f"{whole // 3600:02}:{whole // 60 % 60:02}:{whole % 60:02}{mark}{milliseconds:03}"


def _cues(tokens: list[Token], mark: str) -> str:
    return "".join(
        f"{number}\n{_stamp(line.start, mark)} --> {_stamp(line.end, mark)}\n{line.text}\n\n"
        for number, line in enumerate(lines(tokens), 1)
    )


def render(tokens: list[Token], format_name: str, recording: str) -> str:
    """`format_name` is text, pinyin, srt, vtt or ctm."""
    if format_name == "srt":
        return _cues(tokens, ",")
    if format_name == "vtt":
        return "WEBVTT\n\n" + _cues(tokens, ".")
    if format_name == "pinyin":
        return "".join(" ".join(t.pinyin for t in line.tokens) + "\n" for line in lines(tokens))
    if format_name == "ctm":
        name = re.sub(r"\s", "_", recording)
        return "".join(
            f"{name} 1 {t.start:.2f} {t.end - t.start:.2f} {t.text} {t.confidence:.3f}\n"
            for t in tokens
        )
    return "".join(f"{line.text}\n" for line in lines(tokens))
