"""Follows a recorder's folder. It polls, since network shares send no notice of changes."""

import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from indexer.ingest.batch import Batch, Report
from indexer.ingest.scan import Scan, Source, scan
from sdr.common.time import Seconds

RETRY: Seconds = 600  # before a file that failed is tried again unchanged


def follow(batch: Batch, paths: Sequence[Path], settle: Seconds) -> Iterator[Report]:
    """A file is ready once two looks agree about it. That needs no trust in the share's clock."""
    before: set[Source] = set()
    handled: set[Source] = set()
    retry_at = time.monotonic() + RETRY
    batch.database.create()
    while True:
        now = scan(paths, batch.exclude).sources
        if time.monotonic() > retry_at:
            handled, retry_at = set(), time.monotonic() + RETRY
        if ready := [source for source in now if source in before and source not in handled]:
            report = batch.run([], Scan(ready))
            if report.indexed or report.reused or report.failed:
                yield report
        handled, before = (handled | set(ready)) & set(now), set(now)
        time.sleep(settle)
