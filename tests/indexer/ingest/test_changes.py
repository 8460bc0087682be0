import json
import os
import shutil
from dataclasses import replace

import pytest

from indexer import Archive
from indexer.ingest import changes, workers
from sdr import Settings
from sdr.common.errors import MediaError
from tests.support import found, run, write_lattice


@pytest.fixture
def archive(tmp_path):
    return Archive(tmp_path / "archive")


def names(archive):
    return [recording.name for recording in archive.recordings()]


def test_only_what_changed_is_decoded_again(tmp_path, archive, recipe, monkeypatch):
    files = tmp_path / "files"
    for name, text in {"a": "北京", "b": "上海", "c": "广东", "d": "台风"}.items():
        write_lattice(files / f"{name}.slf", text)
    archive.add(files, recipe)
    archive.describe("b", title="Kept")
    with monkeypatch.context() as patch:
        patch.setattr(changes, "digest_of", None)
        assert archive.add(files, recipe).unchanged == 4
    write_lattice(files / "a.slf", "重庆 银行")
    (files / "b.slf").rename(files / "moved.slf")
    shutil.copy(files / "c.slf", files / "copy.slf")
    (files / "d.slf").unlink()
    report = archive.add(files, recipe)
    assert (report.indexed, sorted(report.reused), report.unchanged) == (
        ["a"],
        ["copy", "moved"],
        1,
    )
    answers = [
        sorted(found(archive, word)) for word in ("北京", "重庆", "上海 title:kept", "广东", "台风")
    ]
    assert answers == [[], ["a"], ["moved"], ["c", "copy"], ["d"]]


def test_files_that_swap_names_keep_their_own_speech(tmp_path, archive, recipe):
    a, b = (
        write_lattice(tmp_path / "f" / f"{n}.slf", t)
        for n, t in {"a": "北京", "b": "上海 市"}.items()
    )
    archive.add(a.parent, recipe)
    a.rename(tmp_path / "x"), b.rename(a), (tmp_path / "x").rename(b)
    assert not archive.add(a.parent, recipe).failed
    assert (found(archive, "北京"), found(archive, "上海")) == (["b"], ["a"])


def test_two_files_never_share_a_name(tmp_path, archive, recipe):
    for path, text in {
        "2024/news.slf": "北京",
        "2025/news.slf": "上海",
        "2024/news.lat": "广东",
    }.items():
        archive.add(write_lattice(tmp_path / path, text), recipe)
    assert [found(archive, word) for word in ("北京", "上海", "广东")] == [
        ["news"],
        ["2025/news"],
        ["news.lat"],
    ]


def test_litter_is_passed_over_and_links_are_followed_without_loops(tmp_path, archive, recipe):
    files = tmp_path / "files"
    junk = [
        "@eaDir/a.slf",
        "#recycle/a.slf",
        "$RECYCLE.BIN/a.slf",
        "._a.slf",
        ".x/a.slf",
        "old/a.slf",
    ]
    for name in [*junk, "day/a.slf", "../outside/b.slf", os.fsdecode(b"\xd0\xc2\xce\xc5.slf")]:
        write_lattice(files / name, "北京")
    for name in ("cover.jpg", "notes.txt", "README", "day/x.unknown"):
        (files / name).write_text("not audio")
    (files / "day/loop").symlink_to(files)
    (files / "linked").symlink_to(tmp_path / "outside")
    (tmp_path / "outside/again").symlink_to(tmp_path / "outside")
    assert not archive.add(files, recipe, exclude=["old"]).failed
    assert names(archive) == [r"\xd0\xc2\xce\xc5", "day/a", "linked/b"]


def test_audio_beside_a_lattice_is_played_and_not_decoded(tmp_path, archive, recipe):
    write_lattice(tmp_path / "f/a.slf", "北京")
    (tmp_path / "f/a.wav").write_bytes(b"never opened")
    assert not archive.add(tmp_path / "f", recipe).failed
    assert [recording.audio_path.name for recording in archive.recordings()] == ["a.wav"]


def test_a_failure_keeps_what_was_known_and_is_tried_again(tmp_path, archive, recipe, monkeypatch):
    def dropped(path):
        raise MediaError("the share dropped")

    archive.add(path := write_lattice(tmp_path / "a.slf", "北京"), recipe)
    write_lattice(path, "上海 市")
    with monkeypatch.context() as patch:
        patch.setattr(workers, "digest_of", dropped)
        assert archive.add(path, recipe).failed == {str(path): "the share dropped"}
    assert (found(archive, "北京"), len(archive.status()["failures"])) == (["a"], 1)
    archive.add(path, recipe)
    assert (found(archive, "上海"), archive.status()["failures"]) == (["a"], [])


def test_another_models_recordings_are_named_and_redone_on_request(tmp_path, planted, recipe):
    archive, other = (
        planted({"a": "北京"}),
        replace(recipe, model=None, settings=Settings(prune=0.01)),
    )
    write_lattice(tmp_path / "archive-files/b.slf", "北京 市")
    assert archive.add(tmp_path / "archive-files", other).indexed == ["b"]
    status = json.loads(run("status", "--archive", archive.folder, "--json").stdout)
    assert (status["other_model"], sorted(found(archive, "北京"))) == (["a"], ["a", "b"])
    assert archive.add(tmp_path / "archive-files", other, redo=True).indexed == ["a"]
    assert [made["settings"]["prune"] for made in archive.status()["made_with"]] == [0.01]
