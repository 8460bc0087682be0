"""Runs a set of queries and scores the rankings against judgements."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean
from typing import Any

import numpy as np

from indexer.evaluation.measures import Measures, measure
from indexer.evaluation.trec import RankedList, ranked
from indexer.query.parsing import Query, QueryError, parse
from indexer.store.judgements import Qrels, Queries
from sdr.common.errors import SdrError

DEPTH = 1000

Ranker = Callable[[Query], dict[str, float]]


@dataclass(frozen=True)
class Evaluation:
    queries: Queries
    qrels: Qrels
    run: dict[str, RankedList]
    unsearchable: dict[str, str]  # query and reason; each scores zero
    unknown_recordings: list[str]  # judged, but not in the archive; each is a miss

    @cached_property
    def measures(self) -> dict[str, Measures]:
        """Of every query that has judgements, whether or not it found anything."""
        return {
            key: measure([name for name, _ in ranking], self.relevant(key))
            for key, ranking in self.run.items()
            if key in self.qrels
        }

    def relevant(self, key: str) -> set[str]:
        return {name for name, grade in self.qrels[key].items() if grade > 0}

    @property
    def map(self) -> float:
        return fmean(measures.ap for measures in self.measures.values())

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
            f"{len(names)} {what}: {', '.join(names[:5])}{', …' * (len(names) > 5)}"
            for what, names in notes.items()
            if names
        ]

    def as_json(self) -> dict[str, Any]:
        kinds: dict[str, list[Measures]] = {}
        for key, measures in self.measures.items():
            kinds.setdefault(re.sub(r"[-_. ]*\d.*", "", key) or "other", []).append(measures)
        return {
            **_means(list(self.measures.values())),
            "precision_at_recall": np.mean([m.curve for m in self.measures.values()], 0).tolist(),
            "kinds": {kind: _means(group) for kind, group in kinds.items()},
            "per_query": {
                key: {"text": self.queries[key], "ap": m.ap, "p10": m.p10, "recall": m.recall}
                for key, m in self.measures.items()
            },
            "unknown_recordings": self.unknown_recordings,
            "unknown_queries": sorted(self.qrels.keys() - self.queries),
            "unsearchable": self.unsearchable,
            "warnings": self.warnings(),
        }


def _means(group: list[Measures]) -> dict[str, float]:
    return {
        "map": fmean(m.ap for m in group),
        "p10": fmean(m.p10 for m in group),
        "recall": fmean(m.recall for m in group),
        "queries": len(group),
    }


def evaluate(rank: Ranker, queries: Queries, qrels: Qrels, names: Collection[str]) -> Evaluation:
    if not queries.keys() & qrels:
        raise SdrError("No query has judgements: the ids in the queries and the qrels must match.")
    run, unsearchable = {}, {}
    for key, text in queries.items():
        try:
            run[key] = ranked(rank(parse(text)), DEPTH)
        except QueryError as error:
            run[key], unsearchable[key] = [], str(error)
    judged = {name for key in queries for name in qrels.get(key, ())}
    return Evaluation(queries, qrels, run, unsearchable, sorted(judged - set(names)))
