"""Numbers, times, dates, units and signs in the words that they are spoken with.

Queries, scripts and the decoder's text all come through here. A transcript takes an expression's
likeliest wording, and a query tries them all. The text must be plain and simplified already.
"""

import re
import unicodedata
from collections.abc import Callable
from typing import NamedTuple

from sdr.mandarin.numerals import (
    Wordings,
    amount,
    cardinal,
    digit_by_digit,
    distinct,
    number_in_context,
    one_after_another,
)
from sdr.mandarin.symbols import CURRENCIES, SIGNS, UNITS

CONTEXT = 12  # characters on each side that may decide a wording


_NUMBER = r"(?:[1-9][0-9]{0,2}(?:,[0-9]{3}){1,5}(?![0-9])|[0-9]+)(?:\.[0-9]+)?"
_MONTH, _DAY = "(1[0-2]|0?[1-9])", "(3[01]|[12][0-9]|0?[1-9])"
_UNIT = "|".join(
    re.escape(unit) + "(?![A-Za-z])" * unit[-1].isalnum()
    if len(unit) == 1
    else f"(?i:{re.escape(unit)})(?![A-Za-z])"
    for unit in sorted(UNITS, key=len, reverse=True)
)
_SQUARED_UNIT = "[\u3380-\u33df]"  # such as ㎞, in one character
_TO = ["到", "至"]


class Expression(NamedTuple):
    """A number, sign or the like that ends before `end`, and how it may be spoken."""

    end: int
    wordings: Wordings


Found = re.Match[str]
_RULES: list[tuple[re.Pattern[str], Callable[[Found], Wordings]]] = []


def _rule(pattern: str) -> Callable[[Callable[[Found], Wordings]], Callable[[Found], Wordings]]:
    """Rules are tried in the order of this file. One that returns nothing yields to the next."""

    def register(say: Callable[[Found], Wordings]) -> Callable[[Found], Wordings]:
        _RULES.append((re.compile(pattern), say))
        return say

    return register


def _around(found: Found) -> tuple[str, str]:
    start, end = found.span()
    return found.string[max(start - CONTEXT, 0) : start], found.string[end : end + CONTEXT]


def _month_and_day(month: str, day: str) -> Wordings:
    return one_after_another(cardinal(month), ["月"], cardinal(day), ["日", "号"])


@_rule(rf"([12][0-9]{{3}})([-/.]){_MONTH}\2{_DAY}(?![0-9])")
def _date(found: Found) -> Wordings:
    year = digit_by_digit(found[1])[0] + "年"
    return one_after_another([year], _month_and_day(found[3], found[4]))


@_rule(r"((?:19|20)[0-9]{2})[-/](1[0-2]|0?[1-9])(?![0-9年]|赛季|学年)")
def _month(found: Found) -> Wordings:
    return [f"{digit_by_digit(found[1])[0]}年{cardinal(found[2])[0]}月"]


@_rule(
    r"(?:0[0-9]{1,3}-[0-9]{3,4}-?[0-9]{3,4}|[0-9]{3,4}-[0-9]{3,4}-[0-9]{3,4}"
    r"|1[3-9][0-9] [0-9]{4} [0-9]{4})(?![0-9])"
)
def _telephone(found: Found) -> Wordings:
    return digit_by_digit(re.sub("[- ]", "", found[0]), telephone=True)


@_rule(r"[0-9]{1,4}(?:\.[0-9]{1,4}){2,5}(?![0-9])")
def _version(found: Found) -> Wordings:
    return digit_by_digit(found[0].replace(".", "点"))


@_rule(f"{_MONTH}·{_DAY}(?![0-9])")
def _named_day(found: Found) -> Wordings:
    """Such as 9·11."""
    return digit_by_digit(found[1] + found[2]) + _month_and_day(found[1], found[2])


