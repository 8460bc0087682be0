import numpy as np
import pytest

from indexer.index import merging
from indexer.search import scan
from sdr.lattice.network import Source
from tests.indexer.support import store_tracks, written_track
from tests.support import (
    PACE,
    found,
)


def test_each_occurrence_is_one_hit_at_its_own_time(planted):
    archive = planted({"a": "ta1 ha1 ha1 ha1 ta1 +5 bei3 jing1 de5 bei3 jing1"})
    times = sorted((hit.start, hit.end) for hit in archive.search("北京") if hit.likely)
    expected = 5 + PACE * np.array([[5, 7], [8, 10]])
    assert np.array(times) == pytest.approx(expected, abs=0.03)
    assert found(archive, "ha ha") == ["a"]


def test_a_hit_shows_the_transcript_whatever_was_typed(planted):
    archive = planted({"a": "今天 bei3 jing1 下雨"})
    for query in ("北京", "北晶", "美晶", "beijing"):
        hit = archive.search(query)[0]
        assert (hit.before, hit.match, hit.after) == ("今天", "北京", "下雨")
        assert hit.pinyin == "jin1 tian1 bei3 jing1 xia4 yu3"


def test_many_hits_are_the_same_however_many_passages_are_held_at_once(planted, monkeypatch):
    monkeypatch.setattr(merging, "SMALL_ARCHIVE", 0)
    archive = planted({f"r{n}": f"zhi1={1 - n / 20}|ta1=0.2 yuan2" for n in range(12)})
    at_once = archive.search("zhi yuan", 50).hits
    monkeypatch.setattr(scan, "CHUNK", 5)
    assert archive.search("zhi yuan", 50).hits == at_once
    assert len(at_once) == 12


def test_a_match_cut_from_two_words_quotes_those_words(transcribed):
    (hit,) = transcribed({"a": "这是财富管理白皮书。"}).search("李白")
    assert (hit.before, hit.match, hit.after) == ("这是财富管", "理白", "皮书。")
    assert hit.text == "这是财富管理白皮书。"
    assert hit.pinyin_parts == ("zhe4 shi4 cai2 fu4 guan3", "li3 bai2", "pi2 shu1")


def test_a_hit_has_the_transcripts_marks_numbers_and_latin_words(transcribed):
    archive = transcribed({"a": "他说：“台风来了”，iPhone涨了15%。"})
    hit = archive.search("台风")[0]
    assert (hit.before, hit.match, hit.after) == ("他说：“", "台风", "来了”，iPhone涨了15%。")
    assert [archive.search(q)[0].match for q in ("十五", "来了", "iphone")] == [
        "15%",
        "来了",
        "iPhone",
    ]


def test_context_is_as_wide_as_asked_even_across_passages(transcribed):
    before, after = "今天天气很好" * 30, "大家注意安全" * 30
    archive = transcribed({"a": f"{before}台风{after}"})
    for width in (0, 1, 12, 170):
        hit = archive.search("台风", context=width)[0]
        assert (hit.before, hit.after) == (before[len(before) - width :], after[:width])


def test_a_hit_names_its_track_speaker_and_source(transcribed):
    archive = transcribed({})
    theirs = written_track("台风来了", Source.SCRIPT, "记者")
    store_tracks(archive, "call", written_track("台风走了"), theirs)
    facts = [(hit.track, hit.speaker, hit.source) for hit in archive.search("台风")]
    assert facts == [(1, "记者", "script"), (0, "", "machine")]


def test_latin_words_are_found_whatever_their_case_and_go_with_their_recording(
    transcribed, any_size
):
    texts = {"a": "我用iPhone 15看TikTok", "b": "这里有Wi-Fi和手机", "c": "tiktok不能用手机看"}
    archive = transcribed(texts)
    expected = {
        "TIKTOK": "ac",
        "wifi": "b",
        "iPhone15": "a",
        "TikTok 手机": "c",
        "手机 -TikTok": "b",
    }
    assert {query: "".join(sorted(found(archive, query))) for query in expected} == expected
    archive.remove(["a"])
    assert archive.search("TikTok").total == 1
