"""Runs a set of queries and scores the answers against judgements."""

import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np

from indexer.evaluation import detection
from indexer.evaluation.detection import Detections
from indexer.evaluation.judged import Judged
from indexer.evaluation.measures import Measures, measure
from indexer.evaluation.trec import RankedList, ranked
from indexer.query.query import QueryError
from indexer.store.uploads import Qrels, Queries
from sdr.common.errors import SdrError
from sdr.common.time import Seconds

DEPTH = 1000  # recordings
NAMED = 5  # examples in a warning

# From a query's text to recordings' scores by name, and their surest hits' confidences if known.
Ranker = Callable[[str], tuple[dict[str, float], dict[str, float] | None]]


class Answer(NamedTuple):
    """What one query found."""

    ranking: RankedList
    detections: Detections | None
    problem: str = ""  # why it could not be searched


# Takes a query's text, its grades, and whether it is only partly judged.
Answerer = Callable[[str, Mapping[str, int], bool], Answer]


@dataclass(frozen=True)
class Evaluation:
    """A run of queries with its judgements, and the measures that follow from them."""

    queries: Queries
    qrels: Qrels
    run: dict[str, RankedList]
    unsearchable: dict[str, str]  # query and reason; each scores zero
    unknown_recordings: list[str]  # judged, but not in the archive; each is a miss
    detections: dict[str, Detections] = field(default_factory=dict)  # of the judged queries
    duration: Seconds = 0  # of the archive

    @cached_property
    def measures(self) -> dict[str, Measures]:
        """The measures of every query that has judgements, whether or not it found anything."""
        return {
            key: measure([name for name, _ in ranking], self.relevant(key))
            for key, ranking in self.run.items()
            if key in self.qrels
        }

    def relevant(self, key: str) -> set[str]:
        return {name for name, grade in self.qrels[key].items() if grade > 0}

    @property
    def map(self) -> float:
        """Mean average precision."""
        return fmean(measures.ap for measures in self.measures.values())

    @cached_property
    def likely(self) -> dict[str, Any]:
        """Precision, recall and term-weighted value of the likely hits, and calibration."""
        every = list(self.detections.values())
        return {
            **detection.likely_measures(every, self.duration),
            "best_twv": detection.best_twv(every, self.duration),
            **detection.calibration(every),
        }

    def warnings(self) -> list[str]:
        notes = {
            "judged recordings are unknown, and count as misses": self.unknown_recordings,
            "judged queries are not among the queries": sorted(self.qrels.keys() - self.queries),
            "queries have no judgements, and are left out": sorted(
                self.queries.keys() - self.qrels
            ),
            "queries cannot be searched, and score zero": list(self.unsearchable),
        }
        return [
            f"{len(names)} {what}: {', '.join(names[:NAMED])}{', …' * (len(names) > NAMED)}"
            for what, names in notes.items()
            if names
        ]

    def as_json(self) -> dict[str, Any]:
        kinds: dict[str, list[str]] = {}
        for key in self.measures:
            kinds.setdefault(re.sub(r"[-_. ]*\d.*", "", key) or "other", []).append(key)
        return {
            **self._means(list(self.measures)),
            **({"likely": self.likely} if self.detections else {}),
            "precision_at_recall": np.mean([m.curve for m in self.measures.values()], 0).tolist(),
            "kinds": {kind: self._means(keys) | self._likely(keys) for kind, keys in kinds.items()},
            "per_query": {
                key: {"text": self.queries[key], "ap": m.ap, "p10": m.p10, "recall": m.recall}
                | self._likely([key])
                for key, m in self.measures.items()
            },
            "unknown_recordings": self.unknown_recordings,
            "unknown_queries": sorted(self.qrels.keys() - self.queries),
            "unsearchable": self.unsearchable,
            "warnings": self.warnings(),
        }

    def _means(self, keys: list[str]) -> dict[str, Any]:
        group = [self.measures[key] for key in keys]
        return {
            "map": fmean(m.ap for m in group),
            "p10": fmean(m.p10 for m in group),
            "recall": fmean(m.recall for m in group),
            "queries": len(group),
        }

    def _likely(self, keys: list[str]) -> dict[str, Any]:
        if not self.detections:
            return {}
        group = [self.detections[key] for key in keys]
        return {"likely": detection.likely_measures(group, self.duration)}


def answer(rank: Ranker, text: str, grades: Mapping[str, int], partly_judged: bool) -> Answer:
    """Runs one query. One that cannot be searched finds nothing."""
    try:
        scores, confidences = rank(text)
    except QueryError as error:
        return Answer([], detection.detections({}, grades), str(error))
    if confidences is None:
        return Answer(ranked(scores, DEPTH), None)
    return Answer(ranked(scores, DEPTH), detection.detections(confidences, grades, partly_judged))


def evaluate(
    answerer: Answerer, judged: Judged, names: Collection[str], duration: Seconds = 0
) -> Evaluation:
    """Answers every query. `names` and `duration` are those of the archive's recordings."""
    queries, qrels, partly = judged
    if not queries.keys() & qrels:
        raise SdrError("No query has judgements: the ids in the queries and the qrels must match.")
    answers = {k: answerer(text, qrels.get(k, {}), k in partly) for k, text in queries.items()}
    detections = {key: a.detections for key, a in answers.items() if key in qrels and a.detections}
    return Evaluation(
        queries,
        qrels,
        {key: each.ranking for key, each in answers.items()},
        {key: each.problem for key, each in answers.items() if each.problem},
        sorted({name for key in queries for name in qrels.get(key, ())} - set(names)),
        detections if duration else {},
        duration,
    )
