"""A graph of words as a graph of syllables, to search for or to recognise with."""

import heapq
from collections import defaultdict
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from indexer.query.filter_syntax import QUOTES
from indexer.query.parsing import parse
from indexer.query.query import Query, QueryError, Role, Span
from indexer.query.terms import WeightedSyllables, column, spoken
from sdr.common.errors import SdrError
from sdr.grammar.graph import END, START, Graph
from sdr.lattice.network import EMPTY, Network
from sdr.mandarin.hanzi import simplify
from sdr.mandarin.pinyin import Reading

MOST_SEARCH_EDGES = 2000
LONGER = 1.15  # what each further syllable gains, so that a hit covers a whole number or date
ANY_SYLLABLE = "*"  # the word that free text is made of
FREE_TEXT = 0.1  # of a set's best posterior, so that a keyword wins where it fits
UNSAID, UNHEARD = 3e-3, 1e-3  # a heard syllable that the graph lacks, and the reverse
BEAM, MOST_PATHS = 25.0, 600

Words = tuple[Any, ...]


class Transition(NamedTuple):
    """One spoken syllable, from a state to `target`."""

    target: int
    choices: WeightedSyllables | None  # None takes any syllable
    weight: float
    words: Words  # those that begin with it


@lru_cache(maxsize=1 << 14)
def as_phrase(word: str) -> Query:
    """A grammar's word as a query of one phrase, in which nothing is an operator or a filter."""
    return parse('"{}"'.format(simplify(word).translate(QUOTES).replace('"', " ")))


def _readings(word: str) -> Query:
    try:
        return as_phrase(word)
    except QueryError as error:
        raise SdrError(f"The word {word} cannot be spoken: it is not pinyin or Chinese.") from error


