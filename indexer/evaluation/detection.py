"""How far the hits that are shown as likely, and their confidences, can be trusted.

Judgements are of whole recordings, so a detection is a query's surest hit in one recording.
"""

from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np

from indexer.search.confidence import LIKELY
from sdr.common.arrays import Floats, Ints
from sdr.common.time import Seconds

# Nearly every recording has some hit below this, and they would flatter the calibration.
LEAST_CONFIDENCE = 0.05
BINS = 10
# Beta of NIST's 2006 Spoken Term Detection evaluation: a cost ratio of 0.1, and a prior of 1e-4.
FALSE_ALARM_WEIGHT = 999.9


class Detections(NamedTuple):
    """One query's detections."""

    confidence: Floats
    right: Ints  # a flag for each
    relevant: int  # recordings, whether or not they were detected


def detections(
    confidences: Mapping[str, float], grades: Mapping[str, int], partly_judged: bool = False
) -> Detections:
    """A recording with no grade is wrong, or is left out if the query is only partly judged."""
    kept = {
        name: confidence
        for name, confidence in confidences.items()
        if confidence >= LEAST_CONFIDENCE and (name in grades or not partly_judged)
    }
    return Detections(
        np.array(list(kept.values()), float),
        np.array([grades.get(name, 0) > 0 for name in kept], bool),
        sum(grade > 0 for grade in grades.values()),
    )


def likely_measures(queries: Sequence[Detections], duration: Seconds) -> dict[str, Any]:
    """Precision, recall and term-weighted value of the likely hits. None stands for 0 / 0."""
    likely = np.concatenate([each.right[each.confidence >= LIKELY] for each in queries])
    relevant = sum(each.relevant for each in queries)
    values = [
        float(_values(each, duration)[each.confidence >= LIKELY].sum())
        for each in queries
        if each.relevant
    ]
    return {
        "hits": len(likely),
        "precision": float(likely.mean()) if len(likely) else None,
        "recall": int(likely.sum()) / relevant if relevant else None,
        "twv": fmean(values) if values else None,
    }


def _values(query: Detections, duration: Seconds) -> Floats:
    """What each detection adds to its query's term-weighted value. A second is one trial."""
    false_alarm = FALSE_ALARM_WEIGHT / max(duration - query.relevant, 1)
    return np.where(query.right, 1 / query.relevant, -false_alarm)


def best_twv(queries: Sequence[Detections], duration: Seconds) -> float | None:
    """NIST's maximum term-weighted value: that of the best threshold on confidence."""
    said = [each for each in queries if each.relevant]
    if not said:
        return None
    doubt = -np.concatenate([each.confidence for each in said])
    values = np.concatenate([_values(each, duration) for each in said])
    by_threshold = np.bincount(np.unique(doubt, return_inverse=True)[1], values)
    return float(by_threshold.cumsum().max(initial=0)) / len(said)


def calibration(queries: Sequence[Detections]) -> dict[str, Any]:
    """Each band of confidence beside the share of it that is right, and their mean gap by hit."""
    confidence = np.concatenate([each.confidence for each in queries])
    right = np.concatenate([each.right for each in queries])
    bins = np.minimum(confidence * BINS, BINS - 1).astype(int)
    bands = [
        {
            "low": max(number / BINS, LEAST_CONFIDENCE),
            "high": (number + 1) / BINS,
            "hits": int((bins == number).sum()),
            "confidence": float(confidence[bins == number].mean()),
            "right": float(right[bins == number].mean()),
        }
        for number in np.unique(bins).tolist()
    ]
    gaps = sum(band["hits"] * abs(band["confidence"] - band["right"]) for band in bands)
    return {"calibration_error": gaps / len(right) if bands else None, "calibration": bands}
