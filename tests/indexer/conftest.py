import pytest

from indexer.index import merging


@pytest.fixture(params=["scanned", "by postings"])
def any_size(request, monkeypatch):
    if request.param == "by postings":
        monkeypatch.setattr(merging, "SMALL_ARCHIVE", 0)
