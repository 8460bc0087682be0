import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sdr.mandarin.hanzi import HANZI_RUN, convert, simplify, spoken_form
from sdr.mandarin.normalising import expression_at
from sdr.mandarin.pieces import read_pieces
from sdr.mandarin.syllables import spell

LIKELIEST = """
    2024年=二零二四年 98年=九八年 30年=三十年 5000年=五千年 90后=九零后 80年代=八十年代
    2020-2024年=二零二零到二零二四年 2024-05-01=二零二四年五月一日 2024/5=二零二四年五月
    2个=两个 第2个=第二个 2月2日=二月二日 05月01日=五月一日 12个=十二个 2万=两万 22000人=两万两千人
    15%=百分之十五 3.5=三点五 1,000=一千 １，０００=一千 100，200=一百两百 0.05‰=千分之零点零五
    13812345678=幺三八幺二三四五六七八 010-6543210=零幺零六五四三二幺零 拨打120=拨打幺二零
    120人=一百二十人 9·11=九一一 晚上8:00=晚上八点 2:05=两点零五 10:30=十点三十 8:00pm=下午八点
    8:00-9:30=八点到九点三十 3:2=三比二 2-1=二比一 以21:19战胜=以二十一比十九战胜
    38℃=三十八度 38°C=三十八度 -5℃=零下五度 -5~3℃=零下五到三度 −2.5%=负百分之二点五
    50km=五十公里 50㎞=五十公里 20m²=二十平方米 2kg=两公斤 1/3=三分之一 ½=二分之一
    3-5天=三到五天 2～3天=两到三天 3-5%=百分之三到五 5月1日—3日=五月一日到三日
    7-1游行=七一游行 以7-1获胜=以七比一获胜 3-0=三比零 05-01=五月一日
    50€=五十欧元 1990s=一九九零年代 2nd=第二 60公里/小时=六十公里每小时 2O24年=二零二四年
    $5万=五万美元 ¥200=两百元 ¥200元=两百元 3×4=三乘四 互联网+=互联网加 歼-20=歼二十 Ⅲ级=三级
    二○二四年=二〇二四年 二O二四=二〇二四 ⻄安=西安 ⼈⺠=人民 努カ=努力 経済=经济 衞生=卫生
"""


@pytest.mark.parametrize(("text", "said"), [case.split("=") for case in LIKELIEST.split()])
def test_a_text_is_read_as_it_is_most_often_spoken(text, said):
    assert "".join(piece.spoken for piece in read_pieces(text)) == said
    assert "".join(HANZI_RUN.findall(spoken_form(text))) == said


OTHERS = """
    10:30=十点半 20:00=八点 1/3=一月三号 38℃=摄氏三十八度 50km=五十千米 120km/h=每小时一百二十公里
    1500=一千五 2000=二千 110=一百一十 2024=两千零二十四 5.12=五一二 3-5%=百分之三至百分之五
"""


@pytest.mark.parametrize(("text", "said"), [case.split("=") for case in OTHERS.split()])
def test_other_wordings_are_offered_too(text, said):
    assert said in expression_at(text, 0).wordings[1:]


def test_latin_words_stay_whole_and_glosses_are_not_spoken():
    pieces = read_pieces("5G的iPhone15，PM2.5 it's颱ㄊㄞˊ")
    words = [piece.written for piece in pieces if piece.is_word]
    assert words == ["5G", "的", "iPhone15", "PM2.5", "it's", "颱"]


@pytest.mark.parametrize(
    ("text", "pinyin"),
    [
        ("看著", "kan4 zhe5"),
        ("著急", "zhao2 ji2"),
        ("顯著", "xian3 zhu4"),
        ("显著", "xian3 zhu4"),
        ("著名", "zhu4 ming2"),
        ("什么", "shen2 me5"),
        ("华为", "hua2 wei2"),
    ],
)
def test_characters_are_read_by_their_word(text, pinyin):
    assert spell(piece.syllables[0] for piece in read_pieces(text)) == pinyin


def test_conversion_keeps_the_length_and_all_else():
    simplified, traditional = "头发，看着ＴＶ发展显著", "頭髮，看著ＴＶ發展顯著"
    for text in (simplified, traditional):
        assert convert(text, "traditional") == traditional
        assert convert(text, "simplified") == simplified
    assert simplify("ﬁ\u200b葛\U000e0100Ｂеijing") == "fi葛Beijing"


PARTS = [*"0129-~:./,%℃㎞½²$+x 年個著兙𠀀ㄅˊaGé·①٣\x00\ud800\u200bﬁ", "km", "2024", "0" * 30]


@settings(max_examples=600)
@given(st.lists(st.sampled_from(PARTS), max_size=10).map("".join) | st.text(max_size=12))
def test_any_text_falls_into_pieces_with_a_character_a_syllable(text):
    pieces = read_pieces(text)
    assert "".join(piece.written for piece in pieces) == text
    assert all(piece.written and len(piece.spoken) == len(piece.syllables) for piece in pieces)
