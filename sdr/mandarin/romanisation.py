"""The spellings on passports and maps: Wade-Giles, postal, Tongyong, Yale and personal ones.

One name often mixes them (Tsai Ing-wen), and apostrophes are mostly left off. So all systems share
one table, in which a spelling stands for every syllable that any of them writes so.
"""

import re
import unicodedata
from collections import defaultdict
from functools import cache

from sdr.mandarin.pinyin import Reading, bases_of, shortest_split, split_pinyin
from sdr.mandarin.syllables import BASE_NUMBERS, BASES

OTHER_SYSTEM = 0.9  # the weight of a reading that is not the spelling's pinyin one

# Each system is `pattern>replacement` rules, applied in turn to pinyin, where `v` is ü.
_WADE_GILES = """^([jqxy])u>\\1v ian$>ien ^yan$>yen van$>ven ong$>ung ([iv])e$>\\1eh ^ye$>yeh
    ^er$>erh ^([zcs]h|r)i$>\\1ih ^[zc]i$>tzu ^si$>ssu ^([dtnlrzcs]|[zc]h)uo$>\\1o ^([gk])ui$>\\1uei
    ^you$>yu ^(zh|j|q)>ch ^[zc](?!h)>ts ^b>p ^d>t ^g>k ^x>hs ^r>j"""
_SYSTEMS = (
    _WADE_GILES,
    _WADE_GILES + " ven$>van ^([kh])e$>\\1o ^yi$>i ^ssu$>szu",
    # Tongyong
    """^([jqx])u>\\1yu v>yu ^([zcs]h?|r)i$>\\1ih ^([fw])eng$>\\1ong ^wen$>wun iong$>yong
    iu$>iou ui$>uei ^zh>jh ^q>c ^x>s""",
    "^([jqx])u>\\1yu v>yu iong$>yong ^zh>jh ^q>c ^x>s",
    # Yale
    """^([jqx])u>\\1yw v>yw w$>u ^([zcs]h)i$>\\1r ^([zcs])i$>\\1z iu$>you ui$>wei i(?=[aeo])>y
    u(?=[aeo])>w ao$>au ong$>ung ^zh>j ^zz?>dz ^c(?!h)>ts ^q>ch ^x(?=y)>s ^x>sy""",
    # Postal, which keeps the old k, h, ts and s where pinyin has j, q and x
    "ian$>ien ong$>ung ou$>ow ^([gkh])u(?=[ai])>\\1w wi$>wei ^[jqg]>k ^x>h ^zh>ch ^b>p ^d>t",
    "ian$>ien ong$>ung ou$>ow ^([zcs])i$>\\1ze ^[jq]>ts ^[zc](?!h)>ts ^x>s",
)
# Spellings that people choose for their own names, and Cantonese and Hokkien surnames.
_PERSONAL = """
    lee=li ing=ying yee=yi yih=yi woo=wu hoo=hu foo=fu loo=lu koo=gu soo=su choo=zhu shiu=xu
    shyu=xu hsueh=xue shieh=xie sheu=xu jeou=jiu jaw=zhao jou=zhou shy=shi jyh=zhi yeou=you
    horng=hong jong=zhong perng=peng ferng=feng tzeng=zeng chyi=qi shyong=xiong hwa=hua
    soong=song loong=long wong=wang,huang cheung=zhang leung=liang yeung=yang lam=lin lau=liu
    tsang=zeng kwok=guo ng=wu yip=ye tam=tan lim=lin goh=wu teo=zhang ong=wang tse=xie
"""
# Names that come from other dialects or languages, or whose spelling is also pinyin.
NAMED = dict(
    entry.split("=")
    for entry in """
    peking=北京 peiping=北平 nanking=南京 canton=广州 amoy=厦门 swatow=汕头 foochow=福州
    soochow=苏州 mukden=沈阳 harbin=哈尔滨 urumqi=乌鲁木齐 urumchi=乌鲁木齐 hohhot=呼和浩特
    lhasa=拉萨 kashgar=喀什 shaanxi=陕西 shensi=陕西 szechuan=四川 szechwan=四川
    fukien=福建 tibet=西藏 yangtze=扬子 hongkong=香港 kowloon=九龙 macau=澳门 macao=澳门
    taipei=台北 keelung=基隆 tamsui=淡水 kinmen=金门 quemoy=金门 matsu=马祖 lukang=鹿港
    chiayi=嘉义 peitou=北投 kenting=垦丁 pingtung=屏东 taitung=台东 panchiao=板桥 ilan=宜兰
    kuomintang=国民党 tsinghua=清华 tatung=大同 sunyatsen=孙中山 chiangkaishek=蒋介石
    changhua=彰化 chengtu=成都 paoting=保定 paotou=包头 chengte=承德
    confucius=孔子 mencius=孟子 kungfu=功夫 taichi=太极
    """.split()
)
# No English word or slip of the fingers is likely to be spelled so.
_DISTINCTIVE = re.compile(r"hs|jh|t[sz]|ss?zu|ung|ih\b|ien|eh\b|[ln]yu|chow|kw|[ptkh]'|[a-z]-[a-z]")


@cache
def _spellings() -> dict[str, set[int]]:
    table = defaultdict(set)
    for system in _SYSTEMS:
        rules = [(re.compile(old), new) for old, new in (r.split(">", 1) for r in system.split())]
        for number, spelling in enumerate(BASES):
            for pattern, replacement in rules:
                spelling = pattern.sub(replacement, spelling)
            table[spelling].add(number)
            table[spelling.replace("v", "u")].add(number)
    for spelling, bases in (entry.split("=") for entry in _PERSONAL.split()):
        table[spelling].update(BASE_NUMBERS[base] for base in bases.split(","))
    return dict(table)


def _bases(letters: str) -> list[tuple[int, float]]:
    others = dict.fromkeys(sorted(_spellings().get(letters, ())), OTHER_SYSTEM)
    return list((others | {base: 1.0 for base, weight in bases_of(letters) if weight == 1}).items())


def split_romanised(word: str) -> list[Reading]:
    """The readings, in any system, of the word's fewest syllables; none if it does not split."""
    bare = re.sub("[\u0302\u0306]", "", unicodedata.normalize("NFD", word))  # ê and ŭ
    readings = split_pinyin(re.sub("(?i)(?<=[ptkhsz])'", "", bare), _bases)
    steps = {step[:2] for step in shortest_split(readings)} if readings else set()
    return [reading for reading in readings if reading[:2] in steps]


def is_distinctive(word: str) -> bool:
    """Whether its spelling marks it as a romanisation, as `Hsinchu` does and `Toyota` does not."""
    return bool(_DISTINCTIVE.search(word.lower()))
