"""Fills a recording's catalogue entry by voice.

Keywords choose fields and each field has its own model, as in SpeeData (Ackermann et al.). The
fields' alternatives are rescored against a directory of valid rows, as in Rose et al.
"""

import contextlib
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import networkx

from indexer.query.acceptor import ANY_SYLLABLE, Acceptor
from indexer.store import catalogue
from indexer.store.catalogue import CatalogueEntry
from sdr.common.errors import SdrError
from sdr.grammar.graph import END, START, Graph, graph_of
from sdr.grammar.rules import Choice
from sdr.lattice.network import Network
from sdr.text.tokens import tokens

COMMANDS = {"保存": "save", "确认": "save", "取消": "cancel"}
SURE_COMMAND = -4.0  # log score; a command must be heard well, since it acts
NO_KEYWORD = -12.0  # log score below which a field was not really named
OUTSIDE = 25.0  # natural log; a value that fits worse than this is not what was said
MOST_ALTERNATIVES = 500

Scores = dict[str, float]  # a field's possible values, with log scores; the best has 0


class FieldMark(NamedTuple):
    """Where a field's keyword or its value begins."""

    field: str
    is_value: bool


@dataclass(frozen=True)
class Field:
    keywords: list[str]
    graph: Graph | None  # None for free text, which the n-gram models write

    @cached_property
    def acceptor(self) -> Acceptor:
        return Acceptor(self.graph)


@dataclass
class Draft:
    """What has been said so far. Nothing is saved until `command` is `save`."""

    heard: dict[str, Scores] = field(default_factory=dict)
    command: str | None = None


@dataclass(frozen=True)
class Form:
    fields: dict[str, Field]
    directory: list[CatalogueEntry]

    @cached_property
    def _commands(self) -> Acceptor:
        graph: Graph = networkx.MultiDiGraph()
        for word, command in COMMANDS.items():
            graph.add_edge(START, END, word=word, label=command, weight=1.0)
        return Acceptor(graph)

    @cached_property
    def _one_breath(self) -> Acceptor:
        """Keyword and value, any number of times."""
        graph: Graph = networkx.MultiDiGraph()

        def link(
            source: int, target: int, word: str | None = None, label: FieldMark | None = None
        ) -> None:
            graph.add_edge(source, target, word=word, label=label, weight=1.0)

        link(END, START)
        for name, each in self.fields.items():
            named, first = max(graph) + 1, max(graph) + 2
            for keyword in each.keywords:
                link(START, named, keyword, FieldMark(name, False))
            link(named, first + START, None, FieldMark(name, True))
            if each.graph is None:
                link(first + START, first + END, ANY_SYLLABLE)
                link(first + END, first + START)
            else:
                edges = each.graph.edges(data=True)
                graph.add_edges_from(
                    (first + a, first + b, {**e, "label": None}) for a, b, e in edges
                )
            link(first + END, END)
        return Acceptor(graph)

    def hear(self, draft: Draft, network: Network, name: str | None = None) -> None:
        """An answer to the named field; or a command, or keywords with their values."""
        if name and name not in self.fields:
            raise SdrError(f"The form has no field {name}; it has {', '.join(self.fields)}.")
        commands = [] if name else self._commands.recognise(network)
        draft.command = commands[0][1][0] if commands and commands[0][0] > SURE_COMMAND else None
        for each, part in (
            [] if draft.command else [(name, network)] if name else self._parts(network)
        ):
            scores, before = self._values(each, part), draft.heard.get(each, {})
            insisted = next(iter(before), None) == next(
                iter(scores)
            )  # said twice: it beats the directory
            draft.heard[each] = {next(iter(scores)): 0.0} if insisted else scores

    def _parts(self, network: Network) -> list[tuple[str, Network]]:
        found = self._one_breath.recognise(network, alternatives=False)
        marks, places = found[0][1:] if found else ((), ())
        cuts = [*places, len(network)]
        parts = list(zip(marks, network.split(cuts), strict=True))
        for mark, part in parts or [(None, network)]:
            if not mark or not (mark.is_value or self._is_keyword(mark.field, part)):
                names = "、".join(each.keywords[0] for each in self.fields.values())
                raise SdrError(f"Say a field's name and then its value. The names are {names}.")
        return [(mark.field, part) for mark, part in parts if mark.is_value]

    def _is_keyword(self, name: str, network: Network) -> bool:
        found = Acceptor(one_of(self.fields[name].keywords)).recognise(network)
        return bool(found) and found[0][0] > NO_KEYWORD

    def _values(self, name: str, network: Network) -> Scores:
        if self.fields[name].graph is None:
            return {"".join(token.text for token in tokens(network.sets)): 0.0}
        scores: Scores = {}
        for score, words, _ in self.fields[name].acceptor.recognise(network):
            with contextlib.suppress(SdrError):  # such as 30 February
                scores.setdefault(catalogue.checked({name: "".join(words)})[name], score)
        if not scores:
            raise SdrError(f"That was not heard as a {name}; say it again.")
        best = max(scores.values())
        return {value: score - best for value, score in list(scores.items())[:MOST_ALTERNATIVES]}

    def entry(self, draft: Draft) -> CatalogueEntry:
        """The likeliest valid row, with whatever else all rows that fit as well agree on."""
        entry = {name: max(scores, key=lambda v: scores[v]) for name, scores in draft.heard.items()}

        rows = []
        for row in self.directory:
            fits = [draft.heard[name].get(row[name], -OUTSIDE) for name in entry.keys() & row]
            if fits and min(fits) > -OUTSIDE:
                rows.append((sum(fits), row))
        if not rows:
            return entry
        best = max(score for score, _ in rows)
        tied = [row for score, row in rows if score == best]
        return entry | {k: v for k, v in tied[0].items() if all(row.get(k) == v for row in tied)}


def one_of(values: list[str]) -> Graph:
    return graph_of(Choice.of(*values))
