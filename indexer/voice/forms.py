"""Fills a recording's catalogue entry by voice.

Keywords choose fields and each field has its own model, as in SpeeData (Ackermann et al.). The
fields' alternatives are rescored against a directory of valid rows, as in Rose et al.
"""

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import networkx

from indexer.query.acceptor import ANY_SYLLABLE, Acceptor
from indexer.store.catalogue import CatalogueEntry
from indexer.voice.fields import Field, ValueScores, one_of
from sdr.common.errors import SdrError
from sdr.grammar.graph import END, START, Graph
from sdr.lattice.network import Network

COMMANDS = {"保存": "save", "确认": "save", "取消": "cancel"}
SURE_COMMAND = -4.0  # log score; a command must be heard well, since it acts
NO_KEYWORD = -12.0  # log score below which a field was not really named
OUTSIDE = 25.0  # natural log; a value that fits worse than this is not what was said


class _Boundary(NamedTuple):
    """Where a field's keyword or its value begins."""

    field: str
    is_value: bool


@dataclass
class Draft:
    """The values that have been said so far. Nothing is saved until `command` is `save`."""

    heard: dict[str, ValueScores] = field(default_factory=dict)
    command: str | None = None


@dataclass(frozen=True)
class Form:
    """Fields by their catalogue names, and the valid combinations of their values, if known."""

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
        """Accepts a keyword and its field's value, any number of times."""
        graph: Graph = networkx.MultiDiGraph()

        def link(
            source: int, target: int, word: str | None = None, label: _Boundary | None = None
        ) -> None:
            graph.add_edge(source, target, word=word, label=label, weight=1.0)

        link(END, START)
        for name, each in self.fields.items():
            named, first = max(graph) + 1, max(graph) + 2
            for keyword in each.keywords:
                link(START, named, keyword, _Boundary(name, False))
            link(named, first + START, None, _Boundary(name, True))
            if each.graph is not None:
                edges = each.graph.edges(data=True)
                graph.add_edges_from(
                    (first + a, first + b, {**e, "label": None}) for a, b, e in edges
                )
            link(first + END, END)
            if each.takes_any_text:
                free = max(graph) + 1
                link(first + START, free, ANY_SYLLABLE)
                link(free, free, ANY_SYLLABLE)
                link(free, END)
        return Acceptor(graph)

    def hear(self, draft: Draft, network: Network, name: str | None = None) -> None:
        """Takes a command, an answer to the named field, or keywords with their values.

        Speech that fits no value raises an error that asks again, and leaves the draft as it was.
        """
        if name and name not in self.fields:
            raise SdrError(f"The form has no field {name}; it has {', '.join(self.fields)}.")
        commands = self._commands.recognise(network)
        draft.command = commands[0][1][0] if commands and commands[0][0] > SURE_COMMAND else None
        if draft.command:
            return
        parts = [(name, network)] if name else self._parts(network)
        rescored = bool(self.directory)
        answers = {each: self.fields[each].values(each, part, rescored) for each, part in parts}
        for each, scores in answers.items():
            best = next(iter(scores))
            said_twice = best == next(iter(draft.heard.get(each, {})), None)
            draft.heard[each] = {best: 0.0} if said_twice else scores  # so it beats the directory

    def _parts(self, network: Network) -> list[tuple[str, Network]]:
        found = self._one_breath.recognise(network, alternatives=False)
        boundaries, places = found[0][1:] if found else ((), ())
        cuts = [*places, len(network)]
        parts = list(zip(boundaries, network.split(cuts), strict=True))
        for boundary, part in parts or [(None, network)]:
            if not boundary or not (boundary.is_value or self._is_keyword(boundary.field, part)):
                names = "、".join(each.keywords[0] for each in self.fields.values())
                raise SdrError(f"Say a field's name and then its value. The names are {names}.")
        return [(boundary.field, part) for boundary, part in parts if boundary.is_value]

    def _is_keyword(self, name: str, network: Network) -> bool:
        found = Acceptor(one_of(self.fields[name].keywords)).recognise(network)
        return bool(found) and found[0][0] > NO_KEYWORD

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
