"""Filters such as `programme:新闻` in a query's text: finding, removing and writing them."""

import re
from typing import NamedTuple

from indexer.query.query import Filter
from sdr.mandarin.lookalikes import plain_characters

FIELDS = {
    name: names.split()[0]
    for names in (
        "programme program 节目 節目",
        "station 电台 電台 電臺",
        "date 日期",
        "title 标题 標題",
        "notes 备注 備註 備注",
        "name",
        "speaker 说话人 說話人 讲者 講者",
    )
    for name in names.split()
}
QUOTES = str.maketrans(dict.fromkeys("“”„「」『』", '"') | dict.fromkeys("‘’ʼ`´", "'"))
OR = r"(?<![A-Za-z])OR(?![A-Za-z])|\|"
_COMMAS = "，,;、。"
_NAME = "|".join(FIELDS)
_LATIN_NAME = "|".join(name for name in FIELDS if name.isascii())
_OPENING = re.compile(
    rf'(?:(?<![^\s"(|!?{_COMMAS}])|(?<=[\u3400-\u9fff])(?=-?(?:{_LATIN_NAME}):))'
    rf'(?P<minus>-|(?-i:NOT) +)?(?P<name>{_NAME}): ?(?P<exact>=(?=\S))?(?=[^\s)])|"[^"]*"',
    re.I | re.A,
)
_QUOTED_VALUE = re.compile('"((?:[^"]|"")*)"')
_LAST_COMMA = re.compile(rf"[{_COMMAS}|](?=$|-?(?:{_NAME}):)", re.I)


class TypedFilter(NamedTuple):
    """A filter, and where it stands in the query's text."""

    filter: Filter
    start: int
    end: int


class ActiveFilter(NamedTuple):
    """What a chip needs: a filter, how it was typed, and the query's text without it."""

    filter: Filter
    typed: str
    without: str


def typed_filters(text: str) -> list[TypedFilter]:
    plain, found, place = plain_characters(text).translate(QUOTES), list[TypedFilter](), 0
    while opening := _OPENING.search(plain, place):
        place = opening.end()
        if not opening["name"]:  # a quoted phrase, which holds no filters
            continue
        if quoted := _QUOTED_VALUE.match(plain, place):
            value, place = quoted[1].replace('""', '"'), quoted.end()
        else:
            value = _bare_value(plain[place:], chinese=text[opening.end("name")] != ":")
            place += len(value)
        joined = found and re.fullmatch(rf"\s*(?:{OR})\s*", plain[found[-1].end : opening.start()])
        flags = map(bool, (opening["minus"], opening["exact"], joined))
        parsed = Filter(FIELDS[opening["name"].lower()], value, *flags)
        found.append(TypedFilter(parsed, opening.start(), place))
    return found


def _bare_value(rest: str, chinese: bool) -> str:
    """Up to a space. After a full-width colon, whose typist uses no spaces, also up to a comma."""
    value = re.split(r"\s", rest, maxsplit=1)[0]
    value = re.split(f"[{_COMMAS}]" if chinese else _LAST_COMMA, value, maxsplit=1)[0]
    depth = 0
    for place, character in enumerate(value):
        depth += {"(": 1, ")": -1}.get(character, 0)
        if depth < 0:
            return value[:place]
    return value


def without_filters(text: str) -> str:
    """The words of a query alone."""
    while active := active_filters(text):
        text = active[0].without
    return text


def active_filters(text: str) -> list[ActiveFilter]:
    """Each filter of a query, in order.

    >>> [(each.typed, each.without) for each in active_filters("中国，节目：新闻")]
    [('节目：新闻', '中国')]
    """
    found = typed_filters(text)
    active = []
    for place, (parsed, start, end) in enumerate(found):
        typed = text[start:end]
        if parsed.alternative:  # its OR goes with it
            start = found[place - 1].end
        elif place + 1 < len(found) and found[place + 1].filter.alternative:
            end = found[place + 1].start
        before, after = text[:start].rstrip(f" ；{_COMMAS}"), text[end:].lstrip(f" ；{_COMMAS}")
        if before.endswith(("(", "（")) and after.startswith((")", "）")):
            before, after = before[:-1].rstrip(), after[1:].lstrip()
        gap = "" if before.endswith("(") or after.startswith(")") else " "
        active.append(ActiveFilter(parsed, typed, f"{before}{gap}{after}".strip()))
    return active


def with_filter(text: str, field: str, value: str) -> str:
    """The query's text narrowed to one whole value, which replaces the field's earlier ones.

    A range of dates stays, since the value may reach outside it.
    """

    def is_replaced(old: Filter) -> bool:
        is_range = field == "date" and re.search(r"\.\.|[~<>]", old.value)
        return old.field == field and not old.negated and not is_range

    while replaced := [each for each in active_filters(text) if is_replaced(each.filter)]:
        text = replaced[0].without
    if not re.fullmatch(r"\w[\w.~-]*", value):
        value = '"{}"'.format(plain_characters(value).translate(QUOTES).replace('"', '""'))
    return f"{text} {field}:{'=' * (field != 'date')}{value}".strip()
