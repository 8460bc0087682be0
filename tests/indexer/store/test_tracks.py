import sqlite3
from contextlib import closing
from dataclasses import replace

import anndata
import pytest

from indexer import Archive
from indexer.index import merging
from indexer.store import passages, recordings, scripts, tracks
from indexer.store.scripts import ScriptRow
from indexer.store.snapshot import DamageError
from sdr.audio.timeline import SeekPoint
from sdr.lattice.network import Source
from tests.indexer.support import chatter, spoken_track, store_tracks
from tests.support import found

LEFT = spoken_track("guang3 dong1 bei3", channels=(0,), seek_points=[SeekPoint(20.0, 4096, 21.5)])
RIGHT = spoken_track("jing1 guang3 dong1 tai2 feng1", stream=1, channels=(1, 2), lattices=[b"x"])
SCRIPTED = spoken_track("shang4 hai3 bei3")
SCRIPT = [t._replace(closing="！", source=Source.SCRIPT, speaker="甲") for t in SCRIPTED.tokens]


@pytest.fixture
def call(tmp_path, any_size):
    """An archive whose recording 1 has two tracks."""
    archive = Archive(tmp_path / "archive")
    store_tracks(archive, "call", LEFT, RIGHT)
    store_tracks(archive, "other", spoken_track("chong2 qing4"))
    return archive


def mix_script(archive):
    with archive.database.writing() as db:
        scripts.write(db, ScriptRow(1, "call.txt", "", "", 1, 1, '[2,[["上海北","甲",""]]]'))
        tracks.save_mixed(db, 1, 0, SCRIPTED.network, SCRIPT)
    merging.update(archive.database)


def facts(track):
    return {**vars(track), "network": track.network.sets.tolist()}


def test_hits_name_their_track_and_no_phrase_runs_on_into_the_next(call):
    assert [hit.track for hit in call.search("tai feng") if hit.likely] == [1]
    assert sorted(hit.track for hit in call.search("guang dong") if hit.likely) == [0, 1]
    assert found(call, "bei jing") == []


def test_a_text_replaces_one_track_and_can_be_taken_out_again(call):
    mix_script(call)
    mix_script(call)
    assert [hit.track for hit in call.search("guang dong") if hit.likely] == [1]
    assert found(call, "shang hai") == found(call, "tai feng", within=1) == ["call"]
    assert found(call, "chong qing", within=1) == []
    with call.database.writing() as db:
        assert passages.transcript(db, 1) == SCRIPT
        tracks.unmix(db, 1, 0)
        assert (passages.transcript(db, 1), tracks.is_mixed(db, 1, 0)) == (LEFT.tokens, False)
    assert (found(call, "shang hai"), found(call, "guang dong")) == ([], ["call"] * 2)


def test_tracks_and_texts_survive_export_and_import(call, tmp_path):
    mix_script(call)
    call.export(tmp_path / "out.h5")
    copy = Archive(tmp_path / "copy")
    assert (copy.merge(tmp_path / "out.h5"), copy.merge(tmp_path / "out.h5")) == (2, 0)
    with call.database.reading() as own, copy.database.reading() as db:
        assert list(map(facts, tracks.all_as_heard(db, 1))) == [facts(LEFT), facts(RIGHT)]
        assert passages.transcript(db, 1) == SCRIPT
        assert scripts.find(db, 1) == scripts.find(own, 1) is not None
    counts = anndata.read_h5ad(tmp_path / "out.h5")["call", ["shang4", "tai2"]].X
    assert counts.toarray().tolist() == [[1, 1]]


def test_given_texts_outlive_decoding_again_but_not_removal(call):
    mix_script(call)
    with call.database.writing() as db:
        tracks.save(db, replace(recordings.get(db, 1), model="better"), [RIGHT])
        assert scripts.find(db, 1) and not tracks.is_mixed(db, 1, 0)
        tracks.remove_recording(db, 1)
        assert scripts.find(db, 1) is None


def test_a_stretch_of_a_transcript_is_read_across_passages(tmp_path):
    archive, track = Archive(tmp_path), spoken_track(" ".join(chatter(0, 600)))
    store_tracks(archive, "long", track)
    with archive.database.reading() as db:
        for start in range(0, 150, 7):
            expected = [token for token in track.tokens if start <= token.start < start + 12]
            assert passages.transcript(db, 1, 0, start, start + 12) == expected


@pytest.mark.parametrize(
    "change",
    [
        "recordings SET date = '2020'",
        "tracks SET stream = 5",
        "passages SET start = start + 1",
        "passages SET arcs = zeroblob(length(arcs))",
        "passages SET tokens = x''",
        "machine_passages SET sets = zeroblob(length(sets))",
        "lattices SET lattice = x'00'",
        "scripts SET content = '下海'",
        "judgements SET relevant = 0",
    ],
)
def test_a_changed_row_is_noticed_and_its_recording_named(tmp_path, change):
    archive = Archive(tmp_path / "archive")
    store_tracks(archive, "call", LEFT, RIGHT)
    mix_script(archive)
    archive.mark("上海", [("call", 0, 0)], True)
    with closing(sqlite3.connect(archive.database.file)) as db, db:
        db.execute(f"UPDATE {change}")
    with pytest.raises(DamageError, match="recording call "):
        archive.export(tmp_path / "out.h5")
    assert not (tmp_path / "out.h5").exists()
