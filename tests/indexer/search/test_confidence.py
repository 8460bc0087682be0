import numpy as np
import pytest

from indexer.search.confidence import LIKELY
from indexer.search.word_costs import word_costs, word_table
from sdr.lattice.network import Source
from sdr.mandarin.words import look_up, rarity
from tests.support import found


@pytest.mark.parametrize(
    ("typed", "sound", "text"),
    [
        ("蔚来", "wei lai", "我们的未来很好"),
        ("网易", "wang yi", "和过往一样"),
        ("李白", "li bai", "财富管理白皮书"),
        ("京东", "jing dong", "他到了北京，东边在下雨"),
    ],
)
def test_the_same_sound_in_other_words_is_not_likely_but_is_listed(transcribed, typed, sound, text):
    archive = transcribed({"other": text, "said": f"他说{typed}很好"})
    results = archive.search(typed)
    assert (results.total, results.sounds_same_total) == (1, 1)
    assert [(h.recording, h.likely, h.sounds_same) for h in results] == [
        ("said", True, False),
        ("other", False, True),
    ]
    assert [hit.recording for hit in archive.all_hits(typed, sounds_same=True)] == ["other"]
    assert sorted(found(archive, sound)) == ["other", "said"]


def test_characters_across_a_pause_are_not_likely(planted):
    archive = planted({"pause": "hua2 +1.2 wei2", "word": "hua2 wei2"})
    assert found(archive, "华为") == ["word"]


def test_a_few_capitals_count_their_letters_and_names_but_no_other_initials(transcribed):
    archive = transcribed(
        {"a": "今天各地普降大雨", "b": "各党派开会", "c": "毛泽东说", "d": "基地批"}
    )
    assert [found(archive, text) for text in ("GDP", "G D P", "MZD")] == [["d"], ["d"], ["c"]]
    assert {"a", "b"} <= {hit.recording for hit in archive.search("GDP")}
    assert "b" in found(archive, "gdp")


def test_a_name_that_the_transcript_misspells_is_found(transcribed):
    archive = transcribed({"a": "记者采访了章伟鸣先生", "b": "这是孟婉舟的律师"})
    assert [archive.search(name).total for name in ("张伟明", "孟晚舟")] == [1, 1]
    assert archive.search("张伟明")[0].match == "章伟鸣"


def test_a_phrase_in_characters_finds_all_that_its_toneless_pinyin_does(planted):
    archive = planted({"a": "jiu1 er2=0.7|ba1=0.3 gong1 shi4"})
    by_sound, typed = (archive.search(query)[0] for query in ("jiu er gong shi", "九二共识"))
    assert typed.confidence >= by_sound.confidence >= LIKELY


@pytest.mark.parametrize("source", [Source.SCRIPT, Source.PERSON])
def test_what_a_script_or_a_person_wrote_is_certain(transcribed, source):
    archive = transcribed({"a": "蔚来发布了新车"}, source=source)
    assert archive.search("蔚来")[0].confidence == 1
    assert archive.search("未来").total == 0


def test_confidence_rises_with_the_posterior_and_a_long_phrase_survives_a_slip(planted):
    chances = (0.02, 0.2, 0.45, 0.55, 0.8, 0.99)
    texts = {f"r{p}": f"zhi1={p}|ta1={1 - p} yuan2" for p in chances}
    archive = planted(texts | {"slip": "jin1 tian1 xia4 wu3 you3 ba1 bao4 yu3 he2 lei2 dian4"})
    sure = {hit.recording: hit.confidence for hit in archive.search("zhi yuan")}
    assert np.all(np.diff([sure[name] for name in texts]) > 0)
    assert sure["r0.02"] < 0.1 < 0.8 < sure["r0.99"]
    assert found(archive, "今天下午有大暴雨和雷电") == ["slip"]


def test_the_hashed_dictionary_agrees_with_the_dictionary():
    text = "管理白皮书在中华人民的蔚来"
    costs = word_costs(word_table(), np.array(list(map(ord, text))))
    for start in range(len(text)):
        for size in range(1, min(4, len(text) - start) + 1):
            word = text[start : start + size]
            expected = rarity(word) if size == 1 or look_up(word) else np.inf
            assert costs[start, size] == pytest.approx(expected, abs=0.13)
