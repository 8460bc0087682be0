"""Judging an archive's answers, and measuring them against judgements."""

import math
from collections.abc import Iterable
from functools import cached_property
from typing import TYPE_CHECKING, Any

from indexer.archive.base import ArchiveBase
from indexer.store import recordings, tracks, uploads
from indexer.store.judgements import Place
from indexer.store.uploads import Qrels, Queries, Upload
from sdr.common.errors import SdrError
from sdr.common.time import Seconds

if TYPE_CHECKING:
    from indexer.evaluation.judged import Verdict
    from indexer.evaluation.report import Reporter
    from indexer.evaluation.runs import Evaluation
    from indexer.search.hits import Hit

MOST_UPLOADED = 2000  # queries
LONGEST_UPLOAD_NAME = 200


class Evaluating(ArchiveBase):
    def evaluate(
        self, queries: Queries | None = None, qrels: Qrels | None = None, ranking: str = "default"
    ) -> "Evaluation":
        """Runs queries and scores them against judgements. What is not given is the archive's."""
        from indexer.evaluation import assessment

        return assessment.evaluate(self.searcher, queries, qrels, ranking)

    def compare(self, networks: "Evaluation", ranking: str = "default") -> dict[str, Any]:
        """The measures of one-best transcripts and lattices, beside those that `evaluate` gave."""
        from indexer.evaluation import comparison

        return comparison.compare(self.searcher, networks, ranking)

    def evaluation_report(self, wait: Seconds | None = None) -> dict[str, Any] | None:
        """What `evaluate --compare --json` gives, without lattices. None if nothing is judged.

        If it is not ready after `wait` seconds, the work goes on and the answer is
        `{"progress": share}`.
        """
        return self._reporter.report(wait)

    @cached_property
    def _reporter(self) -> "Reporter":
        from indexer.evaluation.report import Reporter

        return Reporter(self.searcher)

    def average_precision(self, query: str) -> float | None:
        """The average precision of one query, or None if it has no judgements."""
        from indexer.evaluation import assessment

        return assessment.average_precision(self.searcher, query)

    def mark(
        self, query: str, places: Iterable[tuple[str | int, Seconds, int]], relevant: bool | None
    ) -> None:
        """Marks hits right or wrong, or with None unmarks them.

        A place is a hit's recording, start and track.
        """
        from indexer.query.parsing import parse
        from indexer.search import marks

        text, checked = parse(query).text, []
        with self.database.writing() as db:
            for name, start, track in places:
                if not 0 <= start < math.inf:
                    raise SdrError(f"A hit cannot start at {start} seconds.")
                recording = recordings.get(db, name).id
                checked.append(Place(recording, tracks.get(db, recording, track).number, start))
            marks.mark(db, text, checked, relevant)

    def verdicts(self, query: str, hits: Iterable["Hit"]) -> dict["Hit", "Verdict"]:
        """The verdicts on those hits of a query that have a mark, or an uploaded grade."""
        from indexer.evaluation import judged

        with self.database.reading() as db:
            return judged.verdicts(db, query, hits)

    def judgements(self) -> tuple[Queries, Qrels]:
        """The archive's marks and uploads together, as `evaluate` takes them."""
        from indexer.evaluation import judged

        with self.database.reading() as db:
            return judged.load(db)[:2]

    def judged_queries(self) -> Queries:
        """The texts of the judged queries, by id."""
        from indexer.evaluation import judged

        with self.database.reading() as db:
            return judged.texts(db)

    def save_judgements(self, name: str, queries: Queries, qrels: Qrels) -> list[str]:
        """Keeps them in place of any upload of that name, and returns warnings about them."""
        from indexer.evaluation import assessment

        name = " ".join(recordings.printable(name).split())[:LONGEST_UPLOAD_NAME] or "upload"
        warnings = assessment.faults(self.searcher, queries, qrels)
        with self.database.writing() as db:
            uploads.save(db, name, queries, qrels)
        return warnings

    def upload_judgements(self, name: str, queries: str, qrels: str) -> list[str]:
        """As `save_judgements`, from the texts of the two files."""
        from indexer.evaluation import trec

        asked = trec.read_queries(queries, "The queries file")
        if len(asked) > MOST_UPLOADED:
            raise SdrError(f"At most {MOST_UPLOADED:,} queries may be uploaded.")
        return self.save_judgements(name, asked, trec.read_qrels(qrels, "The qrels file"))

    def uploads(self) -> list[Upload]:
        """The uploaded sets of judgements, oldest first."""
        with self.database.reading() as db:
            return uploads.every(db)

    def delete_upload(self, name: str) -> None:
        """Forgets an uploaded set of judgements. Marks stay."""
        with self.database.writing() as db:
            uploads.delete(db, name)
