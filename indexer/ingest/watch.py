"""Follows a recorder's folder. It polls, since network shares send no notice of changes."""

import math
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from indexer.ingest.batch import Batch
from indexer.ingest.report import Report
from indexer.ingest.scan import FoundFile, Scan, scan
from indexer.ingest.stamps import Stamp, stamps
from indexer.store.recordings import printable
from sdr.common.time import Seconds

RETRY: Seconds = 600  # before a file that failed is tried again unchanged


class Watcher:
    """A file is ready once two looks agree about it. That needs no trust in the share's clock."""

    def __init__(self, batch: Batch, paths: Sequence[Path]) -> None:
        self._batch, self._paths = batch, paths
        self._before, self._texts_before = set[FoundFile](), set[Stamp]()  # at the last look
        self._handled, self._texts_handled = set[FoundFile](), set[Stamp]()
        self._retry_at: dict[FoundFile, Seconds] = {}
        self._reported: set[Path] = set()  # what could not be read, was skipped, or was empty
        batch.database.create()

    def look(self) -> Report:
        """Indexes what has become ready since the last look."""
        found = scan(self._paths, self._batch.exclude)
        now, troubles = set(found.sources), {*found.failures, *found.skipped, *found.barren}
        self._handled &= now
        self._handled -= {s for s, due in self._retry_at.items() if due <= time.monotonic()}
        retexted = self._folders_with_new_texts(stamps(found.texts))
        settled = [source for source in found.sources if source in self._before]
        ready = [
            s
            for s in settled
            if s not in self._handled or (s.path.parent in retexted and s not in self._retry_at)
        ]
        news = Scan(
            ready,
            {path: why for path, why in found.failures.items() if path not in self._reported},
            {path: why for path, why in found.skipped.items() if path not in self._reported},
            barren=[folder for folder in found.barren if folder not in self._reported],
        )
        report = Report()
        if ready or troubles != self._reported:
            report = self._batch.run(sorted(self._reported - troubles), news)
        if ready and not report.failed and self._batch.redo:
            self._batch = replace(self._batch, redo=False)  # checking for damage reads everything
        self._retry_at = {s: due for s, due in self._retry_at.items() if s in self._handled}
        for source in ready:
            if (path := printable(source.path)) in report.failed or path in report.skipped:
                lasting = path in report.cut_short or path in report.skipped
                self._retry_at[source] = math.inf if lasting else time.monotonic() + RETRY
        self._before, self._reported = now, troubles
        self._handled.update(ready)
        return report

    def _folders_with_new_texts(self, texts: set[Stamp]) -> set[Path]:
        """The folders in which a text has settled or gone."""
        busy = {file for file, _, _ in texts ^ self._texts_before}
        changed = {stamp for stamp in texts ^ self._texts_handled if stamp[0] not in busy}
        self._texts_before = texts
        self._texts_handled ^= changed
        return {file.parent for file, _, _ in changed}


def follow(batch: Batch, paths: Sequence[Path], settle: Seconds) -> Iterator[Report]:
    """A report of each look, for ever."""
    watcher = Watcher(batch, paths)
    while True:
        yield watcher.look()
        time.sleep(settle)
