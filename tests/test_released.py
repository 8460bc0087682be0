"""Archives and exports that a version wrote must open whole in every later one."""

import json
import shutil
import sqlite3
from contextlib import closing

import h5py
import numpy as np
import pytest

from indexer import Archive
from indexer.store import judgements, tracks
from sdr.mandarin.syllables import NAMES
from sdr.model import UNITS, Model
from tests.support import ROOT

FORMAT_1 = ROOT / "tests/released/0.1.0"
FORMAT_2 = ROOT / "tests/released/0.2.0"
NEWS = "morning_20240506_0700"
SEEK_POINT = (20.0, 512, 21.0)
FORMS = ["archive", "migrated archive", "export"]


def opened(folder, form, target):
    archive = Archive(target)
    if form == "export":
        archive.merge(folder / "export.h5")
    else:
        shutil.copytree(folder, target)
    if form == "migrated archive":
        archive.describe(NEWS)
    return archive


@pytest.mark.parametrize(
    "folder", sorted((ROOT / "tests/released").iterdir()), ids=lambda p: p.name
)
@pytest.mark.parametrize("form", FORMS)
def test_it_answers_as_it_did(folder, form, tmp_path):
    archive = opened(folder, form, tmp_path / "archive")
    expected = json.loads((folder / "answers.json").read_text("utf-8"))
    for query, hits in expected["hits"].items():
        assert [[h.recording, h.start, h.end, h.text] for h in archive.search(query, 2)] == hits
    assert {r.name: r.catalogue for r in archive.recordings()} == expected["catalogue"]
    assert archive.evaluate().map == pytest.approx(expected["map"], abs=0.02)
    assert not archive.check().damage


def peoples_work(archive):
    """What format 2 added: tracks, texts, speakers, marks and lists, in plain values."""
    names = [recording.name for recording in archive.recordings()]
    tracks = {name: archive.transcript(name).tracks for name in names}
    return {
        "texts": {
            n: ["".join(t.written for t in each.tokens) for each in tracks[n]] for n in names
        },
        "sources": {n: sorted({t.source.label for t in tracks[n][0].tokens}) for n in names},
        "corrections": [[n, c.track, c.value] for n in names for c in archive.corrections(n)],
        "speakers": sorted(archive.speakers()),
        "rejected": [[hit.recording, hit.track] for hit in archive.search("高速铁路").rejected],
        "terms": [each.term for each in archive.mentions("weather").terms],
        "new": archive.mentions("weather", new=True).total,
    }


@pytest.mark.parametrize("form", FORMS)
def test_peoples_work_of_format_2_survives(form, tmp_path):
    expected = json.loads((FORMAT_2 / "answers.json").read_text("utf-8"))["work"]
    assert peoples_work(opened(FORMAT_2, form, tmp_path / "archive")) == expected


def test_a_model_folder_of_format_2_opens():
    model = Model.named(FORMAT_2 / "model")
    assert (model.names, model.has_second_pass) == (["郗琲琭"], False)
    assert "tai2feng1" in model.language(UNITS).ngram.words


@pytest.mark.parametrize("form", FORMS)
def test_the_tokens_of_format_1_survive(form, tmp_path):
    archive = opened(FORMAT_1, form, tmp_path / "archive")
    with h5py.File(FORMAT_1 / "export.h5") as file:
        names, sets = file["obs/_index"].asstr()[:], {k: v[:] for k, v in file["uns/sets"].items()}
    fields = np.array([sets[name] for name in ("start", "end", "character", "said")]).T
    for name, own in zip(names, np.split(fields, sets["offsets"][1:-1]), strict=True):
        expected = [(a, b, chr(text), NAMES[said]) for a, b, text, said in own if said < 2045]
        assert [(*token[:3], token.pinyin) for token in archive.transcript(name).tokens] == expected


@pytest.fixture(scope="module")
def in_use(tmp_path_factory):
    """The released files with what they lack: a marked hit, a seek point and bad dates."""
    folder = shutil.copytree(FORMAT_1, tmp_path_factory.mktemp("released") / "in use")
    with closing(sqlite3.connect(folder / "archive.sqlite")) as db, db:
        news = f"(SELECT id FROM recordings WHERE name = '{NEWS}')"
        db.execute("INSERT INTO queries VALUES ('mine', '沿海')")
        db.execute(f"INSERT INTO judgements VALUES ('mine', {news}, 3.2, 0)")
        db.execute(f"UPDATE marks SET marks = ? WHERE recording = {news}", [np.array(SEEK_POINT)])
        db.execute(f"UPDATE recordings SET date = '0000' WHERE id = {news}")
    with h5py.File(folder / "export.h5", "r+") as file:

        def append(group, **cells):
            for name, cell in cells.items():
                values, kind = [*file[group][name][:], cell], file[group][name].dtype
                del file[group][name]
                file[group].create_dataset(name, data=values, dtype=kind)

        place = list(file["obs/_index"].asstr()).index(NEWS)
        mark = {"query": "mine", "text": "沿海", "recording": NEWS, "start": 3.2, "relevant": 0}
        append("uns/judgements", _index="40", **mark)
        append("uns/marks", **dict(zip(("time", "byte", "stamp"), SEEK_POINT, strict=True)))
        file["uns/marks/offsets"][place + 1 :] = 1
        file["obs/date"][place] = "0000"
    return folder


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("exported_again", [False, True])
def test_judgements_marks_and_a_date_of_0000_survive(in_use, form, exported_again, tmp_path):
    archive = opened(in_use, form, tmp_path / "archive")
    if exported_again:
        archive.export(tmp_path / "again.h5")
        (archive := Archive(tmp_path / "again")).merge(tmp_path / "again.h5")
    with closing(sqlite3.connect(in_use / "archive.sqlite")) as db:
        joined = "judgements JOIN queries q ON query = q.id JOIN recordings r ON recording = r.id"
        expected = set(db.execute(f"SELECT text, name, relevant FROM {joined}"))
    texts, qrels = archive.judgements()
    assert {(texts[key], *grade) for key in qrels for grade in qrels[key].items()} == expected
    news = next(recording for recording in archive.recordings() if recording.name == NEWS)
    with archive.database.reading() as db:
        assert judgements.marks(db, "mine") == {(news.id, 0, 3.2): False}
        assert tracks.get(db, news.id, 0).seek_points == [SEEK_POINT]
    assert news.date == ""
