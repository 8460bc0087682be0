import json
import os
from dataclasses import replace

import pytest
from click.testing import CliRunner

from indexer.commands.texts import transcript
from indexer.store import recordings
from indexer.texts.beside import sync_scripts
from sdr import SdrError, Settings
from tests.support import found

HEARD = "地铁五好先今天正式开东。市民可以免费试乘三天。"
SCRIPT = "地铁五号线今天正式开通。\n市民可以免费试乘三天。"
OTHER = "股票价格连续两周下跌。"
# An hour late, which makes no difference.
SRT = f"1\n01:00:00,000 --> 01:00:09,000\n{SCRIPT}\n"


def sync(archive, encoding="utf-8"):
    return sync_scripts(archive.database, archive.recordings(), encoding)


def text_of(archive):
    return archive.transcript("news").text


@pytest.mark.parametrize("name", ["news.srt", "news.zh-CN.SRT", "news.wav.srt"])
def test_a_text_beside_a_recording_is_added_changed_and_removed(hearing, tmp_path, name):
    archive, file = hearing(news=HEARD), tmp_path / name
    heard = text_of(archive)
    file.write_text(SRT, "utf-8-sig", newline="\r\n")
    assert sync(archive).lines() == [
        f"news: 100% of {name} matches, and covers 100% of the speech."
    ]
    assert (text_of(archive), found(archive, "开通")) == (SCRIPT, ["news"])
    assert not sync(archive)
    file.write_text(SRT.replace("五号", "5号"), "utf-8")
    assert sync(archive).applied and "5号线" in text_of(archive)
    file.unlink()
    assert sync(archive).removed == ["news"]
    assert (text_of(archive), found(archive, "开通")) == (heard, [])


def test_other_files_are_not_taken_for_scripts(hearing, tmp_path):
    archive = hearing(news=HEARD)
    for name in ("news.en.srt", "news2.srt", "news.old.srt"):
        (tmp_path / name).write_text(SRT, "utf-8")
    (tmp_path / "news.json").write_text('{"title": "地铁"}', "utf-8")
    assert not sync(archive) and archive.script("news") is None


def test_a_text_that_matches_nothing_is_named_and_the_next_is_tried(hearing, tmp_path):
    archive = hearing(news=HEARD)
    (tmp_path / "news.txt").write_text(OTHER, "utf-8")
    (line,) = sync(archive).lines()
    assert "news.txt matches nothing" in line and found(archive, "股票") == []
    (tmp_path / "news.json").write_text(json.dumps({"text": SCRIPT}))
    assert sync(archive).applied["news"].file == "news.json"
    assert {line.source for line in archive.transcript("news").lines} == {"machine"}
    assert text_of(archive) == SCRIPT


def test_a_text_that_cannot_be_read_costs_nothing_and_is_tried_again(hearing, tmp_path):
    archive, file = hearing(news=HEARD), tmp_path / "news.txt"
    file.write_text(SCRIPT, "utf-8")
    sync(archive)
    file.write_text(SCRIPT.replace("五", "5"), "gb18030")
    assert "--encoding" in sync(archive).failed[str(file)] and text_of(archive) == SCRIPT
    assert sync(archive, "gb18030").applied and "5号线" in text_of(archive)


def test_a_script_stays_when_its_recording_moves_or_its_folder_is_away(hearing, tmp_path):
    archive = hearing(news=HEARD)
    (tmp_path / "news.txt").write_text(SCRIPT, "utf-8")
    sync(archive)
    (tmp_path / "news.wav").rename(tmp_path / "moved.wav")
    (tmp_path / "news.txt").unlink()
    for path in ("news.wav", "moved.wav", "unmounted/news.wav"):
        with archive.database.writing() as db:
            recordings.write_row(
                db, replace(recordings.get(db, 1), path=os.fsencode(tmp_path / path))
            )
        assert not sync(archive) and text_of(archive) == SCRIPT


def test_an_upload_takes_the_place_of_a_file_until_it_is_removed(hearing, tmp_path):
    archive, uploaded = hearing(news=HEARD), SCRIPT.replace("五", "5")
    heard = text_of(archive)
    archive.set_script("news", uploaded.encode(), r"C:\稿件\终稿.txt")
    with pytest.raises(SdrError, match="matches nothing"):
        archive.set_script("news", OTHER.encode(), "other.txt")
    (tmp_path / "news.txt").write_text(SCRIPT, "utf-8")
    assert not sync(archive) and text_of(archive) == uploaded
    assert archive.script("news").file == "终稿.txt"
    archive.remove_script("news")
    assert sync(archive) and text_of(archive) == SCRIPT
    archive.remove_script("news")
    assert not sync(archive) and (text_of(archive), archive.script("news")) == (heard, None)


def test_the_command_prints_or_writes_a_stored_transcript(hearing, tmp_path):
    archive = hearing(news=HEARD)
    archive.set_script("news", f"主持人：{SCRIPT}".encode(), "a.txt")

    def command(*words):
        return CliRunner().invoke(transcript, ["news", "--archive", archive.folder, *words])

    assert command().stdout == f"主持人：{SCRIPT}\n"
    assert json.loads(command("--json").stdout)["lines"][1]["speaker"] == "主持人"
    command("--format", "TextGrid", "--characters", "traditional", "--output", tmp_path / "a")
    assert "地鐵五號線" in (tmp_path / "a").read_text("utf-8")
    assert "<graphml" in command("--format", "graphml").stdout
    assert "--keep-lattices" in str(command("--format", "slf").exception)
    assert "recording" in str(command("--output", tmp_path / "news.wav").exception)


def test_index_takes_texts_and_they_follow_a_recording(planted, recipe, tmp_path):
    archive, folder = (
        planted({"news": " ".join(HEARD.replace("。", ""))}),
        tmp_path / "archive-files",
    )
    (folder / "news.srt").write_text(SRT, "utf-8")
    report = archive.add(folder, recipe)
    assert (report.indexed, report.texts.applied["news"].matched) == ([], 1)
    line = archive.transcript("news").lines[1]
    archive.correct("news", line.start, line.end, "市民可以免费试乘五天。", line.text)
    for name in ("news.slf", "news.srt"):
        (folder / name).rename(folder / f"late-{name}")
    again = archive.add(folder, replace(recipe, settings=Settings(beam=9)), redo=True)
    assert again.indexed == ["late-news"]
    assert archive.transcript("late-news").text == SCRIPT.replace("三", "五")
