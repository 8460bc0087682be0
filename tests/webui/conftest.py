import pytest

from indexer import Archive
from tests.webui.support import served
from webui.app import create_app


@pytest.fixture
def archive(tmp_path):
    archive = Archive(tmp_path / "archive")
    archive.database.create()
    return archive


@pytest.fixture
def client(archive):
    return create_app(archive).test_client()


@pytest.fixture
def site(archive):
    with served(create_app(archive)) as address:
        yield address
