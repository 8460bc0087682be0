import json
import re

import numpy as np
import pytest

from corpora import demo
from indexer import Archive
from indexer.query.acceptor import Acceptor
from indexer.voice.examples import warp
from indexer.voice.form_files import default_form, read_form
from indexer.voice.forms import Draft
from indexer.voice.spoken_query import as_query
from sdr import SdrError
from sdr.audio.stream import read_stretch
from sdr.grammar.graph import load_grammar
from sdr.lattice.confusion import collapse
from sdr.lattice.slf import read_slf
from sdr.mandarin.hanzi import HANZI_RUN
from tests.support import found, run, write_lattice, write_media

FORM = """directory = "schedule.csv"
[programme]
keywords = ["節目", "lan mu"]
[station]
[date]
[time]
[notes]
"""
SCHEDULE = """节目,电台,date
新闻联播,北京台,2024-05-01
新闻联播,北京台,2024-05-02
财经快讯,南京台,2024-05-04
"""


@pytest.fixture
def said(tmp_path):
    def network_of(text):
        network = collapse(read_slf(write_lattice(tmp_path / "said.slf", text)))
        written = "".join(HANZI_RUN.findall(re.sub(r"\|\S+", "", text)))
        if len(written) == len(network):  # as the recognizer would write it
            network.sets["character"] = list(map(ord, written))
        return network

    return network_of


def test_a_spoken_querys_second_choice_finds_too(planted, said):
    query = as_query(said("fei1=0.6|bei3=0.4 !NULL=0.8|a1=0.2 jing1"))
    assert query == "{fei1 bei3~0.67} {_ a1~0.25} jing1"
    archive = planted({"a": "北京", "b": "fei1 jing1", "c": "南京"})
    assert found(archive, query) == found(archive, f"{query} -南京") == ["b", "a"]


def test_real_speech_as_the_query_with_and_without_a_hint(demo_folder, tmp_path):
    first, second = Archive(demo_folder).search("人工智能", 2)
    speech = read_stretch(
        demo.AUDIO / f"{first.recording}.opus", first.start - 0.1, first.end + 0.05
    )
    clip = write_media(tmp_path / "query.wav", [speech])
    for hint in ([], ["--hint", "rgzn"]):
        hits = json.loads(
            run("search", "--audio", clip, *hint, "--archive", demo_folder, "--json").stdout
        )["hits"]
        assert {hit["recording"] for hit in hits[:2]} == {first.recording, second.recording}


def test_warping_finds_a_subsequence_and_steps_over_a_cheap_column():
    costs = np.array([[9, 0, 9, 9, 9], [9, 9, 9, 1, 9.0]])
    totals, starts = warp(costs, np.array([9, 9, 0.5, 9, 9]), np.full(2, 9.0))
    assert (totals.argmin(), totals.min(), starts[3]) == (3, 1.5, 1)


def test_a_marked_stretch_is_found_elsewhere_but_not_where_it_was_marked(planted):
    archive = planted(
        {
            "a": "ta1 bei3 jing1 shi4 ma1",
            "b": "ni3 hao3 bei3 !NULL=0.7|a1=0.3 jing1 shi4",
            "c": "nan2 jing1",
        }
    )
    hits = archive.search_like("a", 0.24, 0.96)
    assert [(h.recording, h.start, h.end) for h in hits if h.likely] == [("b", 0.48, 1.44)]


def test_a_grammar_finds_whatever_it_accepts_in_full(planted, tmp_path):
    (tmp_path / "g.gram").write_text(
        "#JSGF V1.0;\ngrammar g; public <f> = 航班 <d> <d>+; <d> = 一 | er4 | 3;", "utf-8"
    )
    archive = planted(
        {"a": "ta1 航班 二 三 一 二 ta1", "b": "航班 一 一", "c": "航班 一 九", "d": "三 二 一"}
    )
    hits = archive.search(Acceptor(load_grammar(tmp_path / "g.gram")).as_query("g"))
    assert {(h.recording, h.start, h.end) for h in hits if h.likely} == {
        ("a", 0.24, 1.44),
        ("b", 0, 0.72),
    }
    done = run("search", "--grammar", tmp_path / "g.gram", "--archive", archive.folder, "--json")
    assert json.loads(done.stdout)["hits"][0]["recording"] == hits[0].recording


