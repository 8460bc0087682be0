"""The ways of saying a number that is written in digits, likeliest first."""

import re
from collections.abc import Iterable, Sequence
from itertools import islice, product

LONGEST_CARDINAL = 13  # digits
MOST_WORDINGS = 48  # of one expression

Wordings = list[str]  # in simplified characters, likeliest first

_DIGITS = str.maketrans("0123456789", "零一二三四五六七八九")
# After a number, these make it a count or an amount, so that 2 is 两.
_MEASURE = re.compile(
    "[个位名人只条件张本次回遍趟场种类样项份家所座间栋套台辆架艘部支把根颗棵粒片块毛角元"
    "岁天周年点分秒倍成米斤吨克升亩里度杯瓶碗双对批组队篇首句字页封笔起例户口头匹枚门节集"
    "票款道步代轮局球国省市县百千万亿多余来]|小时|星期|礼拜|公[里斤尺分顷升]|[厘毫]米|[美欧日港]元|"
    "英[里镑尺寸]|平方|立方"
)
_RANK = re.compile("年级|号|月|日(?![元圆])|楼|层|级|路|班|期|季度|等|线")  # here 2 stays 二
_CODE_BEFORE = re.compile(
    "(电话|号码|热线|专线|手机|编号|代码|邮编|尾号|航班|房间|分机|拨打?|致电|波音)[是为: ]*$"
)
_CODE_AFTER = re.compile("报警|急救|热线|专线|电话|房间|室|次列车|航班|国道|医院|事件|高校|工程")
_KNOWN_CODES = set("110 119 211 315 618 737 747 787 911 985 996 12306 12315 12345".split())
_OTHER_END = re.compile("[-~—至到、或][0-9]+")  # of a range, which shares its measure word


def one_after_another(*parts: Sequence[str]) -> Wordings:
    """Each wording of the first part followed by each of the second, and so on."""
    return distinct(map("".join, islice(product(*parts), MOST_WORDINGS)))


def distinct(wordings: Iterable[str]) -> Wordings:
    return list(dict.fromkeys(wordings))[:MOST_WORDINGS]


def digit_by_digit(digits: str, telephone: bool = False) -> Wordings:
    """On the telephone, the mainland says 幺 for 1."""
    plain = digits.translate(_DIGITS)
    return distinct([plain, plain.replace("一", "幺")][:: -1 if telephone else 1])


def cardinal(digits: str) -> Wordings:
    """
    >>> cardinal("2500")
    ['两千五百', '二千五百', '两千五', '二千五']
    """
    import cn2an

    if len(digits) > LONGEST_CARDINAL:
        return digit_by_digit(digits)
    formal = cn2an.an2cn(int(digits))
    forms = [re.sub("二(?=[百千])|^二(?=[万亿])", "两", formal), formal]
    if re.search("百[一-鿿]十$|千[一-鿿]百$|万[一-鿿]千$", formal):
        forms += [re.sub("两$", "二", form[:-1]) for form in forms]
    return distinct(forms)


def amount(number: str, counted: bool = False) -> Wordings:
    """A quantity such as 1,500 or 3.14. A lone 2 that is `counted`, as in 2个, is first 两."""
    whole, _, decimals = number.replace(",", "").partition(".")
    if whole == "2":
        forms = ["两", "二"] if counted and not decimals else ["二", "两"]
    else:
        forms = cardinal(whole)
    if not decimals:
        return forms
    return [f"{form}点{decimals.translate(_DIGITS)}" for form in forms[:2]]


def number_in_context(number: str, before: str, after: str) -> Wordings:
    """A number with no sign or unit, as an amount and digit by digit, by the words around it."""
    if other_end := _OTHER_END.match(after):
        after = after[other_end.end() :]
    before, after = before.rstrip(), after.lstrip()
    ranked = before.endswith("第") or bool(_RANK.match(after))
    counted = not ranked and bool(_MEASURE.match(after))
    as_amount = amount(number, counted)
    if re.fullmatch(r"(1[0-2]|[1-9])\.[1-3][0-9]", number) and not counted:  # 5.12, a day
        return as_amount + digit_by_digit(number.replace(".", ""))
    if not number.isdigit() or len(number) == 1:
        return as_amount
    if number[0] == "0":
        return distinct(as_amount * (ranked and len(number) == 2) + digit_by_digit(number))
    if not ranked and _is_year(number, after, counted):
        return distinct(digit_by_digit(number)[:1] + as_amount)
    if _is_code(number, before, after, counted or ranked):
        dialled = len(number) > 4 or number in ("110", "119", "120")
        return distinct(digit_by_digit(number, dialled) + as_amount * (len(number) < 10))
    said_as_digits = not counted or after.startswith(("年", "次"))
    return distinct(as_amount + digit_by_digit(number) * said_as_digits)


def _is_year(digits: str, after: str, counted: bool) -> bool:
    if len(digits) == 2:  # 90后 and 98年, but 90年代 and 30年
        generation = after.startswith("后") and digits >= "50" and digits[1] in "05"
        return generation or (after.startswith("年") and digits > "80" and digits[1] != "0")
    if len(digits) != 4 or not "1000" < digits < "2200":
        return False
    if after.startswith("年"):
        return not (digits.endswith("00") and re.match("年(的?历史|前|来|之久)", after))
    return not counted and "1900" < digits < "2100" and digits != "2000"


def _is_code(digits: str, before: str, after: str, measured: bool) -> bool:
    if len(digits) > 2 and (_CODE_BEFORE.search(before) or _CODE_AFTER.match(after)):
        return True
    unround = len(digits) > 4 and not digits.endswith("00")
    return not measured and (digits in _KNOWN_CODES or unround or len(digits) > 10)
