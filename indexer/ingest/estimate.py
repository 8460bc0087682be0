"""What indexing would take, judged from a short trial on this PC."""

import contextlib
import time
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from indexer.ingest.batch import Batch
from indexer.ingest.workers import recognizer_for
from indexer.store.passage_coding import cut
from indexer.store.recordings import printable
from sdr.audio.stream import Audio
from sdr.common.errors import MediaError
from sdr.common.time import FRAME_RATE, Seconds
from sdr.lattice.slf import is_lattice
from sdr.text.tokens import tokens

TRIAL_FILES = 3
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
    """Writes nothing."""
    changes = batch.changes(paths)
    media = [c.source.path for c in changes.decode if not is_lattice(c.source.path)]
    heard, spent, stored, cores = 1e-9, 0.0, 0, 1
    for path in media[:: len(media) // TRIAL_FILES + 1]:
        recognizer = recognizer_for(batch.recipe, batch.identity)
        recognizer.pipeline.load()
        detector = recognizer.detector
        passes, cores = recognizer.pipeline.first_pass, recognizer.jobs
        with contextlib.suppress(MediaError):
            for window in islice(detector.windows(Audio(path)), 1):
                began = time.perf_counter()
                segments = recognizer.pipeline.segments(window)
                spent += time.perf_counter() - began
                heard += (window.frames[-1] + 1) / FRAME_RATE
                if len(segments.empty):
                    network = passes(segments)[0]
                    stored += sum(len(b"".join(p[1:])) for p in cut(network, tokens(network.sets)))
    total = sum(change.duration for change in changes.decode)
    return Estimate(
        len(changes.decode),
        total / 3600,
        round(total * spent / heard / cores * 1.15),  # the encoder is most of the work
        round(total * stored / heard * OVERHEAD),
        changes.unchanged + len(changes.reuse),
        {printable(path): reason for path, reason in changes.failures.items()},
    )
