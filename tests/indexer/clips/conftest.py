import hashlib
import os
from dataclasses import replace

import pytest

from indexer import Archive
from indexer.store import recordings
from tests.indexer.support import spoken_track, store_tracks


@pytest.fixture
def archive(tmp_path):
    return Archive(tmp_path / "archive")


@pytest.fixture
def add(archive):
    """Adds an audio file of ten seconds with planted tracks, and returns its recording."""

    def add(path, *tracks, name=None, **entry):
        number = store_tracks(archive, name or path.stem, *tracks or [spoken_track("ni3 hao3")])
        with archive.database.writing() as db:
            recording = replace(
                recordings.get(db, number),
                path=os.fsencode(path),
                audio=os.fsencode(path),
                size=path.stat().st_size,
                modified=path.stat().st_mtime_ns,
                digest=hashlib.sha256(path.read_bytes()).hexdigest(),
                duration=10.0,
                **entry,
            )
            recordings.write_row(db, recording)
        return recording

    return add