@_rule(r"([01]?[0-9]|2[0-4]):([0-5][0-9])(?::([0-5][0-9]))?(?![0-9])(?: ?((?i:[ap]m))\b)?")
def _clock(found: Found) -> Wordings:
    hour, minute, second, half = found.groups("")
    hours = amount(str(int(hour)), counted=True)[:1]
    if int(hour) > 12:
        hours += amount(str(int(hour) - 12), counted=True)[:1]
    minutes = ["零" * (minute < "10") + cardinal(minute)[0]]
    before, after = _around(found)
    if second.strip("0"):
        rest = one_after_another(minutes, ["分"], cardinal(second), ["秒"])
    elif minute == "00":
        rest = ["", "整", "钟"]
    else:
        rest = one_after_another(minutes, [""] if after.startswith("分") else ["", "分"])
        rest += {"15": ["一刻"], "30": ["半"], "45": ["三刻"]}.get(minute, [])
    periods = {"am": ["上午", "早上", ""], "pm": ["下午", "晚上", ""]}.get(half.lower(), [""])
    times = one_after_another(periods, hours, ["点", "时"], rest)
    times = [time for time in times if not re.search("时[半钟]|时.刻", time)]
    if second or half or minute[0] == "0" or re.search("[午晚早晨间][上间]? ?$", before):
        return times
    score = [f"{cardinal(hour)[0]}比{cardinal(minute)[0]}"]
    return score + times if _is_score(found) else times + score


def _is_score(found: Found) -> bool:
    before, after = _around(found)
    return bool(
        re.search("(比分.?|以|局) ?$", before) or re.match(" ?(.?[胜负败平]|领先|不敌)", after)
    )


@_rule(f"{_MONTH}-{_DAY}(?![-0-9:.%‰])")
def _score_or_day(found: Found) -> Wordings:
    """Such as 2-1 or 7-1. A pair that rises is left to be a range."""
    first, second = int(found[1]), int(found[2])
    if first < second and "0" not in (found[1][0], found[2][0]):
        return []
    score = one_after_another(cardinal(found[1]), ["比"], cardinal(found[2]))
    day = _month_and_day(found[1], found[2])
    if found[1][0] == "0" or found[2][0] == "0":
        return day
    return score + _named_day(found) if first < 5 or _is_score(found) else _named_day(found) + score


@_rule(f"{_NUMBER}(?::{_NUMBER}){{1,3}}")
def _ratio(found: Found) -> Wordings:
    return ["比".join(amount(part)[0] for part in found[0].split(":"))]


@_rule("([0-9]{1,3})/([1-9][0-9]{0,4})(?![0-9/])|[¼-¾⅐-⅞]")
def _fraction(found: Found) -> Wordings:
    above, below = re.findall("[0-9]+", unicodedata.normalize("NFKC", found[0]))
    forms = one_after_another(cardinal(below), ["分之"], cardinal(above))
    if not re.fullmatch(f"{_MONTH}/{_DAY}", found[0]):
        return forms
    days = _month_and_day(above, below) + digit_by_digit(above + below)[:1]
    return forms + days if above[0] != "0" and int(above) < int(below) <= 10 else days + forms


@_rule(f"({'|'.join(map(re.escape, CURRENCIES))}) ?({_NUMBER})([百千万亿]{{0,2}})")
def _money(found: Found) -> Wordings:
    named = re.match("[美港欧日]?[元块金]|英镑", _around(found)[1])
    names = [""] if named else CURRENCIES[found[1]]
    return one_after_another(amount(found[2], counted=True), [found[3]], names)


@_rule(f"({_NUMBER})([$¥€£])(?![0-9])")
def _money_with_sign_last(found: Found) -> Wordings:
    return one_after_another(amount(found[1], counted=True), CURRENCIES[found[2]])


@_rule("(19|20)?([0-9]0)'?s(?![A-Za-z])")
def _decade(found: Found) -> Wordings:
    """1990s. Without its century it is left to be seconds."""
    if not found[1]:
        return []
    return [f"{digit_by_digit(found[1] + found[2])[0]}年代", f"{cardinal(found[2])[0]}年代"]


@_rule("([0-9]{1,3})(?:st|nd|rd|th)(?![A-Za-z])")
def _ordinal(found: Found) -> Wordings:
    return one_after_another(["第"], cardinal(found[1]))


