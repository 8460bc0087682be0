"""Grammars for a spoken date and time of day, and the values that their words mean."""

import re

from sdr.common.errors import SdrError
from sdr.grammar.rules import Choice, Expansion, Repeat, Sequence

YEARS = range(1940, 2050)
MINUTES_A_DAY = 24 * 60
# The hours that each part of the day covers. The night's run past midnight.
PARTS_OF_DAY = {
    word: hours
    for words, hours in [
        ("凌晨", range(7)),
        ("早上 早晨 清晨 上午 今早 早", range(3, 13)),
        ("中午", range(11, 15)),
        ("下午", range(12, 20)),
        ("傍晚 晚上 晚间 今晚 昨晚 晚", range(17, 27)),
        ("夜里 夜间 深夜 半夜 午夜", range(20, 29)),
    ]
    for word in words.split()
}
NAMED_MINUTES = {"": 0, "整": 0, "钟": 0, "一刻": 15, "半": 30, "三刻": 45}


class MissingYearError(SdrError):
    def __init__(self) -> None:
        super().__init__("Say the year too, as in 二零二四年五月一日.")


def _optional(item: Expansion) -> Expansion:
    return Repeat(item, 0, 1)


def date_grammar() -> Expansion:
    """Spoken dates. The year is optional, so that it can be asked for and is never made up."""
    days = Choice.of(*(f"{day}{word}" for day in range(1, 32) for word in "日号"))
    month = Sequence((Choice.of(*(f"{month}月" for month in range(1, 13))), _optional(days)))
    year = Choice.of(*(f"{year}年" for year in YEARS))
    return Choice.of(Sequence((year, _optional(month))), month, days)


def date_of(words: str) -> str:
    if "年" not in words:
        raise MissingYearError
    return words


def time_grammar() -> Expansion:
    hours = Sequence((Choice.of(*map(str, range(25))), Choice.of("点", "时")))
    numbers = Choice.of(*(f"{minute:02}" for minute in range(1, 60)))
    few = Choice.of(*(f"{minute}分" for minute in range(1, 10)))
    past = Choice.of(*filter(None, NAMED_MINUTES), few, Sequence((numbers, _optional("分"))))
    before = Choice.of("差一刻", *(f"差{minute}分" for minute in range(1, 21)))
    clock = Choice.of(
        Sequence((hours, _optional(Choice.of(past, before)))), Sequence((before, hours))
    )
    return Sequence((_optional(Choice.of(*PARTS_OF_DAY)), clock))


def time_of(words: str) -> str:
    """
    >>> time_of("晚上7点半"), time_of("差5分8点")
    ('19:30', '07:55')
    """
    found = re.fullmatch(r"([^\d差]*)(差.+?[分刻])?(\d+)[点时](.*)", words)
    assert found
    part, offset, hour = found[1], found[2] or found[4], int(found[3])
    if part:
        fitting = (h for h in PARTS_OF_DAY[part] if hour in (h % 24, h % 12 or 12, h))
        hour = next(fitting, -1)
    if hour < 0:
        raise SdrError(f"{words} is not a time of day")
    amount = offset.removeprefix("差").removesuffix("分")
    minutes = int(amount) if amount.isdigit() else NAMED_MINUTES[amount]
    total = (60 * hour + (-minutes if "差" in offset else minutes)) % MINUTES_A_DAY
    return f"{total // 60:02}:{total % 60:02}"
