"""Characters that only look like the usual ones, as text copied from PDFs and web pages has."""

import re
import unicodedata
from functools import lru_cache

# Unicode's compatibility mappings leave out the CJK Radicals Supplement, strokes and dashes.
_USUAL = dict(
    zip(
        "⺁⺇⺎⺏⺐⺒⺓⺘⺛⺜⺝⺞⺠⺧⺩⺪⺫⺬⺮⺯⺰⺱⺳⺶⺷⺸⺹⺺⺻⺼⺽⺾⻁⻂⻃⻄⻅⻆⻇⻈⻉⻊⻋⻌⻍⻎⻏"
        "⻐⻑⻒⻓⻔⻕⻖⻗⻘⻙⻚⻛⻜⻝⻞⻟⻠⻡⻢⻣⻤⻥⻦⻧⻨⻩⻪⻫⻬⻭⻮⻯⻰⻱⻲㇐㇑"
        "‐‑‒–−﹣〜∼∶⁄∕‧•・ɑɡı",
        "厂几兀尣尢巳幺手旡日月歹民牛王疋目示竹糸纟网网羊羊羊老聿聿肉臼艹虎衣西西见角角讠贝足车辶辶辶邑"
        "钅長镸长门阜阜雨青韦页风飞食食食饣首马骨鬼鱼鸟卤麦黄黾斉齐歯齿竜龙龜亀一丨"
        "------~~://···agi",
        strict=True,
    )
)
# Their compatibility forms would change what they say: 10² is not 102, and ˙ is a tone.
_KEPT = re.compile("[²³¹\u2070-\u209f\u2150-\u217f\u2460-\u24ff¼½¾℃℉˙´，º]")
_INVISIBLE = re.compile(
    "[\u00ad\u034f\u180b-\u180e\u200b-\u200f\u202a-\u202e\u2060-\u206f\ufe00-\ufe0f\ufeff"
    "\U000e0000-\U000e01ef]"
)
_NUMERAL = "〇一二三四五六七八九"
_KANA, _HAN = "\u3041-\u30ff", "\u4e00-\u9fff"
_FOREIGN_LETTERS = "аеорсухіјѕАВЕКМНОРСТХУοΑΒΕΖΗΙΚΜΝΟΡΤΥΧ"
# These stand for another character only in some company: where they do, and what they become.
_IN_CONTEXT = [
    (re.compile(pattern), str.maketrans(written, meant))
    for pattern, written, meant in [
        (f"(?<=[{_NUMERAL}])[○◯ΟОO0]{{1,3}}(?=[{_NUMERAL}年后後])", "○◯ΟОO0", "〇" * 6),
        (f"(?<=[{_NUMERAL}])[○◯]+", "○◯", "〇〇"),
        (
            f"(?<=[{_HAN}])[ーカロニタエトハ](?![{_KANA}])"
            f"|(?<![{_KANA}])[ーカロニタエトハ](?=[{_HAN}])",
            "ーカロニタエトハ",
            "一力口二夕工卜八",
        ),
        (
            f"(?<=[A-Za-z])[{_FOREIGN_LETTERS}]+|[{_FOREIGN_LETTERS}]{{1,6}}(?=[A-Za-z])",
            _FOREIGN_LETTERS,
            "aeopcyxijsABEKMHOPCTXYoABEZHIKMNOPTYX",
        ),
        ("(?<=[ㄅㄆㄇㄉㄊㄋㄌㄐㄑㄒ])[一丨]|[一丨](?=[ˊˇˋ])|丨(?=[ㄚ-ㄥ])", "一丨", "ㄧㄧ"),
        ("(?<=[0-9])，(?=0[0-9][0-9])", "，", ","),  # elsewhere it parts two numbers
        ("(?<=[12])[Oo](?=[0-9]{2}年)", "Oo", "00"),
        ("(?<=[0-9])[º˚]", "º˚", "°°"),
    ]
]


@lru_cache(maxsize=1 << 14)
def _usual(character: str) -> str:
    """The usual form of one character, which may be several: ﬁ is fi."""
    if character.isdecimal():
        return str(int(character))
    if _KEPT.match(character):
        return character
    compatible = unicodedata.normalize("NFKC", character)
    return _USUAL.get(character) or _USUAL.get(compatible, compatible)


def plain_characters(text: str) -> str:
    """Text of the same length, with each look-alike replaced by the character that it stands for.

    >>> plain_characters("⻄安 二○二四 ＧＤＰ")
    '西安 二〇二四 GDP'
    """
    if text.isascii():
        return text
    text = re.sub("(?<=[０-９])，(?=[０-９])", ",", text)
    text = "".join([usual if len(usual := _usual(c)) == 1 else c for c in text])
    for pattern, table in _IN_CONTEXT:
        text = pattern.sub(lambda found, table=table: found[0].translate(table), text)  # type: ignore[misc]
    return text


def plain_text(text: str) -> str:
    """`plain_characters` with invisible characters dropped, and ligatures such as ﬁ opened."""
    if text.isascii():
        return text
    visible = unicodedata.normalize("NFC", _INVISIBLE.sub("", text))
    return "".join(map(_usual, plain_characters(visible)))
