"""Recorders reuse names, and what people typed must follow the speech."""

import random
import re
import shutil
import sqlite3
from contextlib import closing
from dataclasses import replace

import pytest

from corpora import demo
from indexer import Archive
from sdr.audio.stream import read_audio
from tests.indexer.support import chatter
from tests.support import ROOT, found, write_lattice, write_media

OPENING = "各位 听众 晚上 好 现在 播送 新闻"
NEWS = f"{OPENING} 今天 北京 举行 记者 会 介绍 经济 发展 情况"
WEATHER = f"{OPENING} 台风 明天 登陆 广东 沿海 地区 注意 防范"
MORE = "下面 报告 体育 消息"


class Recorder:
    """A folder whose first recording, `a`, has a typed title and a judgement."""

    def __init__(self, folder, recipe):
        self.folder, self.recipe, self.archive = folder / "in", recipe, Archive(folder / "archive")
        self.folder.mkdir()

    def write(self, name, text):
        return write_lattice(self.folder / name, text)

    def move(self, old, new):
        (self.folder / old).rename(self.folder / new)

    def index(self, *names):
        return self.archive.add([self.folder / n for n in names] or self.folder, self.recipe)

    def mark(self):
        self.index()
        self.archive.describe("a", title="Typed")
        self.archive.mark("北京", [("a", 0.5, 0)], True)

    def state(self):
        """Each recording's name and file; a star marks the one that was described and judged."""
        ((judged,),) = self.archive.judgements()[1].values()
        everything = self.archive.recordings()
        assert [r.name for r in everything if r.title] == [judged]
        return {
            r.name + "*" * bool(r.title): not r.displaced and r.path.decode().rsplit("/")[-1]
            for r in everything
        }


@pytest.fixture
def recorder(tmp_path, recipe):
    recorder = Recorder(tmp_path, recipe)
    recorder.write("a.slf", NEWS)
    recorder.mark()
    return recorder


@pytest.mark.parametrize("order", [(), ("a.slf", "a-0501.slf"), ("a-0501.slf", "a.slf")])
@pytest.mark.parametrize("growth", ["", MORE])
def test_edits_follow_a_file_that_is_renamed_to_make_room(recorder, order, growth):
    if growth:
        recorder.write("a.slf", f"{NEWS} {growth}")
    recorder.move("a.slf", "a-0501.slf")
    recorder.write("a.slf", WEATHER)
    report = [recorder.index(name) for name in order][-1] if order else recorder.index()
    assert recorder.state() == {"a": "a.slf", "a-0501*": "a-0501.slf"}
    assert (found(recorder.archive, "北京"), report.displaced) == (["a-0501"], [])


def test_a_recorder_that_has_only_begun_its_next_file_is_no_failure(recorder):
    recorder.move("a.slf", "a-0501.slf")
    recorder.write("a.slf", OPENING)
    assert not recorder.index().failed
    assert recorder.state() == {"a": "a.slf", "a-0501*": "a-0501.slf"}


@pytest.mark.parametrize("growth", ["", MORE])
def test_files_that_swap_names_keep_their_entries(recorder, growth):
    recorder.write("b.slf", WEATHER)
    recorder.index()
    recorder.write("a.slf", f"{WEATHER} {growth}"), recorder.write("b.slf", f"{NEWS} {growth}")
    assert len(recorder.index().indexed) == 2 * bool(growth)
    assert recorder.state() == {"a": "a.slf", "b*": "b.slf"}
    assert (found(recorder.archive, "北京"), found(recorder.archive, "台风")) == (["b"], ["a"])


def test_other_speech_is_a_new_recording_and_the_old_one_can_come_back(recorder):
    recorder.write("a.slf", WEATHER)
    assert recorder.index().displaced == ["a~2"]
    assert recorder.state() == {"a": "a.slf", "a~2*": False}
    assert (found(recorder.archive, "北京"), recorder.index().unchanged) == (["a~2"], 1)
    recorder.write("a.slf", NEWS)
    assert recorder.index().reused == ["a"]
    assert recorder.state() == {"a*": "a.slf", "a~3": False}


def test_a_copy_over_a_recording_does_not_erase_it(recorder):
    other = recorder.write("b.slf", WEATHER)
    recorder.index()
    shutil.copy(other, recorder.folder / "a.slf")
    assert not recorder.index().indexed
    assert recorder.state() == {"a": "a.slf", "a~2*": False, "b": "b.slf"}


def test_a_file_that_grew_is_the_same_though_its_old_state_was_copied(recorder):
    shutil.copy(recorder.folder / "a.slf", recorder.folder / "backup.slf")
    recorder.write("a.slf", f"{NEWS} {MORE}")
    recorder.index()
    assert recorder.state() == {"a*": "a.slf", "backup": "backup.slf"}
    assert found(recorder.archive, "体育") == ["a"]


@pytest.mark.parametrize("rest", ["各位", OPENING, "+0.3"])
def test_a_file_cut_short_does_not_replace_its_index(recorder, rest):
    path = recorder.write("a.slf", rest)
    assert "its index is kept" in recorder.index().failed[str(path)]
    assert (recorder.state(), found(recorder.archive, "北京")) == ({"a*": "a.slf"}, ["a"])


def test_a_repeat_on_another_day_is_not_the_recording_that_was_deleted(tmp_path, planted, recipe):
    archive = planted({"20240501": NEWS})
    (tmp_path / "archive-files/20240501.slf").unlink()
    archive.add(write_lattice(tmp_path / "archive-files/20240502.slf", f"+0.04 {NEWS}"), recipe)
    assert sorted(found(archive, "北京")) == ["20240501", "20240502"]


