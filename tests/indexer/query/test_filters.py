import errno
import random
import tempfile

import pytest

from indexer import Archive
from indexer.query import catalogue_index
from indexer.query.filter_syntax import active_filters, with_filter
from indexer.query.filters import Filters, day_test, speaker_test
from indexer.query.parsing import parse
from indexer.query.query import Filter, QueryError
from sdr.common.runtime import cache_dir
from tests.indexer.support import spoken_track, store_tracks

CATALOGUE = {
    "a": ("新闻", "北京台", "2023-09-06"),
    "b": ("早间新闻", "北京台", "2023-10-01"),
    "c": ("晚間新聞", "上海台", "2024-01-05"),
    "d": ('他说 "好"（重播）', "上海台", ""),
}


@pytest.fixture
def archive(tmp_path):
    archive = Archive(tmp_path / "archive")
    for name, (programme, station, date) in CATALOGUE.items():
        store_tracks(archive, name, spoken_track("zhong1 guo2"))
        archive.describe(name, programme=programme, station=station, date=date)
    return archive


def allowed(archive, text):
    with archive.database.reading() as db:
        ids = Filters(archive.folder).allowed(db, parse(text).filters)
    return "".join(sorted(each.name for each in archive.recordings() if each.id in ids))


CASES = {
    "date:2023 date:2023-09": "a",
    "date:2023-10.. date:..2023-12": "b",
    "date:2023 date:2023-09 date:2023-10": "ab",
    "date:2023-09 date:2024": "ac",
    "date:2023 OR date:2023-09": "ab",
    "-date:2023": "cd",
    "programme:新闻": "abc",
    "programme:=新闻": "a",
    "programme:=晚间新闻": "c",
    "programme:新闻 programme:=新闻": "a",
    "programme:新闻 -programme:=新闻": "bc",
    "programme:早间 programme:晚间": "bc",
    "(programme:早间 OR station:上海) 中国": "bcd",
    "中国，节目：新闻，电台：北京": "ab",
    "节目：早间，中国": "b",
    "中国date:2024": "c",
    '"中国 date:2024"': "abcd",
    with_filter("节目：新闻", "programme", CATALOGUE["d"][0]): "d",
    with_filter("date:2023 date:2024", "date", "2023-09"): "a",
    with_filter("date:2023-09-10..", "date", "2023"): "b",
}


def test_filters_narrow_or_widen_as_people_expect(archive):
    assert {text: allowed(archive, text) for text in CASES} == CASES
    assert [hit.recording for hit in archive.search("中国，节目：早间")] == ["b"]


@pytest.mark.parametrize(
    "text", ["台风 date:2023 OR 地震", "(台风 date:2023) OR 地震", "台风 -(date:2023)"]
)
def test_a_filter_cannot_belong_to_a_part_of_the_query(text):
    with pytest.raises(QueryError, match="whole query"):
        parse(text)


def test_a_recording_that_runs_past_midnight_is_on_air_on_both_days(archive):
    store_tracks(archive, "e", spoken_track("zhong1 guo2 " * 20))
    archive.describe("e", date="2023-09-06", time="23:59:59")
    assert "e" in allowed(archive, "date:2023-09-07") and "e" in allowed(
        archive, "-date:2023-09-06"
    )
    assert allowed(archive, "date:2023-09-08") == ""
    allows = day_test(parse("date:2023 -date:2023-09-06").filters)
    assert [allows(day) for day in ("2023-09-06", "2023-09-07", "2024", "")] == [0, 1, 0, 0]


def test_catalogue_text_is_found_in_any_field(archive):
    with archive.database.reading() as db:
        (only,) = Filters(archive.folder).mentioning(db, "新闻 上海")
    assert only == next(each.id for each in archive.recordings() if each.name == "c")


def test_words_that_no_entry_has_need_no_index(archive, monkeypatch):
    monkeypatch.setattr("indexer.query.filters.CatalogueIndex", None)
    with archive.database.reading() as db:
        assert not Filters(archive.folder).mentioning(db, "新闻 台风")


def test_a_comma_inside_a_plain_value_stays_in_it():
    assert parse("台风 title:你好,世界").filters == [Filter("title", "你好,世界")]


def test_each_active_filter_can_be_taken_out():
    chips = active_filters('中国，节目：新闻 (date:2023 OR date:2024) -title:"a b"')
    assert [(chip.typed, chip.without) for chip in chips] == [
        ("节目：新闻", '中国 (date:2023 OR date:2024) -title:"a b"'),
        ("date:2023", '中国，节目：新闻 (date:2024) -title:"a b"'),
        ("date:2024", '中国，节目：新闻 (date:2023) -title:"a b"'),
        ('-title:"a b"', "中国，节目：新闻 (date:2023 OR date:2024)"),
    ]
    assert active_filters("中国 (date:2023)")[0].without == "中国"


def test_speakers_are_chosen_by_their_names():
    def chosen(text):
        return list(filter(speaker_test(parse(text).filters), ["張三", "张三丰", "Li Si", ""]))

    assert chosen("台风 speaker:张三") == ["張三", "张三丰"]
    assert chosen("台风 说话人：=张三 speaker:li") == ["張三", "Li Si"]
    assert chosen("台风 -speaker:张三") == ["Li Si", ""]
    assert speaker_test(parse("台风 date:2024").filters) is None


def test_an_emptied_or_damaged_cache_is_rebuilt(archive):
    before = set(cache_dir().glob("catalogues/*"))
    assert allowed(archive, "programme:新闻") == "abc"
    (cache,) = set(cache_dir().glob("catalogues/*")) - before
    whole = cache.read_bytes()
    places = random.Random(0).sample(range(len(whole)), 20)
    for damaged in [b"", whole[:999], *(whole[:n] + b"\0" * 9 + whole[n + 9 :] for n in places)]:
        cache.write_bytes(damaged)
        assert allowed(archive, "programme:新闻") == "abc"
    archive.describe("a", programme="天气")
    assert allowed(archive, "programme:新闻") == "bc"


def test_filters_work_on_a_full_disk(archive, monkeypatch):
    def refuse(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(catalogue_index, "cache_dir", refuse)
    monkeypatch.setattr(tempfile, "gettempdir", refuse)
    assert allowed(archive, "programme:新闻") == "abc"
