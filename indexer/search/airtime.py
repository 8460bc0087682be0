"""When a moment of a recording was on air, and counts of hits by that and by the catalogue."""

from collections import defaultdict
from collections.abc import Callable
from datetime import datetime, timedelta

import numpy as np

from indexer.store.recordings import Recording
from sdr.common.arrays import Floats, Ints
from sdr.common.errors import SdrError
from sdr.common.time import FRAME_RATE, Seconds

PERIODS = {"day": len("2024-05-01"), "month": len("2024-05"), "year": len("2024")}
GROUPINGS = (*PERIODS, "programme", "station", "recording")
DAY = 24 * 3600

Catalogue = Callable[[int], Recording]  # gives a recording by its id


def _began(recording: Recording) -> datetime | None:
    if len(recording.date) < PERIODS["day"] or not recording.time:
        return None
    return datetime.fromisoformat(f"{recording.date}T{recording.time}")


def on_air(recording: Recording, offset: Seconds) -> str | None:
    """The local date and time of a moment, if the catalogue has the recording's."""
    began = _began(recording)
    if not began:
        return None
    return (began + min(timedelta(seconds=int(offset)), datetime.max - began)).isoformat(" ")[:19]


def group_of(recording: Recording, offset: Seconds, by: str) -> str:
    """The day, month or year on air of a moment, or a field of the catalogue; "" if unknown."""
    if by not in GROUPINGS:
        raise SdrError(f"Hits are counted by {', '.join(GROUPINGS)}, and not by {by}.")
    if by not in PERIODS:
        return getattr(recording, "name" if by == "recording" else by)
    date = on_air(recording, offset) or recording.date
    return date[: PERIODS[by]] if len(date) >= PERIODS[by] else ""


def same_days(catalogue: Catalogue, recordings: Ints, starts: Ints) -> tuple[Ints, Ints]:
    """Groups moments by recording and day on air: a member of each group, and each one's group."""
    numbers, owner = np.unique(recordings, return_inverse=True)
    began = (_began(catalogue(number)) or datetime.min for number in numbers.tolist())
    clock = np.array(
        [3600 * each.hour + 60 * each.minute + each.second for each in began], np.int64
    )
    days = (clock[owner] + starts // FRAME_RATE) // DAY
    return np.unique(owner << 16 | days, return_index=True, return_inverse=True)[1:]


def count_by(
    catalogue: Catalogue, recordings: Ints, starts: Ints, weights: Floats, by: str
) -> dict[str, int]:
    """The weights of moments, summed by `group_of`, in the order of the groups' names."""
    one, group = same_days(catalogue, recordings, starts)
    counts: dict[str, float] = defaultdict(float)
    columns = recordings[one], starts[one], np.bincount(group, weights)
    for number, start, weight in zip(*(column.tolist() for column in columns), strict=True):
        counts[group_of(catalogue(number), start / FRAME_RATE, by)] += weight
    return {name: round(count) for name, count in sorted(counts.items()) if round(count)}


def places_in_time(catalogue: Catalogue, recordings: Ints, newest_first: bool) -> Ints:
    """For each, a number that sorts recordings by when they began. Those with no date come last."""
    numbers, owner = np.unique(recordings, return_inverse=True)
    known = sorted(map(catalogue, numbers.tolist()), key=lambda each: each.name)
    known.sort(key=lambda each: (each.date, each.time), reverse=newest_first)
    known.sort(key=lambda each: not each.date)
    return np.argsort([each.id for each in known])[owner]
