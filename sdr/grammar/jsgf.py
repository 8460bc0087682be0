"""The JSpeech Grammar Format."""

from pathlib import Path
from typing import Any

from sdr.grammar.rules import Document, Expansion, Reference, Repeat, special
from sdr.grammar.syntax import Expansions, parse

MEDIA_TYPE = "application/x-jsgf"
HEADER = r"#JSGF +[Vv]1\.0(?: +([\w-]+))?(?: +[\w-]+)? *;"
SYNTAX = r"""
start: "grammar" WORD ";" (imported | rule)*
imported: "import" NAME ";"
rule: [PUBLIC] NAME "=" choice ";"
?item: atom | NAME -> reference | item "*" -> any_number | item "+" -> one_or_more | item _TAG
PUBLIC: "public"
NAME: /<[^<>\s]+>/
WORD: /[^\s;=|*+<>()\[\]{}\/"]+/
QUOTED: /"(\\.|[^"\\])*"/
_TAG: /\{(\\.|[^}\\])*\}/
"""


def _reference(name: str) -> Reference:
    """The rule that a name refers to: `<a.b.rule>` is in the file a/b.gram."""
    grammar, _, rule = name[1:-1].rpartition(".")
    return Reference(rule, f"{grammar.replace('.', '/')}.gram" if grammar else None)


class _Builder(Expansions):
    def reference(self, parts: list[Any]) -> Expansion:
        return special(parts[0][1:-1]) if parts[0] in ("<NULL>", "<VOID>") else _reference(parts[0])

    def any_number(self, parts: list[Any]) -> Expansion:
        return Repeat(parts[0], 0, None)

    def one_or_more(self, parts: list[Any]) -> Expansion:
        return Repeat(parts[0], 1, None)


def read_jsgf(path: Path, data: bytes) -> Document:
    document = Document(path, MEDIA_TYPE)
    for statement in parse(data, HEADER, SYNTAX, _Builder)[1:]:
        if statement.data == "imported":
            document.imports.append(_reference(statement.children[0]))
        else:
            public, name, expansion = statement.children
            document.define(name[1:-1], bool(public), expansion)
    return document
