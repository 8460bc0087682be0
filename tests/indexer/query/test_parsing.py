"""What a query is read as, with no archive."""

import contextlib
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from indexer.query.parsing import parse
from indexer.query.query import LatinTerm, QueryError, degree
from sdr.mandarin.hanzi import read_text, simplify
from sdr.mandarin.syllables import BASES, TONES


def weight(query, span, bases):
    """The summed weight of the ways through a span that say exactly these toneless syllables."""
    ways = {(span.low, 0): 1.0}
    for (start, end), readings in query.edges.items():
        for (node, said), before in list(ways.items()) if end <= span.high else ():
            heard = [
                r.weight
                for r in readings
                if r.base is not None and [BASES[r.base]] == bases[said:][:1]
            ]
            silent = [r.weight for r in readings if r.base is None]
            for step, weights in enumerate([silent, heard]):
                if node == start and weights:
                    ways[end, said + step] = ways.get((end, said + step), 0) + before * max(weights)
    return ways.get((span.high, len(bases)), 0)


def sound(text, said):
    query = parse(text)
    return weight(query, query.spans[0], said.split())


def holds(text, passage, written=()):
    """Whether a passage answers a query. `written` are the Latin words of the whole archive."""
    query = parse(text, lambda key: key in written)
    bases = [BASES[syllable // TONES] for syllable in read_text(passage)]
    stretches = [bases[a:b] for b in range(len(bases) + 1) for a in range(b)]

    def sure(term):
        if isinstance(term, LatinTerm):
            return term.key in passage.lower().replace(" ", "")
        return max((weight(query, term, stretch) for stretch in stretches), default=0)

    return degree(query.condition, sure) > 0.25


SPOKEN = """
    10:30=shi dian ban; 10:30出发=shi dian san shi fen chu fa; -5℃=ling xia wu du; -5=fu wu;
    3-5天=san zhi wu tian; 1/3=yi yue san hao; 2500=er qian wu; 互联网+=hu lian wang jia;
    垃圾=le se; 混淆=hun yao; 我和你=wo han ni; 暫時=zhan shi; 睡著=shui zhao; ⻓江=chang jiang;
    ㄊㄞˊㄈㄥ=tai feng; 颱ㄊㄞˊ風ㄈㄥ=tai feng; 台风（táifēng）=tai feng; ㄒ一ㄣ=xin;
    颱風(ㄊㄞˊ ㄈㄥ)=tai feng; 垃圾 lè sè=le se; Changhua=zhang hua; 台ㄈㄥ=tai feng; zg=zhong guo;
    Kaohsiung=gao xiong; Teng Hsiao-p'ing=deng xiao ping; Tsai Ing-wen=cai ying wen; Lyu=lv;
    Lee Teng-hui=li deng hui; Ma Ying-jeou=ma ying jiu; Jhongli=zhong li; Tientsin=tian jin;
    CHANG CHIH-MING=zhang zhi ming; Taipei=tai bei; Peking=bei jing; Hong Kong=xiang gang;
    DJDH=da jiang da he; x w l b=xin wen lian bo; bwe=bao wei er; liudh=liu de hua;
    ldehua=liu de hua; 刘dh=liu de hua; liu d h=liu de hua; zhg=zhong guo; ㄊㄈ=tai feng;
    nba=en bi ei; U.S.=you ai si; F-35=ai fu san shi wu; 唐纳德·特朗普=tang na de te lang pu
"""


@pytest.mark.parametrize(("text", "said"), [case.strip().split("=") for case in SPOKEN.split(";")])
def test_each_way_of_writing_is_read_as_it_is_spoken(text, said):
    assert sound(text, said) >= 0.3
    assert not parse(text).ignored


@pytest.mark.parametrize(
    ("text", "said"),
    [("益都县", "yi du xian"), ("弗勒利希", "fu le li xi"), ("长片奖", "chang pian jiang")],
)
def test_characters_weigh_about_as_much_as_their_pinyin_outside_known_words(text, said):
    assert sound(text, said) >= 0.9


def test_plain_pinyin_is_not_taken_for_another_romanisation():
    assert sound("tai pei", "dai bei") == sound("chang", "zhang") == 0
    assert 0 < sound("Chang", "zhang") < 0.2


def test_initials_weigh_names_above_words_and_words_above_any_syllables():
    name, word, other = (sound("mzd", s) for s in ("mao ze dong", "min zhong dang", "mi zi dou"))
    assert 1.001 > name > word > other > 0


def test_er_is_not_e_with_erhua():
    assert sound("er", "e") == 0 < sound("ger", "ge")


def test_every_reading_that_is_searched_is_shown():
    assert parse("华为").shown == ["hua2/hua4(hua1) wei2(wei4)"]
    assert parse('xian OR "lu" -2').shown == ['xian(xi\'an) OR "lu/lv" -"[er4 | liang3]"']


ANSWERS = [
    ("台风 OR 暴雨", ["台风来了", "有暴雨"], ["晴天"]),
    ("bei jing|shang hai", ["北京", "上海"], ["北海"]),
    ("（台风 OR 暴雨） 广东", ["广东有暴雨", "台风到广东"], ["台风", "广东"]),
    ("台风 AND 广东 OR 地震", ["广东台风", "地震"], ["台风"]),
    ("台风 OR 暴雨 NOT 广东", ["台风", "暴雨"], ["广东台风", "广东暴雨"]),
    ("台风 -(广东 暴雨)", ["广东台风"], ["广东有台风和暴雨"]),
    ("台风 -2023", ["台风"], ["2023年的台风"]),
    ("房价上涨的新闻", ["房价快速上涨", "上涨的是房价"], ["今天的新闻", "房价"]),
    ('"房价上涨的新闻"', ["房价上涨的新闻"], ["房价快速上涨"]),
    ("蔚来汽车", ["蔚来汽车"], ["汽车的未来"]),
    ("happy new year 新年快乐", ["新年快乐"], ["新年"]),
    ("新年快乐 change", ["新年快乐"], ["嫦娥"]),
    ("China 经济", ["经济"], ["吃哪"]),
    ("台风 guangdong", ["广东有台风"], ["台风"]),
    ("iPhone手机", ["手机里的iPhone"], ["手机", "iPhone"]),
    ("Tik Tok OR 抖音", ["TikTok", "抖音"], ["new"]),
    ("手机 -iPhone", ["手机"], ["iPhone手机"]),
    ("GDP", ["GDP", "基地批"], ["高低配"]),
    ("Tesla 汽车", ["汽车"], ["手机"]),
    ("Tesla", [], ["汽车"]),
    ("Tim Cook", [], ["题目"]),
]


@pytest.mark.parametrize(("text", "answers", "others"), ANSWERS)
def test_the_condition_says_which_passages_answer(text, answers, others):
    written = ("iphone", "tiktok", "gdp", "new")
    assert [each for each in answers + others if holds(text, each, written)] == answers


def test_rare_words_of_a_topic_count_most_and_stop_words_hardly():
    weights = {span.characters: span.weight for span in parse("国家关于房价的新闻").topic_words}
    assert weights["房价"] > weights["国家"] > 10 * max(weights[w] for w in ("关于", "的", "新闻"))
    assert sum(weights.values()) == pytest.approx(1)


def test_a_filter_alone_is_a_query():
    assert parse("节目：新闻").only_filters and not parse("台风 date:2024").only_filters


@pytest.mark.parametrize(
    ("text", "cause"), [("(台风 OR 暴雨", "no partner"), ("(" * 400 + "a OR b", "nested")]
)
def test_broken_brackets_are_named(text, cause):
    with pytest.raises(QueryError, match=cause):
        parse(text)


def test_what_cannot_be_read_is_listed():
    query = parse("台风😀 привет #广东& 兙 50% % ㄅˊˊ")
    assert query.ignored == ["😀", "привет", "#", "&", "兙", "%", "ㄅˊˊ"]


@settings(max_examples=500)
@given(st.characters(), st.sampled_from(["台{}风", "{} bei", "tai{}", "3{} 天"]))
def test_no_character_vanishes_unless_it_is_punctuation(character, frame):
    with contextlib.suppress(QueryError):
        query, without = parse(frame.format(character)), parse(frame.format(""))
        punctuation = re.fullmatch(
            r"[\s!\"'(),.:;?\[\]|·，。、…—《》〈〉【】〔〕“”„「」『』‘’ʼ`´-]*", simplify(character)
        )
        assert query.ignored or query.shown != without.shown or punctuation
