"""A query's operators: quotation marks, minus, OR and brackets."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple

from indexer.query.filter_syntax import OR, QUOTES, TypedFilter
from indexer.query.query import QueryError
from sdr.mandarin.hanzi import simplify

DEEPEST_BRACKETS = 10
# Here a hyphen is a number's sign: -5℃, -3.5%.
_SIGNED = r"-[0-9]+(?:\.[0-9]|[-~到至]-?[0-9]+ ?[℃℉°度]|[℃℉°度%‰]|摄氏)"
_WORD = rf'(?:{{[^{{}}"]*}}|(?!{OR})[^\s"{{brackets}}])+'
_MINUS = rf'(?<![^\s"(|])(?:(?!{_SIGNED})-(?=[^\s)])|NOT\s+(?=\S))'
_HAS_OPERATORS = re.compile(rf"{OR}|{_MINUS}\(")


class _Kind(Enum):
    MINUS = auto()
    QUOTED = auto()
    OR = auto()
    AND = auto()
    OPEN = auto()
    CLOSE = auto()
    WORD = auto()
    FILTER = auto()


def _tokeniser(brackets: str) -> re.Pattern[str]:
    operators = r"|(?P<OPEN>\()|(?P<CLOSE>\))" if brackets else ""
    return re.compile(
        rf'(?P<MINUS>{_MINUS})|(?P<QUOTED>"[^"]*")|(?P<OR>{OR})|(?P<AND>(?<!\S)AND(?!\S)){operators}'
        rf"|(?P<WORD>{_WORD.replace('{brackets}', brackets)})"
    )


_WITH_BRACKETS, _WITHOUT_BRACKETS = _tokeniser("()"), _tokeniser("")


class _Token(NamedTuple):
    kind: _Kind
    text: str = ""


@dataclass
class Alternative:
    """What stands between two ORs. A passage must hold all of it."""

    loose: list[str] = field(default_factory=list)
    quoted: list[str] = field(default_factory=list)
    groups: list["Group"] = field(default_factory=list)


@dataclass
class Group:
    """A whole query or one pair of brackets. Its exclusions hold for all its alternatives."""

    alternatives: list[Alternative] = field(default_factory=lambda: [Alternative()])
    excluded: list["Group"] = field(default_factory=list)


def read_operators(text: str, filters: list[TypedFilter]) -> Group:
    """The query's words, plain and simplified, in the structure that its operators give them."""
    bounds = [0, *(place for each in filters for place in each[1:]), len(text)]
    parts = [
        simplify(text[start:end].translate(QUOTES)).translate(QUOTES)
        for start, end in zip(bounds[::2], bounds[1::2], strict=True)
    ]
    if re.fullmatch(r"\s*-[0-9]+\s*", "".join(parts)):  # with nothing else, it excludes nothing
        return Group([Alternative(parts)])
    # In a pasted sentence brackets are only punctuation.
    grouping = _HAS_OPERATORS.search(re.sub('"[^"]*"', '""', " ".join(parts)))
    tokens = list[_Token]()
    for place, part in enumerate(parts):
        if place:
            tokens.append(_Token(_Kind.FILTER))
        if place == len(filters) or not filters[place].filter.alternative:
            found = (_WITH_BRACKETS if grouping else _WITHOUT_BRACKETS).finditer(part)
            tokens += [_Token(_Kind[each.lastgroup or ""], each[0]) for each in found]
    _check_filters(tokens)
    return _group(iter(tokens), 0)


def _check_filters(tokens: list[_Token]) -> None:
    """A filter holds for the whole query, so it may not seem to belong to a part."""
    symbols = {_Kind.FILTER: "f", _Kind.OR: "|", _Kind.OPEN: "(", _Kind.CLOSE: ")"}
    shape = "".join((symbols | {_Kind.MINUS: "-"}).get(token.kind, "w") for token in tokens)
    shape = re.sub(r"(?<!-)\(f+\)", "f", shape)
    if re.search(r"f\||\|f|\([^)]*f|f[^(]*\)", shape):
        raise QueryError("A filter applies to the whole query; put it outside OR and brackets.")


def _group(tokens: Iterator[_Token], depth: int) -> Group:
    if depth > DEEPEST_BRACKETS:
        raise QueryError("Brackets are nested more than {most} deep.", most=DEEPEST_BRACKETS)
    group, minus = Group(), False
    for kind, text in tokens:
        current = group.alternatives[-1]
        if kind is _Kind.CLOSE and depth:
            return group
        if kind is _Kind.CLOSE:
            raise _unpaired()
        if kind is _Kind.OR:
            group.alternatives.append(Alternative())
        elif kind is _Kind.OPEN:
            (group.excluded if minus else current.groups).append(_group(tokens, depth + 1))
        elif kind in (_Kind.QUOTED, _Kind.WORD) and minus:
            group.excluded.append(Group([Alternative(quoted=[text])]))
        elif kind in (_Kind.QUOTED, _Kind.WORD):
            (current.quoted if kind is _Kind.QUOTED else current.loose).append(text)
        minus = kind is _Kind.MINUS
    if depth:
        raise _unpaired()
    return group


def _unpaired() -> QueryError:
    return QueryError("A bracket has no partner.")
