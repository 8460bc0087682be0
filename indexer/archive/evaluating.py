"""Measuring an archive's answers against judgements."""

from typing import Any

from indexer.archive.base import ArchiveBase
from indexer.evaluation import assessment, comparison
from indexer.evaluation.runs import Evaluation
from indexer.store.judgements import Qrels, Queries


class Evaluating(ArchiveBase):
    def evaluate(
        self, queries: Queries | None = None, qrels: Qrels | None = None, ranking: str = "default"
    ) -> Evaluation:
        """Of the given queries and judgements, or of those kept in the archive."""
        return assessment.evaluate(self.searcher, queries, qrels, ranking)

    def compare(self, networks: Evaluation, ranking: str = "default") -> dict[str, Any]:
        """The measures of one-best transcripts and lattices, beside those that `evaluate` gave."""
        return comparison.compare(self.searcher, networks, ranking)
