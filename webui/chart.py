"""Counts over time, as the bars of a chart."""

from collections import Counter
from collections.abc import Callable, Mapping
from datetime import date, timedelta
from typing import NamedTuple

from indexer.search.airtime import PERIODS

DAY, MONTH, YEAR = (PERIODS[each] for each in ("day", "month", "year"))  # a date's length
MOST_BARS = 62  # where the period is chosen to fit
MOST_WITH_GAPS = 1500  # beyond this many bars, the periods with no count are left out


class Chart(NamedTuple):
    bars: list[tuple[str, int]]  # each period, such as 2024-05, and its count
    undated: int  # those whose date is unknown, or vaguer than the periods


def _periods(first: str, last: str) -> list[str]:
    """All from one day, month or year to another, or none if they are too many."""
    if len(first) == DAY:
        start = date.fromisoformat(first)
        numbers = range((date.fromisoformat(last) - start).days + 1)
        names = (str(start + timedelta(number)) for number in numbers)
    elif len(first) == MONTH:
        low, high = (12 * int(each[:YEAR]) + int(each[-2:]) - 1 for each in (first, last))
        numbers = range(low, high + 1)
        names = (f"{number // 12:04}-{number % 12 + 1:02}" for number in numbers)
    else:
        numbers = range(int(first), int(last) + 1)
        names = (f"{number:04}" for number in numbers)
    return list(names) if len(numbers) <= MOST_WITH_GAPS else []


def chart_of(counts: Mapping[str, int], size: int) -> Chart:
    """A bar for each DAY, MONTH or YEAR, from counts by dates of any precision."""
    summed = Counter[str]()
    for when, count in counts.items():
        if len(when) >= size:
            summed[when[:size]] += count
    periods = (_periods(min(summed), max(summed)) or sorted(summed)) if summed else []
    return Chart([(each, summed[each]) for each in periods], sum(counts.values()) - summed.total())


def fitted_chart(counts_by: Callable[[str], Mapping[str, int]]) -> Chart:
    """A chart by the shortest period that the dates state and that fits in MOST_BARS."""
    days = counts_by("day")
    for period, size in PERIODS.items():
        # A date that is only a month or a year is among the days as "".
        counts = counts_by(period) if "" in days and size != DAY else days
        dates = [when[:size] for when in counts if when]
        if dates and 0 < len(_periods(min(dates), max(dates))) <= MOST_BARS:
            break
    return chart_of(counts, size)
