"""What the two text formats, JSGF and SRGS ABNF, have in common."""

import codecs
import re
from functools import cache
from typing import Any

import lark

from sdr.grammar.rules import (
    NOTHING,
    Choice,
    Expansion,
    GrammarError,
    Repeat,
    UnsupportedError,
    sequence,
    words,
)

SHARED = r"""
choice: option ("|" option)*
option: [WEIGHT] item+
?atom: WORD -> word | QUOTED -> quoted | "(" choice ")" | "[" choice "]" -> optional
WEIGHT: /\/\s*(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?f?\s*\//
%ignore /\s+/
%ignore /\/\/[^\n]*/
%ignore /\/\*[\s\S]*?\*\//
"""


class Expansions(lark.Transformer[Any, Any]):
    """Builds an `Expansion` from each part of the shared syntax, as it is parsed."""

    def word(self, parts: list[Any]) -> Expansion:
        return str(parts[0])

    def quoted(self, parts: list[Any]) -> Expansion:
        return words(re.sub(r'\\(["\\])', r"\1", parts[0][1:-1]))

    def nothing(self, _: list[Any]) -> Expansion:
        return NOTHING

    def optional(self, parts: list[Any]) -> Expansion:
        return Repeat(parts[0], 0, 1)

    def option(self, parts: list[Any]) -> tuple[float, Expansion]:
        return float(parts[0].strip("/f \t\n")) if parts[0] else 1.0, sequence(parts[1:])

    def choice(self, parts: list[Any]) -> Expansion:
        return Choice(tuple(parts))


@cache
def _parser(syntax: str, builder: type[Expansions]) -> lark.Lark:
    return lark.Lark(syntax + SHARED, parser="lalr", transformer=builder())


def decode(data: bytes, encoding: str) -> str:
    """Files that declare GB2312 or GBK often hold characters of their superset, as in browsers."""
    try:
        name = codecs.lookup(encoding).name
        return data.decode({"gb2312": "gb18030", "gbk": "gb18030", "big5": "cp950"}.get(name, name))
    except (LookupError, UnicodeError) as error:
        raise UnsupportedError(f"text that is not in the encoding {encoding}") from error


def parse(data: bytes, header: str, syntax: str, builder: type[Expansions]) -> list[Any]:
    """The statements after a header, whose one group is the encoding that it declares."""
    data = data.removeprefix(codecs.BOM_UTF8)
    found = re.match(header, data.decode("latin-1"))
    if not found:
        raise GrammarError("its first line is not a valid header")
    text = decode(data[found.end() :], found[1] or "utf-8")
    try:
        return _parser(syntax, builder).parse(text).children
    except lark.UnexpectedInput as error:
        raise GrammarError(f"line {error.line} has a syntax error") from error
