import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from corpora import demo
from corpora.text import read_texts, unit_language, word_language
from indexer import Archive, Recipe
from sdr.acoustic.fetching import CONVERTED
from sdr.common.runtime import cache_dir
from sdr.lm.fragments import mine_fragments
from sdr.model import write_manifest
from tests.support import ROOT, write_lattice

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def own_cache(tmp_path_factory):
    """Tests keep out of the user's cache, except to read the networks converted there."""
    own = tmp_path_factory.mktemp("cache")
    (own / CONVERTED).mkdir()
    for converted in (cache_dir() / CONVERTED).glob("*.onnx"):
        (own / CONVERTED / converted.name).symlink_to(converted)
    os.environ["SDR_CACHE"] = str(own)
    os.environ.pop("SDR_ARCHIVE", None)
    os.environ.pop("SDR_ENCODER", None)


@pytest.fixture(scope="session")
def data():
    folder = ROOT.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("needs the test data in ../shared/data")
    return folder


@pytest.fixture(scope="session")
def small_model(tmp_path_factory):
    """The bundled head with language models of the demo's text, which load at once."""
    folder, text = tmp_path_factory.mktemp("small-model"), read_texts([demo.ITEMS])
    stream, documents = text.syllables()
    write_manifest(folder, second_pass=False)
    unit_language(stream, documents, mine_fragments(stream, documents)).save(folder / "units.npz")
    word_language(text, rarest_listed=300).save(folder / "words.npz")
    return folder


@pytest.fixture
def recipe(small_model):
    return Recipe(model=small_model)


@pytest.fixture
def planted(tmp_path, recipe):
    """Makes an archive whose recordings say exactly the given things."""

    def plant(texts, name="archive"):
        for recording, text in texts.items():
            write_lattice(tmp_path / f"{name}-files" / f"{recording}.slf", text)
        archive = Archive(tmp_path / name)
        assert not archive.add(tmp_path / f"{name}-files", recipe).failed
        return archive

    return plant


@pytest.fixture(scope="session")
def demo_folder(tmp_path_factory) -> Path:
    """The demo corpus, really decoded, with its lattices."""
    archive = Archive(tmp_path_factory.mktemp("demo"))
    assert len(archive.add(demo.AUDIO, Recipe(keep_lattices=True)).indexed) == 20
    archive.close()
    return archive.folder