@pytest.fixture
def fill(tmp_path, said):
    (tmp_path / "form.toml").write_text(FORM, "utf-8")
    (tmp_path / "schedule.csv").write_text(SCHEDULE, "utf-8")
    form, draft = read_form(tmp_path / "form.toml"), Draft()

    def say(text, field=None):
        form.hear(draft, said(text), field)
        return draft.command or form.entry(draft)

    return say


def test_one_breath_fills_several_fields(fill):
    entry = fill("栏目 新闻联播 时间 十九点半 日期 二零二四年 五月 二号")
    assert entry == {
        "programme": "新闻联播",
        "station": "北京台",
        "date": "2024-05-02",
        "time": "19:30:00",
    }


def test_one_field_retrieves_what_its_rows_agree_on(fill):
    assert fill("新闻联播", "programme") == {"programme": "新闻联播", "station": "北京台"}
    assert fill("财经快讯", "programme")["date"] == "2024-05-04"


def test_the_directory_settles_a_doubt_unless_the_user_insists(fill):
    fill("财经快讯", "programme")
    date = "二零二四年 五月 shi2=0.8|si4=0.2 日"
    assert [fill(date, "date")["date"] for _ in range(2)] == ["2024-05-04", "2024-05-10"]


def test_commands_are_heard_and_other_talk_is_refused(fill):
    assert (fill("保存"), fill("取消")) == ("save", "cancel")
    with pytest.raises(SdrError, match="Say a field's name"):
        fill("今天 天气 很好")


def test_a_command_is_no_value_for_the_chosen_field(fill):
    assert [fill("保存", field) for field in ("notes", "programme", "date")] == ["save"] * 3
    assert fill("保存期", "notes") == {"notes": "保存期"}


TIMES = """晚上七点半=19:30 七点半=07:30 下午两点一刻=14:15 中午十二点=12:00 中午一点零五=13:05
    凌晨一点二十分=01:20 晚上十二点=00:00 晚上十九点整=19:00 差五分八点=07:55 晚八点差十分=19:50"""


def test_times_are_read_with_their_part_of_the_day(fill):
    for words, time in (case.split("=") for case in TIMES.split()):
        assert fill(words, "time")["time"] == f"{time}:00", words


@pytest.mark.parametrize(
    ("words", "field", "question"),
    [
        ("五月一日", "date", "Say the year too"),
        ("日期 五月一日", None, "Say the year too"),
        ("二零二四年 二月 三十日", "date", "say it again"),
        ("昨天", "date", "say it again"),
        ("上海台", "station", "say it again"),
    ],
)
def test_what_fits_no_value_is_asked_about(fill, words, field, question):
    with pytest.raises(SdrError, match=question):
        fill(words, field)


def test_a_new_station_is_written_as_heard_and_a_known_one_settles_a_doubt(planted, said):
    archive = planted({"a": "中国", "b": "中国"})
    archive.describe("a", station="北京台")
    archive.describe("b", station="山西台")
    with archive.database.reading() as db:
        form = default_form(db)

    def entry(words, field=None):
        form.hear(draft := Draft(), said(words), field)
        return form.entry(draft)

    for station in ("上海台", "南京台", "陕西台", "北京交通台", "北京台"):
        assert entry(station, "station") == {"station": station}
    assert entry("电台 上海台 时间 八点") == {"station": "上海台", "time": "08:00:00"}
    assert entry("飞=0.9|北=0.1 京 台", "station") == {"station": "北京台"}


def test_nothing_spoken_is_saved_until_it_is_confirmed(planted):
    archive, speech = planted({"a": "北京"}), demo.AUDIO / "morning_20240506_0700.opus"
    for confirmation, saved in (([], False), (["--yes"], True)):
        done = run(
            "catalogue",
            "a",
            "--audio",
            f"notes={speech}",
            *confirmation,
            "--archive",
            archive.folder,
            input="",
        )
        assert "东南沿海" in done.stdout
        assert ("东南沿海" in archive.recordings()[0].notes) == saved
