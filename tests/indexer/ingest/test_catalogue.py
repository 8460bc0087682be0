import json
from pathlib import Path

import pytest

from indexer.ingest.catalogue_table import read_catalogue
from indexer.ingest.guessing import guess
from sdr import SdrError
from sdr.audio.containers import read_tags
from tests.support import found, run

TABLE = """Station log;;;
文件;节目;日期;时间;Title
a.slf;晚間新聞;2024/5/1;7:00;Morning, "Live"
x\\b.slf;财经快讯;2024年6月2日;;
c;新闻联播;2023-12-31 19:00:30;;
lost;;;;
"""


@pytest.mark.parametrize(
    ("path", "date", "time"),
    [
        ("/x/20240501_0700.mp3", "2024-05-01", "07:00:00"),
        ("/x/news 2024-05-01 07.15.30.mp3", "2024-05-01", "07:15:30"),
        ("/x/2024/05/01/news.mp3", "2024-05-01", ""),
        ("/backup 2025-01-01/2024年5月1日.mp3", "2024-05-01", ""),
        ("/x/track 20241399 123456789012.mp3", "", ""),
    ],
)
def test_dates_in_paths(path, date, time):
    entry = guess(Path(path), {})
    assert (entry["date"], entry["time"]) == (date, time)


def test_a_broadcast_wav_states_its_start(data):
    entry = guess(Path("a.wav"), read_tags(data / "formats/media/bwf_A101_3.WAV"))
    assert (entry["date"], entry["time"]) == ("2018-12-31", "12:40:06")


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
