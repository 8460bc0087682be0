"""What indexing would take, judged from a short trial on this PC."""

import contextlib
import time
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from indexer.ingest.batch import Batch
from indexer.ingest.changes import find_changes
from indexer.ingest.scan import scan
from indexer.ingest.workers import recognizer_for
from indexer.store.passage_coding import cut
from indexer.store.recordings import printable
from sdr.audio.stream import Audio
from sdr.common.errors import MediaError
from sdr.common.time import FRAME_RATE, Seconds
from sdr.lattice.slf import is_lattice

TRIAL_FILES = 3
READING = 1.1  # for reading the audio and finding its speech, beside hearing it
OVERHEAD = 1.4  # postings and the database's own bytes


@dataclass(frozen=True)
class Estimate:
    recordings: int
    hours: float
    seconds: Seconds
    bytes: int
    unchanged: int
    failed: dict[str, str]


def estimate(batch: Batch, paths: Sequence[Path]) -> Estimate:
    """Decodes a window of a few files, and scales its cost to them all. Writes nothing."""
    found, (known, outdated) = scan(paths, batch.exclude), batch.known()
    changes = find_changes(known, found, outdated)
    stale = [c for c in changes.twinned if all(twin.id in outdated for twin in c.twins)]
    pending = changes.rewritten + changes.to_decode + stale
    media = [change.source.path for change in pending if not is_lattice(change.source.path)]
    heard, spent, stored = _trial(batch, media[:: len(media) // TRIAL_FILES + 1])
    total = sum(change.duration for change in pending)
    unreadable = {s.path: reason for s, reason in changes.unreadable.items() if s.expected}
    return Estimate(
        len(pending),
        total / 3600,
        round(total * spent / heard / batch.recipe.cores * READING),
        round(total * stored / heard * OVERHEAD),
        len(changes.unchanged) + len(changes.twinned) - len(stale),
        {printable(path): reason for path, reason in (found.failures | unreadable).items()},
    )


def _trial(batch: Batch, files: Sequence[Path]) -> tuple[Seconds, Seconds, int]:
    """How much audio the files' first windows cover, the time they take, and their bytes."""
    heard, spent, stored = 1e-9, 0.0, 0
    for path in files:
        recognizer = recognizer_for(batch.recipe, batch.identity)
        with contextlib.suppress(MediaError):
            for window in islice(recognizer.detector.windows(Audio(path)), 1):
                if not spent:
                    recognizer.pipeline.hear(window)  # the first call loads the models
                began = time.perf_counter()
                result = recognizer.pipeline.hear(window)
                spent += time.perf_counter() - began
                heard += (window.frames[-1] + 1) / FRAME_RATE
                stored += sum(len(b"".join(p[1:])) for p in cut(result.network, result.tokens))
    return heard, spent, stored
