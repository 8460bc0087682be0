"""Kills indexing at random moments, and checks what is left. It forks, so it runs as a script."""

import multiprocessing
import os
import random
import shutil
import sys
import time
from pathlib import Path

from indexer import Archive, Recipe
from indexer.index import merging
from indexer.ingest import batch
from indexer.ingest.intake import Intake
from sdr import recognizer
from sdr.model import Model

files, work, model, kills = Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3], int(sys.argv[4])
merging.SMALL_ARCHIVE, batch.POSTINGS_EVERY = 0, 1  # so that kills also fall on merging
fork = multiprocessing.get_context("fork")


def index(folder, pipe):
    decoded = Intake.decoded

    def tell(self, *arguments):
        decoded(self, *arguments)
        os.write(pipe, f"{self.report.indexed[-1]}\n".encode())

    Intake.decoded = tell
    Archive(folder).add(files, Recipe(model=model))


def attempt(folder, seconds, head_start=False):
    """The recordings that it finished, and whether it was killed.

    With a head start, the seconds count from its first recording, so that a busy PC gets on too.
    """
    reading, writing = os.pipe()
    process = fork.Process(target=index, args=(folder, writing))
    process.start()
    os.close(writing)
    with open(reading) as told:
        first = told.readline() if head_start else ""
        process.join(seconds)
        process.kill()
        process.join()
        assert process.exitcode in (0, -9)
        return set((first + told.read()).split()), process.exitcode != 0


def state(folder):
    archive = Archive(folder)
    hits = sorted(
        (h.recording, h.start, h.score) for h in archive.search("beijing", 1000) if h.likely
    )
    names = {recording.name for recording in archive.recordings()}
    archive.close()
    assert {name for name, _, _ in hits} == names
    return hits, names


# The model and the compiled code are loaded once, here, so that the children spend their lives
# indexing, and no kill is wasted on loading.
loaded = recognizer.Recognizer(model)
Model.named, recognizer.Pipeline = lambda _: loaded.model, lambda *_: loaded.pipeline
Archive(work / "warm").add(files, Recipe(model=model))
unbroken, rng = state(work / "warm"), random.Random(0)
began = time.monotonic()
attempt(work / "unbroken", 200)
whole_run = time.monotonic() - began
assert state(work / "unbroken") == unbroken
folder, finished, completed = work / "broken", set(), 0
while kills or folder.exists():
    head_start = rng.random() < 0.6
    seconds = rng.uniform(0, whole_run * (0.1 if head_start else 0.3)) if kills else 200
    told, killed = attempt(folder, seconds, head_start)
    kills, finished = kills - killed, finished | told
    if finished or (folder / "archive.sqlite").exists():
        assert finished <= state(folder)[1]
    if not killed:
        assert state(folder) == unbroken
        shutil.rmtree(folder)
        finished, completed = set(), completed + 1
print(completed)
