import numpy as np
import pytest

from indexer.index import merging
from indexer.search import scan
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