@_rule(
    "(?<=[元块里米吨克斤次人个件升度转])/(?=[年月日天秒分斤吨升人次个件股亩]|小时|公[斤里]|平方?米)"
)
def _per(found: Found) -> Wordings:
    return ["每", "一"]


@_rule(f"({_NUMBER})(?:[-~—到至]({_NUMBER})(?=[%‰]))? ?({_UNIT}|{_SQUARED_UNIT})")
def _measurement(found: Found) -> Wordings:
    symbol = unicodedata.normalize("NFKC", found[3]).replace("\u2215", "/").lower()
    forms = UNITS.get(found[3]) or UNITS.get(symbol, [])
    if found[3] == "g" and re.match("手机|网|时代|技术|基站|信号|通[信讯]", _around(found)[1]):
        return []
    numbers = amount(found[1], counted=symbol not in "%‰23")
    if found[2]:  # 3-5% is 百分之三到五
        again = ["", forms[0].removesuffix("#")]
        numbers = one_after_another(numbers, _TO, again, amount(found[2]))
    places = [form if "#" in form else f"#{form}" for form in forms]
    return distinct(place.replace("#", number) for place in places for number in numbers)


@_rule(_NUMBER)
def _number(found: Found) -> Wordings:
    return number_in_context(found[0], *_around(found))


@_rule("[①-⒛Ⅰ-Ⅻⅰ-ⅻ]")
def _numeral_sign(found: Found) -> Wordings:
    return cardinal(str(int(unicodedata.numeric(found[0]))))


@_rule("(?:--?|~|—{1,2})(?=-?[$¥]?[0-9])")
def _dash(found: Found) -> Wordings:
    """Between numbers it marks a range or a score; before one alone, a minus."""
    before, after = _around(found)
    left, right = re.search("[0-9]+$", before), re.match("[0-9]{1,3}(?![0-9:.])(.?)", after)
    if left and right and found[0] == "-" and len(left[0]) < 4 and ":" not in before[-3:]:
        falling = int(left[0]) >= int(right[0].removesuffix(right[1]))
        return ["比", *_TO, "减"] if falling else [*_TO, "比"]
    if re.search("[0-9]([%‰℃°年月日号点时分岁元万亿度天]|°C|[a-z]{1,2})?$", before):
        return _TO
    if found[0] != "-" or re.search("[A-Za-z-]$", before):
        return []
    if re.match(f"{_NUMBER}([-~到至]-?{_NUMBER})? ?([℃℉°度]|摄氏)", after):
        return ["零下", "负"]
    is_amount = re.match(r"[0-9]+(%|\.[0-9])", after) or re.search("(^|[为是到至于=(])$", before)
    return ["负", "零下"] if is_amount else []  # 歼-20 has no sound for its hyphen


@_rule(r"(?<=[\w+])\+|(?<=[0-9])[x*](?=[0-9])|[+×÷=≠≈±<>≤≥√](?= ?[0-9])")
def _sign(found: Found) -> Wordings:
    return SIGNS[found[0]]


# Where an expression may begin. Most of a text is passed over by this alone.
OPENING = re.compile(r"[-0-9~—$¥€£+×÷=*/≠≈±<>≤≥√¼-¾⅐-⅞①-⒛Ⅰ-Ⅻⅰ-ⅻ]|(?<=[0-9])x|(?:US|NT|HK)\$|RMB")


def expression_at(text: str, place: int) -> Expression | None:
    """The expression that begins at `place`, if one does.

    >>> expression_at("晚上8:30见", 2).wordings[:3]
    ['八点三十', '八点三十分', '八点半']
    """
    if OPENING.match(text, place):
        for pattern, say in _RULES:
            if (found := pattern.match(text, place)) and (wordings := say(found)):
                return Expression(found.end(), wordings)
    return None


def written_out(text: str) -> str:
    """The text with each expression replaced by its likeliest wording."""
    parts, place = [], 0
    while opening := OPENING.search(text, place):
        start = opening.start()
        end, wordings = expression_at(text, start) or (start + 1, [text[start]])
        parts += [text[place:start], wordings[0]]
        place = end
    return "".join(parts) + text[place:]
