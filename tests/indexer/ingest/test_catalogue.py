import json

import pytest

from indexer.ingest.catalogue_table import read_catalogue
from indexer.store.catalogue import ClashError
from sdr import SdrError
from tests.support import found, run

TABLE = """Station log;;;
文件;节目;日期;时间;Title
a.slf;晚間新聞;2024/5/1;7:00;Morning, "Live"
x\\b.slf;财经快讯;2024年6月2日;;
c;新闻联播;2023-12-31 19:00:30;;
lost;;;;
"""


def test_a_table_fills_the_catalogue_and_filters_use_it(planted, tmp_path):
    archive = planted({"a": "+61 北京", "x/b": "北京", "c": "北京", "d": "北京"})
    (tmp_path / "log.csv").write_text(TABLE, "gb18030")
    done = run(
        "index",
        "--archive",
        archive.folder,
        "--catalogue",
        tmp_path / "log.csv",
        "--encoding",
        "gb18030",
        "--json",
    )
    assert json.loads(done.stdout)["unknown_catalogue_rows"] == ["lost"]
    for condition, expected in {
        "programme:新闻": "a c",
        "节目：晚间新闻": "a",
        "programme:财经 programme:联播": "c x/b",
        "-programme:新闻": "d x/b",
        "date:2024": "a x/b",
        "date:2023-12..2024-05 programme:新闻": "a c",
        "date:2024-06..": "x/b",
        'title:"morning live"': "a",
        "programme:闻新": "",
    }.items():
        assert sorted(found(archive, f"北京 {condition}")) == expected.split(), condition
    assert archive.search("北京 date:2024-05-01")[0].on_air == "2024-05-01 07:01:01"
    archive.describe("d", programme="午间新闻")
    assert sorted(found(archive, "北京 programme:新闻")) == ["a", "c", "d"]
    assert not list(archive.folder.rglob("*.toc"))


def test_an_ambiguous_date_is_refused_with_its_line():
    with pytest.raises(SdrError, match=r"line 2: 01/02/2024 is not a date; write the year first"):
        read_catalogue("name,date\na,01/02/2024", "log")


def test_a_moved_file_gets_its_new_date_and_keeps_what_the_user_wrote(planted, tmp_path, recipe):
    archive = planted({"20240501": "北京"})
    archive.describe("20240501", title="Mine")
    (tmp_path / "archive-files/20240501.slf").rename(tmp_path / "20240502.slf")
    archive.add(tmp_path / "20240502.slf", recipe)
    assert [(r.date, r.title) for r in archive.recordings()] == [("2024-05-02", "Mine")]


def test_an_offices_headings_are_read_and_the_others_are_named():
    table = read_catalogue(
        "序号,文件名,节目名称,播出单位,录制日期,播出时间,时长\n"
        "1,a.wav,晚间新闻,北京台,2024/4/30,,30:00\n"
        "2,b.wav,,,2024/4/30,2024/5/1 19:00,30:00\n",
        "log",
    )
    assert table.ignored == ["序号", "时长"]
    assert table.entries == {
        "a.wav": {"programme": "晚间新闻", "station": "北京台", "date": "2024-04-30"},
        "b.wav": {"date": "2024-05-01", "time": "19:00:00"},
    }


def test_a_table_with_no_field_is_refused_by_its_headings():
    with pytest.raises(SdrError, match=r"would change nothing: its columns \(甲, 乙\)"):
        read_catalogue("文件名,甲,乙\na,b,c", "log")


def test_rows_find_files_as_windows_and_excel_spell_them(planted, tmp_path):
    archive = planted(dict.fromkeys(["007", "x/News", "x/same", "y/same"], "北京"))
    rows = {"7": "a", r"D:\Audio\X\NEWS.SLF": "b", "same": "c", "y\\same.slf": "d", "z/007": "e"}
    (table := tmp_path / "t.csv").write_text(
        "file,title\n" + "\n".join(map(",".join, rows.items()))
    )
    report = archive.apply_catalogue(table)
    assert (report.applied, report.unknown) == (3, ["same", "z/007"])
    assert [recording.title for recording in archive.recordings()] == ["a", "b", "", "d"]


def test_two_people_save_different_fields_and_clash_on_the_same(planted):
    archive = planted({"a": "北京"})
    seen = archive.describe("a", notes="one\ntwo", time="7:00").catalogue
    form = seen | {"notes": "one\r\ntwo", "time": "07:00"}
    archive.describe("a", seen, **form | {"title": "First"})
    saved = archive.describe("a", seen, **form | {"notes": "Second"})
    assert (saved.title, saved.notes) == ("First", "Second")
    with pytest.raises(ClashError) as clash:
        archive.describe("a", seen, **form | {"title": "Third", "station": "Lost"})
    assert (clash.value.current, archive.recordings()) == ({"title": "First"}, [saved])
    assert archive.describe("a", clash.value.current, title="Third").title == "Third"


def test_a_time_on_air_is_a_guess_until_a_person_states_it(planted):
    archive = planted({"20240501_0700": "北京"})
    (guessed,) = archive.recordings()
    assert (guessed.on_air_is_guess, guessed.as_json()["guessed"]) == (True, ["date", "time"])
    assert archive.describe(1, guessed.catalogue, **guessed.catalogue).on_air_is_guess
    assert not archive.describe(1, date="2024-05-01", time="07:00").on_air_is_guess
