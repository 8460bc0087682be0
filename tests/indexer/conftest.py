import pytest

from indexer import Archive
from indexer.index import merging
from indexer.search import scan
from tests.indexer.support import store_tracks, written_track


@pytest.fixture(params=["scanned", "by postings"])
def any_size(request, monkeypatch):
    if request.param == "by postings":
        monkeypatch.setattr(merging, "SMALL_ARCHIVE", 0)
        monkeypatch.setattr(scan, "FEW_PASSAGES", 0)


@pytest.fixture
def transcribed(tmp_path):
    """Makes an archive whose recordings have exactly the given transcripts."""

    def transcribe(texts, **options):
        archive = Archive(tmp_path / "transcribed")
        for name, text in texts.items():
            store_tracks(archive, name, written_track(text, **options))
        return archive

    return transcribe