class Acceptor:
    """A graph of words with each word spelled out in syllables.

    An edge may carry a `label`, which is reported in place of its word.
    """

    def __init__(self, graph: Graph) -> None:
        self._silent: dict[int, list[tuple[int, float, Words]]] = defaultdict(list)
        self._spoken: dict[int, list[Transition]] = defaultdict(list)
        self._closed: dict[int, tuple[list[Transition], tuple[float, Words] | None]] = {}
        free = max(graph) + 1
        for source, target, edge in graph.edges(data=True):
            word, label = edge["word"], edge.get("label", edge["word"])
            words = (label,) if label else ()
            if word is None:
                self._silent[source].append((target, edge["weight"], words))
            elif word == ANY_SYLLABLE:
                self._spoken[source].append(Transition(target, None, 1.0, ()))
            else:
                free = self._spell(_readings(word), source, target, words, free)

    def _spell(self, query: Query, source: int, target: int, words: Words, free: int) -> int:
        last = query.spans[0].high
        nodes = [source, *range(free, free + last - 1), target]
        for (start, end), readings in query.edges.items():
            said = () if start else words
            self._spoken[nodes[start]].append(Transition(nodes[end], spoken(readings), 1.0, said))
            self._silent[nodes[start]] += [
                (nodes[end], r.weight, said) for r in readings if r.base is None
            ]
        return free + last - 1

    def onward(self, state: int) -> tuple[list[Transition], tuple[float, Words] | None]:
        """The syllables that may come next and, if the graph may end here, how."""
        if state not in self._closed:
            reached: dict[int, tuple[float, Words]] = {}
            waiting: list[tuple[float, int, Words]] = [(1.0, state, ())]
            while waiting:
                weight, node, words = waiting.pop()
                if weight > reached.get(node, (0.0, ()))[0]:
                    reached[node] = weight, words
                    waiting += [
                        (weight * w, to, words + more) for to, w, more in self._silent.get(node, ())
                    ]
            steps = [
                Transition(step.target, step.choices, weight, words + step.words)
                for node, (weight, words) in reached.items()
                for step in self._spoken.get(node, ())
            ]
            self._closed[state] = steps, reached.get(END)
        return self._closed[state]

    def as_query(self, name: str) -> Query:
        """A query of one phrase, from the first node to the last, whose graph may have loops."""
        states, numbers = [START], {START: 0}
        edges: dict[tuple[int, int], list[Reading]] = defaultdict(list)
        for number, state in enumerate(states):
            for target, choices, weight, _ in self.onward(state)[0]:
                if choices is None:
                    raise SdrError(f"The word {ANY_SYLLABLE} cannot be spoken.")
                steps, ending = self.onward(target)
                if steps and target not in numbers:
                    numbers[target] = len(states)
                    states.append(target)
                ways = [(numbers[target], weight * LONGER)] if steps else []
                for end, share in ways + ([(-1, weight * ending[0])] if ending else []):
                    edges[number, end] += [
                        Reading(0, 1, b, tone, w * share) for b, tone, w in choices
                    ]
            if len(edges) > MOST_SEARCH_EDGES:
                raise SdrError(
                    f"{name} is over the limit of {MOST_SEARCH_EDGES:,} edges for a search."
                )
        if not any(end < 0 for _, end in edges):
            raise SdrError(f"{name} accepts nothing that can be spoken.")
        last = len(states)
        ordered = dict(
            sorted(((a, b % (last + 1)), readings) for (a, b), readings in edges.items())
        )
        phrase = Span(0, last, Role.QUOTED)
        return Query(name, ordered, [phrase], phrase, shown=[name], looping=True)

    def recognise(
        self, network: Network, alternatives: bool = True
    ) -> list[tuple[float, Words, Words]]:
        """The paths that fit a network, best first, found by token passing.

        Each has a log score, its words, and the set at which each word began. Without
        `alternatives`, only the best path into each state is kept.
        """
        paths: dict[Any, tuple[float, int, Words, Words]] = {None: (1.0, START, (), ())}
        scale = 0.0
        for place, row in enumerate([*network.dense(), None]):
            for score, state, words, places in list(paths.values()):
                for target, choices, weight, more in self.onward(state)[0]:
                    if choices and score * UNHEARD > np.exp(-BEAM):
                        path = (
                            score * weight * UNHEARD,
                            target,
                            words + more,
                            places + (place,) * len(more),
                        )
                        _offer(paths, path, alternatives)
            if row is None:
                break
            paths = self._advance(paths, row, place, alternatives)
            kept = heapq.nlargest(MOST_PATHS, paths.items(), lambda item: item[1][0])
            best = kept[0][1][0]
            paths = {key: (p[0] / best, *p[1:]) for key, p in kept if p[0] > best * np.exp(-BEAM)}
            scale += np.log(best)
        found = [
            (
                float(scale + np.log(score * end[0])),
                words + end[1],
                places + (len(network),) * len(end[1]),
            )
            for score, state, words, places in paths.values()
            if (end := self.onward(state)[1])
        ]
        return sorted(found, key=lambda each: -each[0])

    def _advance(
        self, paths: dict[Any, Any], row: np.ndarray, place: int, alternatives: bool
    ) -> dict[Any, Any]:
        heard: dict[WeightedSyllables | None, float] = {None: FREE_TEXT * float(row[:EMPTY].max())}
        skip, onward = float(row[EMPTY] + UNSAID * (1 - row[EMPTY])), dict[Any, Any]()
        for score, state, words, places in paths.values():
            _offer(onward, (score * skip, state, words, places), alternatives)
            for target, choices, weight, more in self.onward(state)[0]:
                if choices not in heard:
                    heard[choices] = float(row @ column(choices))
                path = (
                    score * weight * heard[choices],
                    target,
                    words + more,
                    places + (place,) * len(more),
                )
                _offer(onward, path, alternatives)
        return onward


def _offer(
    paths: dict[Any, Any], path: tuple[float, int, Words, Words], alternatives: bool
) -> None:
    key = path[1:3] if alternatives else path[1]
    if key not in paths or path[0] > paths[key][0]:
        paths[key] = path
