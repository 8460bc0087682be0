"""Every way in which a typed character may have been spoken, on either side of the Strait."""

from collections import Counter
from functools import cache

from sdr.mandarin.hanzi import character_readings, read_hanzi, readings_in_context
from sdr.mandarin.syllables import NUMBERS

# Weights beside the likeliest reading's 1.
TAIWAN, LEADING_SURNAME = 0.95, 0.99
USUAL_READING, OTHER_READING = 0.9, 0.3  # outside the words that pypinyin lists
UNLIKELY_READING = 0.02  # inside one of them
USUAL_SHARE = 0.05  # of a character's listed words, that makes their reading a usual one


def _table(text: str) -> dict[str, int]:
    return {entry[0]: NUMBERS[entry[1:]] for entry in text.split()}


SURNAMES = _table("""
    单shan4 朴piao2 曾zeng1 解xie4 区ou1 仇qiu2 查zha1 盖ge3 乐yue4 缪miao4 翟zhai2 覃qin2 任ren2
    华hua4 纪ji3 燕yan1 秘bi4 繁po2 召shao4 种chong2 折she2 隗wei3 员yun4 宿su4 尉yu4 句gou1
    阚kan4 都du1 柏bai3 薄bo2 卜bu3 沈shen3
""")
# Taiwan's standard or usual reading, where the mainland's differs.
TAIWAN_READINGS = _table("""
    垃le4 圾se4 携xi1 液yi4 腋yi4 曳yi4 暂zhan4 括gua1 蜗gua1 淆yao2 酵xiao4 堤ti2 艘sao1 骤zou4
    赐si4 癣xian3 挟xia2 颤zhan4 圳zun4 酪luo4 蠕ruan3 曝pu4 姊jie3 熟shou2 血xie3 崖ai2 泊bo2
    期qi2 究jiu4 企qi4 质zhi2 危wei2 微wei2 薇wei2 巍wei2 萎wei1 伪wei4 息xi2 惜xi2 昔xi2 熄xi2
    锡xi2 夕xi4 汐xi4 矽xi4 击ji2 绩ji1 迹ji1 寂ji2 突tu2 凸tu2 拥yong3 综zong4 识shi4 帆fan2
    藩fan2 播bo4 菌jun4 亚ya3 夹jia2 跌die2 叔shu2 淑shu2 俄e4 档dang3 储chu2 署shu4 曙shu4
    蹈dao4 涛tao2 削xue4 穴xue4 筑zhu2 拙zhuo2 掷zhi2 雌ci1 嵌qian1 驯xun2 鞠ju2 掬ju2 朴pu2
    缚fu2 讽feng4 岗gang1 框kuang1 眶kuang1 椰ye2 耶ye2 辱ru4 伐fa1 褐he2 诲hui3 绥sui1 剖pou3
    颇po3 鄙bi4 傍bang1 波po1 悄qiao3 仔zi3 柏bo2 薄bo2 壳ke2 拈nian2 芎qiong1 茜qian4
""")
# The same where it holds only in some words.
TAIWAN_WORDS = {
    word: _table(reading)
    for words, reading in [
        ("法国 法语 法文 法兰 法郎 法式 中法 英法 德法", "法fa4"),
        ("头发 理发 发型 白发 假发 毛发 染发 美发 洗发 发廊 长发 短发", "发fa3"),
        ("说服 说客", "说shui4"),
        ("暴露", "暴pu4"),
        ("从容", "从cong1"),
        ("尽管 尽量 尽快", "尽jin4"),
        ("口吃", "吃ji2"),
        ("骨头", "骨gu2"),
        ("宁可 宁愿", "宁ning2"),
        ("纵贯 纵横", "纵zong1"),
    ]
    for word in words.split()
}
# What people say in place of the dictionary's first choice, and numerals that stand for each other.
COLLOQUIAL = _table("谁shei2 这zhei4 那nei4 哪nei3 二liang3 两er4 幺yi1")
TWO, LARGE_UNITS = _table("二liang3 两er4"), tuple("百千万亿")  # before those, either is said
CONJUNCTION = _table("和han4")  # Taiwan's, for 和 as a word of its own


@cache
def _living_readings(character: str) -> dict[int, float]:
    """A character's readings and their weights, less the archaic ones that no listed word has."""
    from pypinyin.constants import PHRASES_DICT
    from pypinyin.contrib.tone_convert import to_tone3

    known = character_readings(character)
    if len(known) < 2:
        return dict.fromkeys(known, USUAL_READING)
    spellings = Counter(
        rows[word.index(character)][0] for word, rows in PHRASES_DICT.items() if character in word
    )
    shares = {
        NUMBERS.get(to_tone3(spelling, neutral_tone_with_five=True)): count / spellings.total()
        for spelling, count in spellings.items()
    }
    used = [each for each in known if each in shares] or known[:3]
    weights = {s: USUAL_READING if shares.get(s, 0) >= USUAL_SHARE else OTHER_READING for s in used}
    return weights | {known[0]: USUAL_READING}


def weighted_readings(run: str) -> list[dict[int, float]]:
    """For each simplified character, the weight of each syllable, heaviest first.

    A character that no dictionary can read gets none.
    """
    rows = zip(read_hanzi(run), readings_in_context(run), strict=True)
    return [
        {} if likeliest is None else _weights(run, place, likeliest, open_readings)
        for place, (likeliest, open_readings) in enumerate(rows)
    ]


def _weights(run: str, place: int, likeliest: int, open_readings: list[int]) -> dict[int, float]:
    character = run[place]
    weights = {
        syllable: weight if syllable in open_readings else UNLIKELY_READING
        for syllable, weight in _living_readings(character).items()
    }
    unlisted = len(open_readings) > 1  # pypinyin found it in no word
    tables = [
        (COLLOQUIAL, OTHER_READING),
        (TWO if run[place + 1 : place + 2] in LARGE_UNITS else {}, USUAL_READING),
        (SURNAMES, LEADING_SURNAME if unlisted and not place else OTHER_READING),
        (CONJUNCTION, TAIWAN if unlisted else UNLIKELY_READING),
        (TAIWAN_READINGS, TAIWAN),
        (TAIWAN_WORDS.get(run[place : place + 2], {}), TAIWAN),
        (TAIWAN_WORDS.get(run[max(place - 1, 0) : place + 1], {}), TAIWAN),
    ]
    for table, weight in tables:
        if character in table:
            weights[table[character]] = max(weight, weights.get(table[character], 0))
    weights[likeliest] = 1.0
    return dict(sorted(weights.items(), key=lambda pair: -pair[1]))
