"""The W3C Speech Recognition Grammar Specification, in its ABNF and XML forms."""

import re
from pathlib import Path
from typing import Any

from defusedxml import ElementTree

from sdr.grammar.rules import (
    NOTHING,
    Choice,
    Document,
    Expansion,
    GrammarError,
    Reference,
    Repeat,
    UnsupportedError,
    sequence,
    special,
    words,
)
from sdr.grammar.syntax import Expansions, decode, parse

ABNF, XML = "application/srgs", "application/srgs+xml"
SRGS, XML_NAMES = "{http://www.w3.org/2001/06/grammar}", "{http://www.w3.org/XML/1998/namespace}"
HEADER = r"#ABNF 1\.0(?: ([\w-]+))?;(?=[\r\n])"
SYNTAX = r"""
start: (setting | meta | ignored)* rule*
!setting: ("language" | "mode") WORD ";" | "root" NAME ";" | ("base" | "tag-format") URI ";"
meta: ("meta" | "http-equiv") STRING "is" STRING ";"
ignored: "lexicon" URI ";" | _TAG ";"
rule: [SCOPE] NAME "=" choice ";"
?item: atom | NAME -> local | "$" URI -> external | _TAG -> nothing | "(" ")" -> nothing
    | item REPEAT -> repeat | item _LANGUAGE
SCOPE: "public" | "private"
NAME: /\$\w+/
URI: /<[^<>\s]*>(~<[^<>\s]*>)?/
REPEAT: /<\s*\d+\s*(-\s*\d*\s*)?(\/[\d.\s]+\/\s*)?>/
WORD: /[^\s;=|*+?<>()\[\]{}\/"$!#]+/
QUOTED: /"[^"]*"/
STRING: /"[^"]*"|'[^']*'/
_TAG: /\{!\{[\s\S]*?\}!\}|\{[^}]*\}/
_LANGUAGE: /![A-Za-z][\w-]*/
"""


def _external(address: str, media_type: str | None) -> Reference:
    file, _, rule = address.partition("#")
    return Reference(rule or None, file or None, media_type)


def _repeat(item: Expansion, times: str) -> Expansion:
    found = re.fullmatch(r"(\d{1,9})(-(\d{1,9})?)?", re.sub(r"\s", "", times))
    if not found or int(found[3] or found[1]) < int(found[1]):
        raise GrammarError(f"{times} is not a number of repeats")
    least = int(found[1])
    return Repeat(item, least, int(found[3]) if found[3] else None if found[2] else least)


def _check(settings: dict[str, str | None], document: Document) -> Document:
    if settings.get("mode") not in (None, "voice"):
        raise UnsupportedError(f"the mode {settings['mode']}")
    if settings.get("base"):
        raise UnsupportedError("a base address")
    if not settings.get("language"):
        raise GrammarError("it declares no language")
    document.root = settings.get("root")
    if document.root and document.root not in document.rules:
        raise GrammarError(f"its root {document.root} is not defined")
    return document


class _Builder(Expansions):
    def local(self, parts: list[Any]) -> Expansion:
        name = parts[0][1:]
        return special(name) if name in ("NULL", "VOID", "GARBAGE") else Reference(name)

    def external(self, parts: list[Any]) -> Expansion:
        address, _, media_type = parts[0][1:-1].partition(">~<")
        return _external(address, media_type or None)

    def repeat(self, parts: list[Any]) -> Expansion:
        return _repeat(parts[0], parts[1][1:-1].partition("/")[0])


def read_abnf(path: Path, data: bytes) -> Document:
    document, settings = Document(path, ABNF), dict[str, str | None]()
    for statement in parse(data, HEADER, SYNTAX, _Builder):
        parts = statement.children
        if statement.data == "setting":
            if parts[0] in settings:
                raise GrammarError(f"it declares its {parts[0]} twice")
            settings[str(parts[0])] = parts[1].removeprefix("$")
        elif statement.data == "meta" and parts[0][1:-1] == "base":
            settings["base"] = parts[1]
        elif statement.data == "rule":
            document.define(parts[1][1:], parts[0] == "public", parts[2])
    return _check(settings, document)


def _decoded(data: bytes) -> bytes | str:
    """The XML parser reads no multi-byte encoding but Unicode's, so GBK and Big5 are read here."""
    declared = re.match(rb"""<\?xml[^>]*encoding\s*=\s*["']([\w-]+)""", data)
    return decode(data, declared[1].decode()) if declared else data


def read_xml(path: Path, data: bytes) -> Document:
    try:
        top = ElementTree.fromstring(_decoded(data))
    except ElementTree.ParseError as error:
        raise GrammarError(f"it is not JSGF, ABNF or well-formed XML ({error})") from error
    except (ValueError, LookupError) as error:
        raise UnsupportedError(f"XML with entities or in this encoding ({error})") from error
    if top.tag != f"{SRGS}grammar" or top.get("version") != "1.0":
        raise GrammarError("it is not a version 1.0 grammar in the SRGS namespace")
    document = Document(path, XML)
    for rule in top.findall(f"{SRGS}rule"):
        if not (rule.text or "").strip() and not len(rule):
            raise GrammarError(f"the rule {rule.get('id')} is empty")
        document.define(rule.get("id", ""), rule.get("scope") == "public", _content(rule))
    settings = {"root": top.get("root"), "mode": top.get("mode")}
    settings |= {"language": top.get(f"{XML_NAMES}lang"), "base": top.get(f"{XML_NAMES}base")}
    if top.find(f"{SRGS}meta[@name='base']") is not None:
        settings["base"] = "meta"
    return _check(settings, document)


def _content(element: Any) -> Expansion:
    items = [words((element.text or "").replace('"', " "))]
    for child in element:
        items += [_element(child), words((child.tail or "").replace('"', " "))]
    return sequence(items)


def _element(element: Any) -> Expansion:
    match element.tag.removeprefix(SRGS):
        case "item" | "token":
            return _repeat(_content(element), element.get("repeat", "1"))
        case "one-of":
            return Choice(tuple((_weight(item), _element(item)) for item in element))
        case "ruleref" if element.get("special"):
            return special(element.get("special"))
        case "ruleref":
            return _external(element.get("uri", ""), element.get("type"))
        case "tag" | "example":
            return NOTHING
    raise UnsupportedError(f"the element {element.tag}")


def _weight(item: Any) -> float:
    text = item.get("weight", "1")
    if not re.fullmatch(r"\d{1,9}\.?\d*|\.\d+", text.strip()):
        raise GrammarError(f"{text} is not a weight")
    return float(text)
