import contextlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from indexer import Archive, Recipe
from indexer.query.parsing import parse
from indexer.query.query import QueryError
from sdr.mandarin.syllables import BASES
from tests.support import found, write_lattice

SAID = {
    "beijing": "bei3 jing1 shi4",
    "xian": "xian4 zai4",
    "xi_an": "xi1 an1 ren2",
    "ping_an": "ping2 an1",
    "pin_gan": "pin1 gan3",
    "xu_ning": "xu2 ning2",
    "xun_ing": "xun2 ying2",
    "lv": "lv4 se4",
    "lve": "ce4 lve4",
    "ju": "ju3 xing2",
    "bank": "yin2 hang2 chong2 qing4 yin1 yue4",
    "shan": "shan4 tian2 fang1",
    "piao": "piao2 jin3 hui4",
    "zeng": "zeng1 xian1 sheng1",
    "wan": "hao3 wan2 ji2 le5",
    "wanr": "hao3 wan2 er2 ji2 le5",
    "year": "er4 ling2 er4 si4 nian2",
    "police": "da3 yao1 yao1 ling2",
    "hundred": "yi1 bai3 yi1 shi2 ge4",
    "percent": "bai3 fen1 zhi1 san1 dian3 wu3",
    "liang": "liang3 qian1 yuan2",
    "gdp": "ji4 di4 pi4 zeng1 zhang3",
    "5g": "wu3 ji4 shou3 ji1",
    "sandhi": "zong2 li3 yi2 ding4 bu2 hui4",
    "news": "xin1 wen2 lian2 bo1",
    "mai3": "mai3 fang2",
    "mai4": "mai4 fang2",
    "zhi": "zhi1 yuan2",
    "zi": "zi1 yuan2",
    "di": "di1 yuan2",
    "both": "tai2 feng1 jin1 tian1 deng1 lu4 guang3 dong1",
    "one": "tai2 feng1 ming2 tian1 li2 kai1 fu2 jian4",
}


@pytest.fixture(scope="module")
def archive(tmp_path_factory, small_model):
    folder = tmp_path_factory.mktemp("queries")
    for name, text in SAID.items():
        write_lattice(folder / f"{name}.slf", text)
    archive = Archive(folder / "archive")
    archive.add(folder, Recipe(model=small_model))
    return archive


CASES = {
    "beijing": "beijing|bei jing|BeiJing|bei3jing1|běijīng|ＢＥＩＪＩＮＧ|bei3 jing|北京|北jing|"
    "《北京》。|bei-jing|be\u030cijing|bei\u200bjing",
    "xi_an": "xi'an|xi an|xi’an|xi1an1|xīān|西安|xianren",
    "ping_an pin_gan": "pingan",
    "xu_ning": "xuning",
    "lv": "lüse|lvse|lu:se|luse|lǜsè|LÜ SE|lu:4se4",
    "lve": "celue|celve|celüe",
    "ju": "jvxing|juxing|jüxing",
    "bank": "銀行|重慶|音樂|银行重庆",
    "shan": "单田芳|單田芳",
    "piao": "朴槿惠",
    "zeng": "曾先生",
    "wan wanr": "好玩儿极了|haowanr jile|hao3wanr2 ji2le",
    "year": "2024年|２０２４年|二〇二四年|2024nian",
    "police hundred": "110",
    "percent": "3.5%|３．５％|百分之3.5",
    "liang": "2000元|2,000元|二千元|2千元",
    "gdp": "GDP|gdp增长",
    "5g": "5G|5g手机",
    "sandhi": "总理|一定|不会|zong3li3 yi1ding4 bu4hui4",
    "news": "xwlb|新闻 hello 联播",
    "mai3": "买房|mai3fang2",
    "both": '台风 广东|taifeng guangdong|"台风今天"|“台风” 登陆|台风今天登陆广东。',
    "one": '台风 -广东|taifeng -"guang dong"',
    "": '上海|"台风广东"|xi an zai',
}


@pytest.mark.parametrize(
    ("query", "expected"), [(q, e) for e, qs in CASES.items() for q in qs.split("|")]
)
def test_every_way_of_typing_finds_the_same(archive, query, expected):
    assert set(found(archive, query)) == set(expected.split())


def test_an_ambiguous_spelling_prefers_the_usual_reading(archive):
    assert found(archive, "xian", limit=5)[-1] == "xi_an"


def test_an_accent_ranks_below_the_word_and_above_other_sounds(archive):
    assert [hit.recording for hit in archive.search("zhi yuan", 3)] == ["zhi", "zi", "di"]
    assert found(archive, "zhi yuan") == ["zhi"]


def test_english_is_named_while_the_rest_is_searched_and_a_slip_gets_a_suggestion(archive):
    results = archive.search("iPhone手机")
    assert (results.ignored, results[0].recording) == (["iPhone"], "5g")
    assert archive.search("bei jign").suggestion == "bei jing"
    with pytest.raises(QueryError, match="Did you mean zhongguo"):
        archive.search("zhognguo")


@pytest.mark.parametrize("query", ["", "  ", "。！", "-北京", "date:2024 -北京", '""'])
def test_a_query_with_nothing_to_find_says_so(query):
    with pytest.raises(QueryError, match="nothing to look for"):
        parse(query)


@given(st.lists(st.sampled_from(BASES), min_size=1, max_size=8), st.sampled_from(["", " ", "'"]))
def test_the_intended_syllables_are_always_among_the_readings(syllables, separator):
    query, nodes = parse(separator.join(syllables)), {0}
    for syllable in syllables:
        nodes = {
            end
            for (start, end), readings in query.edges.items()
            if start in nodes and BASES.index(syllable) in [reading.base for reading in readings]
        }
    assert query.spans[0].high in nodes


PIECES = [
    *"aenrgZü:'-\" 0125.%,儿一行銀〇兙𠀀\u0304\x00\ud800٣²½İſ\U0001f600",
    "xian",
    "date:",
    "title:",
    "r5",
]


@settings(max_examples=1500)
@given(st.lists(st.sampled_from(PIECES), max_size=9).map("".join) | st.text(max_size=12))
def test_fuzzed_queries_give_hits_or_a_named_fault(archive, text):
    with contextlib.suppress(QueryError):
        assert all(hit.score > 0 and hit.start <= hit.end for hit in archive.search(text, 2))


def test_topics_alternatives_and_initials_are_ranked_as_they_are_meant(transcribed):
    texts = {
        "news": "今天的新闻播完了",
        "prices": "今年以来多个城市的房价快速上涨",
        "pieces": "我们在等",
        "word": "民主党",
        "common": "比较",
        "writer": "他们全家去年都在读巴金",
        "name": "这是毛泽东写下的一首诗",
    }
    archive = transcribed(texts)
    assert found(archive, "房价上涨的新闻") == ["prices"]
    assert set(found(archive, "(房价 OR 新闻 OR 民主党) -今天")) == {"prices", "word"}
    assert [hit.recording for hit in archive.search("mzd", 3)] == ["name", "word", "pieces"]
    assert [hit.recording for hit in archive.search("bj", 2)] == ["writer", "common"]
