import numpy as np
import pytest

from tests.indexer.support import chatter
from tests.support import (
    found,
)


def test_a_long_programme_competes_fairly_with_a_clip(planted):
    long = " ".join([*chatter(1, 2000), "bei3 jing1", *chatter(2, 2000)])
    assert found(planted({"long": long, "clip": "bei3=0.5|fei1=0.5 jing1"}), "beijing") == [
        "long",
        "clip",
    ]


def test_the_papers_ranking_is_a_plain_cosine(planted, any_size):
    archive = planted({"a": "ma1 ma1 ba1", "b": "ma3=0.5|ba1=0.5 shi4", "c": "shi4"})
    counts = np.array([[2, 0, 1, 0], [0, 0.5, 0.5, 1], [0, 0, 0, 1]])  # ma1 ma3 ba1 shi4
    idf = np.log(4 / (counts.clip(max=1).sum(0) + 0.5))
    vectors, query = counts * idf, np.array([1, 0, 1, 0]) * idf
    cosines = vectors @ query / np.linalg.norm(vectors, axis=1) / np.linalg.norm(query)
    hits = archive.search("ma1 ba1", ranking="paper")
    assert [hit.score for hit in hits] == pytest.approx(cosines[:2], abs=1e-4)
    assert {hit.recording for hit in archive.search("ma", ranking="paper")} == {"a", "b"}


def test_the_default_score_follows_its_formula(transcribed, any_size):
    archive = transcribed({"a": "台风明天登陆广东", "b": "台风走了", "c": "你好"})

    def confidence(phrase, name):
        return next(h.confidence for h in archive.search(f'"{phrase}"') if h.recording == name)

    def tf(chance):
        return np.log2(1 + np.sqrt(chance))

    assert archive.search("台风")[0].score == pytest.approx(tf(confidence("台风", "a")), abs=0.01)
    # The whole phrase, whose rarest pair is nowhere, and its two words.
    terms, boosts, frequencies = ("台风广东", "台风", "广东"), (1, 0.35, 0.35), np.array([0, 2, 1])
    vector = boosts * np.log(1 + (3 + 1) / (frequencies + 1))
    for hit in archive.search("台风 广东", 2):
        chances = np.array([confidence(term, hit.recording) for term in terms])
        assert hit.score == pytest.approx(tf(chances) @ vector / np.linalg.norm(vector), abs=0.02)


def test_a_sound_that_is_a_word_ranks_above_one_cut_from_two(transcribed):
    archive = transcribed({"cut": "财富管理白皮书", "word": "诗人李白的诗"})
    assert found(archive, "li bai") == ["word", "cut"]


def test_the_words_of_a_topic_are_one_hit(transcribed, any_size):
    archive = transcribed(
        {"topic": "今年房价快速上涨", "news": "下面是体育新闻", "half": "房价不变"}
    )
    results = archive.search("房价上涨的新闻")
    assert (results.total, results[0].match) == (1, "房价快速上涨")


def test_alternatives_that_overlap_are_one_mention(transcribed, any_size):
    archive = transcribed({"a": "他在北京大学教书，后来回到北京", "b": "上海下雨"})
    results = archive.search("北京 OR 北京大学 OR 上海")
    assert results.counts_by("recording") == {"a": 2, "b": 1}
