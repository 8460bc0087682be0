"""Archives and exports that a version wrote must open whole in every later one."""

import json
import shutil

import pytest

from indexer import Archive
from tests.support import ROOT


@pytest.mark.parametrize(
    "folder", sorted((ROOT / "tests/released").iterdir()), ids=lambda p: p.name
)
@pytest.mark.parametrize("form", ["archive", "export"])
def test_it_answers_as_it_did(folder, form, tmp_path):
    archive = Archive(tmp_path)
    if form == "archive":
        shutil.copy(folder / "archive.sqlite", tmp_path)
    else:
        archive.merge(folder / "export.h5")
    expected = json.loads((folder / "answers.json").read_text("utf-8"))
    for query, hits in expected["hits"].items():
        assert [[h.recording, h.start, h.end, h.text] for h in archive.search(query, 2)] == hits
    assert {r.name: r.catalogue for r in archive.recordings()} == expected["catalogue"]
    assert archive.evaluate().map == pytest.approx(expected["map"], abs=0.02)
