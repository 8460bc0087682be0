"""How values are written on the pages."""

import re
from collections.abc import Sequence
from functools import cache

from indexer import clips
from indexer.store.tracks import TrackRow
from sdr.common.time import clock
from webui.language import translate


@cache
def _with_tone_mark(syllable: str) -> str:
    from pypinyin.contrib.tone_convert import to_tone

    return to_tone(syllable.rstrip("5"))


def with_tone_marks(pinyin: str) -> str:
    """`bei3 jing1` as `běi jīng`. Latin words stay as they are."""
    return re.sub(r"\b[a-zü]{1,6}[1-5]\b", lambda found: _with_tone_mark(found[0]), pinyin)


def percent(share: float) -> str:
    return "<1%" if 0 < share <= 0.005 else f"{share:.0%}"


def measure(value: float | None) -> str:
    return "–" if value is None else f"{value:.3f}"


def hours(value: float) -> str:
    return f"{value:,.{2 if value < 10 else 0}f}"


def track_names(rows: Sequence[TrackRow]) -> list[str]:
    """What tells each of a recording's tracks from the others; a lone one has no name."""
    names = (clips.track_name(rows, number) for number in range(len(rows)))
    return [re.sub("all channels|channel|track", lambda w: translate(w[0]), name) for name in names]


FILTERS = {each.__name__: each for each in (clock, with_tone_marks, percent, measure, hours)}
