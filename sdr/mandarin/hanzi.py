"""Written Chinese as syllables."""

import re
from functools import cache, lru_cache
from typing import Any

from sdr.common.errors import SdrError
from sdr.mandarin.lookalikes import plain_text
from sdr.mandarin.normalising import written_out
from sdr.mandarin.syllables import NUMBERS

HANZI = "\u3007\u3400-\u4dbf\u4e00-\u9fff\U00020000-\U000323af"
HANZI_RUN = re.compile(f"[{HANZI}]+")
CHARACTER_SETS = ("simplified", "traditional")
# Interjections that are a bare nasal take the nearest full syllable.
_NASALS = {"n": "en", "ng": "en", "m": "mu", "hm": "heng", "hng": "heng"}
# Taiwan writes 著 for both zhu4 and 着. These are the words in which it is zhu4.
_ZHU = re.compile(
    "(?<=[显顯土原名巨鉅论論编編专專昭卓译譯遗遺拙撰新])著|(?<=[所合])著(?![眼嘴手急想迷])"
    "|著(?=名(?![字牌单單])|作(?![业業])|[称稱述者录錄]|[书書]立|有$)|^著(?=有|[书書]|$)|(?<=见微知)著"
    "|(?<=見微知)著"
)
# Forms from Taiwan, Hong Kong and Japan that the conversion from Taiwan's standard leaves.
_VARIANTS = str.maketrans(
    "衞綫峯羣牀麪邨啓敍鈎粧説閲鋭悦脱税温户経済産発対沢沖県広図売読駅黒桜辺浜関気楽薬団伝円総戦歩鉄",
    "卫线峰群床面村启叙钩妆说阅锐悦脱税温户经济产发对泽冲县广图卖读驿黑樱边滨关气乐药团传圆总战步铁",
)
# Words that pypinyin misreads.
_CORRECTED = """
    华为=hua2,wei2 蔚来=wei4,lai2 朴槿惠=piao2,jin3,hui4 任正非=ren2,zheng4,fei1 柏林=bo2,lin2
    哪吒=ne2,zha1 六安=lu4,an1 台州=tai1,zhou1 丽水=li2,shui3 甚么=shen2,me5 长荣=chang2,rong2
    秘鲁=bi4,lu3 乐清=yue4,qing1 单于=chan2,yu2 东莞=dong1,guan3 莆田=pu2,tian2
"""


@cache
def _converter(configuration: str) -> Any:
    import opencc

    return opencc.OpenCC(configuration)


def _converted(run: str, configuration: str) -> str:
    converter = _converter(configuration)
    whole = converter.convert(run)
    return whole if len(whole) == len(run) else "".join(converter.convert(c)[0] for c in run)


def _simplified(run: str) -> str:
    converted = _converted(run, "tw2s").translate(_VARIANTS)
    if "著" not in run and "么" not in run:
        return converted
    # OpenCC takes the text to be Taiwan's, so it would make 显着 and 幺 of simplified text.
    kept = {found.start() for found in _ZHU.finditer(run)}
    return "".join(
        old if old == "么" or place in kept else "着" if old == "著" else new
        for place, (old, new) in enumerate(zip(run, converted, strict=True))
    )


def convert(text: str, character_set: str) -> str:
    """Text of the same length in simplified characters, or in traditional ones as Taiwan has them.

    Neighbours decide a character's form (头发 and 发展), so convert whole lines.
    """
    if character_set not in CHARACTER_SETS:
        raise SdrError(f"Characters are {' or '.join(CHARACTER_SETS)}, not {character_set}.")
    if character_set == "simplified":
        return HANZI_RUN.sub(lambda run: _simplified(run[0]), text)
    return HANZI_RUN.sub(lambda run: _converted(run[0], "s2tw"), text)


def simplify(text: str) -> str:
    """Plain, simplified text: the form in which texts are compared, and which pypinyin reads."""
    return convert(plain_text(text), "simplified")


def spoken_form(text: str) -> str:
    """Simplified text with its numbers, units and signs written out."""
    return written_out(simplify(text))


@cache
def _pypinyin() -> Any:
    import pypinyin
    from pypinyin.contrib.tone_convert import to_tone

    entries = (entry.split("=") for entry in _CORRECTED.split())
    pypinyin.load_phrases_dict(
        {word: [[to_tone(name.rstrip("5"))] for name in said.split(",")] for word, said in entries}
    )
    return pypinyin


def _spellings(run: str, heteronym: bool) -> list[list[str]]:
    library = _pypinyin()
    return library.pinyin(
        run, library.Style.TONE3, heteronym, errors=list, neutral_tone_with_five=True
    )


def syllable_number(name: str) -> int | None:
    """The syllable that pypinyin spells as `name`, or None if Mandarin has no such one."""
    return NUMBERS.get(_NASALS.get(name[:-1], name[:-1]) + name[-1])


@lru_cache(maxsize=1 << 16)
def read_hanzi(run: str) -> tuple[int | None, ...]:
    """The likeliest reading of each simplified character, or None where none is known."""
    return tuple(syllable_number(names[0]) for names in _spellings(run, heteronym=False))


def read_text(text: str) -> list[int]:
    """The syllables of a transcript. Whatever is not Chinese is left out."""
    runs = HANZI_RUN.findall(spoken_form(text))
    return [syllable for run in runs for syllable in read_hanzi(run) if syllable is not None]


def readings_in_context(run: str) -> list[list[int]]:
    """Each character's reading in a known word, or else all its readings, commonest first."""
    rows = _spellings(run, heteronym=True)
    return [[number for number in map(syllable_number, row) if number is not None] for row in rows]


@cache
def character_readings(character: str) -> list[int]:
    return readings_in_context(character)[0]
