from collections import Counter

import pytest

from indexer.search.airtime import PERIODS
from webui.chart import DAY, Chart, chart_of, fitted_chart


@pytest.mark.parametrize(
    ("counts", "bars", "undated"),
    [
        (
            {"2024-02-28": 2, "2024-03-01": 1, "": 4, "2024": 1},
            [("2024-02-28", 2), ("2024-02-29", 0), ("2024-03-01", 1)],
            5,
        ),
        (
            {"2023-11-01": 1, "2023-11-30": 2, "2024-01-31": 3, "2024-01": 1},
            [("2023-11", 3), ("2023-12", 0), ("2024-01", 4)],
            0,
        ),
        ({"2023": 1, "2024": 2}, [("2023", 1), ("2024", 2)], 0),
        ({"": 3}, [], 3),
    ],
)
def test_bars_fit_the_span_keep_their_gaps_and_lose_no_count(counts, bars, undated):
    def counts_by(period):
        size, summed = PERIODS[period], Counter()
        for date, count in counts.items():
            summed[date[:size] if len(date) >= size else ""] += count
        return summed

    assert fitted_chart(counts_by) == Chart(bars, undated)


def test_a_stray_date_does_not_make_millions_of_bars():
    counts = {"0001-01-01": 1, "9999-12-31": 2}
    assert chart_of(counts, DAY).bars == list(counts.items())
