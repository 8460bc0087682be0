import pytest

from indexer.evaluation.detection import best_twv, calibration, detections, likely_measures

HOURS = 36_000
QUERIES = [
    detections({"a": 0.95, "b": 0.91, "c": 0.15, "d": 0.01}, {"a": 1, "c": 1, "lost": 1}),
    detections({"a": 0.75}, {"a": 2}),
    detections({"b": 0.99}, {"b": 0}),
]


def test_likely_hits_are_measured_by_nists_formula():
    missed, false_alarms = 2 / 3, 1 / (HOURS - 3)
    # The third query was never said, so it has no probability of a miss, and NIST leaves it out.
    twv = 1 - (missed + 999.9 * false_alarms) / 2
    assert likely_measures(QUERIES, HOURS) == pytest.approx(
        {"hits": 4, "precision": 2 / 4, "recall": 2 / 4, "twv": twv}
    )
    assert best_twv(QUERIES, HOURS) == pytest.approx(twv + 1 / 3 / 2)


def test_no_threshold_parts_hits_of_one_confidence():
    tied = detections({"a": 1.0, "b": 1.0}, {"a": 1})
    assert best_twv([tied], 100) == 0


def test_calibration_sets_confidence_beside_the_share_that_is_right():
    found = calibration(QUERIES)
    bands = [(band["low"], band["hits"], band["right"]) for band in found["calibration"]]
    assert bands == [(0.1, 1, 1), (0.7, 1, 1), (0.9, 3, 1 / 3)]
    assert found["calibration_error"] == pytest.approx((0.85 + 0.25 + 3 * (0.95 - 1 / 3)) / 5)


def test_what_cannot_be_measured_is_none():
    nothing = [detections({}, {"a": 0})]
    assert likely_measures(nothing, 1) == {
        "hits": 0,
        "precision": None,
        "recall": None,
        "twv": None,
    }
    assert (best_twv(nothing, 1), calibration(nothing)["calibration_error"]) == (None, None)