def test_real_speech_is_known_again_after_another_codec_and_settings(tmp_path, recipe):
    recorder = Recorder(tmp_path, recipe)
    first, second = (read_audio(path) for path in sorted(demo.AUDIO.glob("morning*"))[:2])
    wav = write_media(recorder.folder / "a.wav", [first[:48_000]])
    recorder.mark()
    write_media(wav, [first])
    recorder.index()
    assert recorder.state() == {"a*": "a.wav"}
    wav.write_bytes(wav.read_bytes()[:28_800])
    assert recorder.index().cut_short == [str(wav)]
    wav.unlink()
    recorder.recipe = replace(recipe, settings=replace(recipe.settings, lm_weight=0.1))
    mp3 = write_media(recorder.folder / "a.mp3", [first], "libmp3lame", 8000)
    recorder.index()
    assert recorder.state() == {"a*": "a.mp3"}
    write_media(mp3, [second], "libmp3lame", 8000)
    recorder.index()
    assert recorder.state() == {"a": "a.mp3", "a~2*": False}


@pytest.fixture
def released(tmp_path):
    """A copy of the archive of format 1, whose audio is nowhere to be found."""
    (tmp_path / "old").mkdir()
    shutil.copyfile(ROOT / "tests/released/0.1.0/archive.sqlite", tmp_path / "old/archive.sqlite")
    return Archive(tmp_path / "old")


def test_a_recording_of_format_1_is_known_again_by_another_model(released, tmp_path, recipe):
    name = "advert_20240506_0730"  # it aired on another day too
    before = {recording.name: recording for recording in released.recordings()}
    path = write_media(tmp_path / f"{name}.wav", [read_audio(demo.AUDIO / f"{name}.opus")])
    assert released.add(path, recipe).indexed == [name]
    (changed,) = set(released.recordings()) - set(before.values())
    assert (changed.id, changed.title) == (before[name].id, "图书馆公益广告")
    assert changed.model != before[name].model


def test_a_date_of_0000_in_format_1_does_not_spoil_a_backup(released, tmp_path):
    with closing(sqlite3.connect(released.database.file)) as db, db:
        db.execute("UPDATE recordings SET date = '0000'")
    released.export(tmp_path / "backup.h5")
    (restored := Archive(tmp_path / "restored")).merge(tmp_path / "backup.h5")
    assert [r.date for r in released.recordings() + restored.recordings()] == [""] * 40


def sources(archive, name):
    return {line.source for line in archive.transcript(name).lines}


def test_a_text_is_taken_changed_and_removed_without_decoding(recorder):
    text = recorder.folder / "a.txt"
    text.write_text(NEWS.replace(" ", "") + "。", "utf-8")
    report = recorder.index()
    assert (report.indexed, report.others, report.texts.applied["a"].matched) == ([], 0, 1)
    assert sources(recorder.archive, "a") == {"script"}
    text.write_text("床前明月光，疑是地上霜。举头望明月，低头思故乡。", "utf-8")
    assert list(recorder.index().texts.failed) == [str(text)]
    assert sources(recorder.archive, "a") == {"machine"}


def test_texts_and_corrections_outlive_growth_moves_and_copies(recorder):
    archive = recorder.archive
    (recorder.folder / "a.txt").write_text(NEWS.replace(" ", "") + "。", "utf-8")
    recorder.index()
    bei, jing = (t for t in archive.transcript("a").tokens if t.text in "北京")
    archive.correct("a", bei.start, jing.end, "背景", "北京")
    recorder.write("a.slf", f"{NEWS} +2 {MORE}")
    recorder.index()
    recorder.move("a.slf", "b.slf")
    shutil.copy(recorder.folder / "b.slf", recorder.folder / "c.slf")
    assert recorder.index().reused == ["b", "c"]
    for name in "bc":
        assert "今天背景举行记者会介绍经济发展情况。" in archive.transcript(name).text.replace(
            "\n", ""
        )


@pytest.mark.parametrize("seed", [0, 32, 42])
def test_titles_stay_with_their_speech_through_random_shuffling(tmp_path, recipe, seed):
    rng, recorder, said, titles = random.Random(seed), Recorder(tmp_path, recipe), {}, {}
    names = ["a.slf", "a.lat", "b.slf", "c.slf", "d.slf"]
    for _ in range(12):
        for _ in range(rng.randint(1, 4)):
            one, other = rng.sample(names, 2)
            step = rng.choice(["record", "grow", "move", "move", "copy", "delete"])
            if step == "record" or one not in said:
                said[one] = chatter(rng.randrange(10**6), 14)
            elif step == "grow":
                said[one] = said[one] + said[one][:3]
            elif step == "delete":
                (recorder.folder / one).unlink()
                del said[one]
                continue
            else:
                (shutil.move if step == "move" else shutil.copy)(
                    *(recorder.folder / n for n in (one, other))
                )
                said[other] = said.pop(one) if step == "move" else said[one]
                continue
            recorder.write(one, " ".join(said[one]))
        report = recorder.index()
        placed = {}
        for recording in recorder.archive.recordings():
            heard = re.sub(r"\d", "", recorder.archive.transcript(recording.id).pinyin).split()
            opening = " ".join(heard[:14])
            assert (
                titles.setdefault(recording.id, opening) == opening == (recording.title or opening)
            )
            recorder.archive.describe(recording.id, title=opening)
            if not recording.displaced and recording.path.decode() not in report.cut_short:
                assert placed.setdefault(recording.path.decode(), heard) is heard
        assert len(titles) == len(recorder.archive.recordings())
        assert set(report.failed) <= {*report.cut_short, str(recorder.folder)}
        for name, syllables in said.items():
            if (path := str(recorder.folder / name)) not in report.cut_short:
                assert placed[path] == [re.sub(r"\d", "", each) for each in syllables]
