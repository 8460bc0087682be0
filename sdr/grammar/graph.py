"""A grammar as a networkx graph from START to END. Edges have a `word` or None, and a `weight`."""

import codecs
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import networkx

from sdr.grammar import jsgf, srgs
from sdr.grammar.rules import (
    Choice,
    Document,
    Expansion,
    GrammarError,
    Reference,
    Repeat,
    Sequence,
    UnsupportedError,
)

START, END = 0, 1
LARGEST_FILE = 2 << 20  # bytes
MOST_STEPS = 200_000  # of expansion

Graph = Any


def load_grammar(path: Path, rules: Iterable[str] = ()) -> Graph:
    """The graph of the named rules: by default the root or, with no root, every public rule."""
    compiler = _Compiler()
    try:
        document = compiler.document(path)
        names = list(rules) or ([document.root] if document.root else document.public)
        if not names:
            raise GrammarError("it has no root and no public rule")
        return compiler.compile(Choice.of(*map(Reference, names)), document)
    except RecursionError as error:
        raise GrammarError(f"{path}: its rules nest too deeply.") from error
    except GrammarError as error:
        error.args = (f"{path}: {error}.",)
        raise


def graph_of(expansion: Expansion) -> Graph:
    return _Compiler().compile(expansion, Document(Path(), ""))


class _Compiler:
    def __init__(self) -> None:
        self.graph: Graph = networkx.MultiDiGraph()
        self.graph.add_nodes_from((START, END))
        self.documents: dict[Path, Document] = {}
        self.open_rules: dict[tuple[Path, str], tuple[int, int]] = {}  # their first and last nodes
        self.steps = 0

    def document(self, path: Path) -> Document:
        path = path.resolve()
        if path not in self.documents:
            if not path.is_file() or path.stat().st_size > LARGEST_FILE:
                raise GrammarError(f"{path.name} is missing, or over {LARGEST_FILE >> 20} MB")
            data = path.read_bytes()
            if data[:2] in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE) and b"#" in data[:4]:
                raise UnsupportedError("UTF-16 outside XML")
            opening = data.removeprefix(codecs.BOM_UTF8)[:2]
            reader = {b"#J": jsgf.read_jsgf, b"#A": srgs.read_abnf}.get(opening, srgs.read_xml)
            self.documents[path] = reader(path, data)
        return self.documents[path]

    def compile(self, expansion: Expansion, document: Document) -> Graph:
        self._add(expansion, START, END, document)
        return self.graph

    def _node(self, after: int | None = None, weight: float = 1.0) -> int:
        self.graph.add_node(node := len(self.graph))
        if after is not None:
            self._link(after, node, weight=weight)
        return node

    def _link(self, start: int, end: int, word: str | None = None, weight: float = 1.0) -> None:
        self.graph.add_edge(start, end, word=word, weight=weight)

    def _add(self, expansion: Expansion, start: int, end: int, document: Document) -> None:
        self.steps += 1
        if self.steps > MOST_STEPS:
            raise GrammarError(f"it expands past the limit of {MOST_STEPS:,} parts")
        match expansion:
            case str():
                self._link(start, end, expansion)
            case Sequence(items):
                for item in items[:-1]:
                    self._add(item, start, start := self._node(), document)
                self._add(items[-1], start, end, document) if items else self._link(start, end)
            case Choice(options):
                most = max((weight for weight, _ in options), default=0)
                for weight, option in options:
                    if weight:
                        entry = start if weight == most else self._node(start, weight / most)
                        self._add(option, entry, end, document)
            case Repeat():
                self._repeat(expansion, start, end, document)
            case Reference():
                self._refer(*self._resolve(expansion, document), start, end)

    def _repeat(self, repeat: Repeat, start: int, end: int, document: Document) -> None:
        for done in range(repeat.least if repeat.most is None else repeat.most):
            if done >= repeat.least:
                self._link(start, end)
            after = end if done + 1 == repeat.most else self._node()
            self._add(repeat.item, start, after, document)
            start = after
        if repeat.most is None:
            start = self._node(start)
            self._add(repeat.item, start, again := self._node(), document)
            self._link(again, start)
        if not repeat.most:
            self._link(start, end)

    def _refer(self, document: Document, name: str, start: int, end: int) -> None:
        key = document.path, name
        if key not in self.open_rules:
            self.open_rules[key] = entry, _ = self._node(start), end
            self._add(document.rules[name], entry, end, document)
            del self.open_rules[key]
        elif self.open_rules[key][1] == end:  # nothing follows, so recursion is a loop
            self._link(start, self.open_rules[key][0])
        else:
            raise UnsupportedError(f"left or centre recursion, as in the rule {name},")

    def _resolve(self, reference: Reference, document: Document) -> tuple[Document, str]:
        rule = reference.rule
        if not reference.file:
            if rule in document.rules:
                return document, rule
            for source in (each for each in document.imports if each.rule in (rule, "*")):
                if rule in (other := self._other(source, document)).public:
                    return other, str(rule)
            raise GrammarError(f"the rule {rule} is not defined")
        other = self._other(reference, document)
        if reference.media_type not in (None, other.media_type):
            raise GrammarError(f"{reference.file} is not of the type {reference.media_type}")
        visible = other.rules if other is document else other.public
        if rule in visible or (not rule and other.root):
            return other, str(rule or other.root)
        raise GrammarError(f"{reference.file} has no public rule {rule or 'declared as its root'}")

    def _other(self, reference: Reference, document: Document) -> Document:
        name = unquote(reference.file or "")
        if re.match(r"[\w+.-]+:|[/\\]|.*\0", name):
            raise UnsupportedError(f"a reference to anything but a nearby file, here {name},")
        path = document.path.parent / name
        # A JSGF package need not be a folder.
        flat = document.media_type == jsgf.MEDIA_TYPE and not path.exists()
        return self.document(document.path.with_name(path.name) if flat else path)
