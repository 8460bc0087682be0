import os
from dataclasses import replace

import pytest

from indexer import Archive
from indexer.store import recordings
from tests.indexer.support import store_tracks
from tests.sdr.text.planting import heard_track


@pytest.fixture
def hearing(tmp_path):
    """Makes an archive in which the machine heard the given things, in files of `tmp_path`."""

    def hear(folder="archive", **heard):
        archive = Archive(tmp_path / folder)
        for name, text in heard.items():
            number = store_tracks(archive, name, *map(heard_track, text.split("|")))
            (path := tmp_path / f"{name}.wav").touch()
            with archive.database.writing() as db:
                recordings.write_row(
                    db, replace(recordings.get(db, number), path=os.fsencode(path))
                )
        return archive

    return hear
