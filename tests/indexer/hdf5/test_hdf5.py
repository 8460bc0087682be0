import os
import shutil
from dataclasses import replace

import anndata
import h5py
import pytest

from corpora import demo
from indexer import Archive
from indexer.evaluation import trec
from indexer.store import tracks
from sdr import SdrError
from sdr.common.tables import read_file
from tests.support import found


def test_an_import_answers_as_the_original_does(demo_folder, tmp_path):
    original, copy = Archive(shutil.copytree(demo_folder, tmp_path / "a")), Archive(tmp_path / "b")
    original.describe("morning_20240506_0700", title="台风", notes="line\nbreak")
    queries = trec.read_queries(read_file(demo.QUERIES), "")
    original.save_judgements("demo", queries, trec.read_qrels(read_file(demo.QRELS), ""))
    original.export(tmp_path / "out.h5")
    assert (copy.merge(tmp_path / "out.h5"), copy.merge(tmp_path / "out.h5")) == (20, 0)

    def everything(archive):
        hits = [replace(h, recording_id=0) for q in queries.values() for h in archive.search(q, 3)]
        with archive.database.reading() as db:
            lattices = [tracks.lattices(db, r.id) for r in archive.recordings()]
        return (
            hits,
            [replace(r, id=0) for r in archive.recordings()],
            archive.evaluate().qrels,
            lattices,
        )

    assert everything(copy) == everything(original)


def test_anndata_reads_the_counts(planted, tmp_path):
    planted({"a": "bei3jing1=0.5|ma1=0.5 ma1", os.fsdecode(b"\xff%41"): "ba1"}).export(
        tmp_path / "out.h5"
    )
    table = anndata.read_h5ad(tmp_path / "out.h5")
    assert table["a", ["ma1", "bei3", "bei3jing1", "ba1"]].X.toarray()[0] == pytest.approx(
        [1.5, 0.5, 0.5, 0], abs=0.02
    )
    assert table.var["idf"]["bei3"] > table.var["idf"]["ma1"]
    Archive(tmp_path / "copy").merge(tmp_path / "out.h5")
    assert Archive(tmp_path / "copy").recordings()[0].path.endswith(b"\xff%41.slf")


def test_an_import_merges_without_replacing(planted, tmp_path):
    planted({"news": "北京"}, "theirs").export(tmp_path / "out.h5")
    ours = planted({"news": "上海"})
    assert (ours.merge(tmp_path / "out.h5"), ours.merge(tmp_path / "out.h5")) == (1, 0)
    assert (found(ours, "上海"), found(ours, "北京")) == (["news"], ["news~2"])


def test_an_empty_archive_exports_and_no_file_is_overwritten_unasked(planted, tmp_path):
    archive = planted({"a": "北京"})
    archive.remove(["a"])
    (out := tmp_path / "out.h5").write_text("precious")
    with pytest.raises(SdrError, match="--force"):
        archive.export(out)
    assert out.read_text() == "precious"
    archive.export(out, overwrite=True)
    assert anndata.read_h5ad(out).n_obs == Archive(tmp_path / "copy").merge(out) == 0


@pytest.mark.parametrize("cause", ["newer", "other files", "damaged", "not an sdr export"])
def test_a_bad_export_is_refused(planted, tmp_path, cause):
    planted({"a": "北京"}).export(tmp_path / "out.h5")
    with h5py.File(tmp_path / "out.h5", "r+") as file:
        if cause == "newer":
            file.attrs["sdr-format"] = 99
        elif cause == "other files":
            file["uns/extra"] = h5py.ExternalLink("elsewhere.h5", "/")
        elif cause == "damaged":
            file["uns/arcs/syllable"][0] = 60000
        else:
            del file.attrs["sdr-format"]
    with pytest.raises(SdrError, match=cause):
        Archive(tmp_path / "copy").merge(tmp_path / "out.h5")
