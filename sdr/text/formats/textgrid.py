"""Praat's TextGrid, in its long text form, which ELAN also opens."""

from collections.abc import Iterator
from itertools import groupby
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sdr.text.lines import Line
    from sdr.text.transcription import Transcription

Interval = tuple[float, float, str]
SHORTEST = 0.001  # seconds; Praat allows no empty interval


def write_textgrid(transcription: "Transcription", recording: str) -> str:
    tiers, lines = {}, transcription.lines
    for track in range(len(transcription.tracks)):
        suffix = f" {track + 1}" if len(transcription.tracks) > 1 else ""
        for name, intervals in _tiers([line for line in lines if line.track == track]).items():
            tiers[name + suffix] = list(_apart(intervals))
    end = max(transcription.duration, SHORTEST, *(tier[-1][1] for tier in tiers.values() if tier))
    out = ['File type = "ooTextFile"', 'Object class = "TextGrid"', "", "xmin = 0"]
    out += [f"xmax = {end:.3f}", "tiers? <exists>", f"size = {len(tiers)}", "item []:"]
    for number, (name, tier) in enumerate(tiers.items(), 1):
        whole = list(_filled(tier, end))
        out += [f"    item [{number}]:", '        class = "IntervalTier"']
        out += [f'        name = "{name}"', "        xmin = 0", f"        xmax = {end:.3f}"]
        out.append(f"        intervals: size = {len(whole)}")
        for place, (start, stop, text) in enumerate(whole, 1):
            quoted = text.replace('"', '""')
            out += [f"        intervals [{place}]:", f"            xmin = {start:.3f}"]
            out += [f"            xmax = {stop:.3f}", f'            text = "{quoted}"']
    return "\n".join(out) + "\n"


def _tiers(lines: list["Line"]) -> dict[str, list[Interval]]:
    turns = [list(turn) for speaker, turn in groupby(lines, lambda line: line.speaker) if speaker]
    tokens = [token for line in lines for token in line.tokens]
    return {
        "speaker": [(turn[0].start, turn[-1].end, turn[0].speaker) for turn in turns],
        "line": [(line.start, line.end, line.text) for line in lines],
        "token": [(token.start, token.end, token.text) for token in tokens],
        "pinyin": [(token.start, token.end, token.pinyin) for token in tokens],
    }


def _apart(intervals: list[Interval]) -> Iterator[Interval]:
    """Each one ends before the next begins, and has some length."""
    reached = 0.0
    for place, (start, end, text) in enumerate(intervals, 1):
        start, following = max(start, reached), intervals[place : place + 1]
        reached = round(max(min(end, following[0][0] if following else end), start + SHORTEST), 3)
        yield start, reached, text


def _filled(intervals: list[Interval], end: float) -> Iterator[Interval]:
    """The intervals, with an empty one in each gap."""
    reached = 0.0
    for interval in intervals:
        if interval[0] > reached:
            yield reached, interval[0], ""
        yield interval
        reached = interval[1]
    if round(end, 3) > reached:
        yield reached, end, ""
