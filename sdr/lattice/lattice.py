"""Lattices: every path that the search kept, and the probability of each arc."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from sdr.common.arrays import Floats, Ints
from sdr.common.compiled import compiled

NULL = -1  # the label of an arc that says nothing


class Pieces(NamedTuple):
    """The syllables of all arcs. Those of arc n are `first[n]` to `first[n + 1]`."""

    first: Ints
    syllable: Ints
    times: Floats  # start and end in seconds


class Links(NamedTuple):
    """A lattice with every arc cut into single syllables, in the same topological order."""

    source: Ints
    target: Ints
    piece: Ints  # or NULL
    posterior: Floats


def ranges(starts: Ints, counts: Ints) -> Ints:
    """`starts[i]` and the `counts[i]` - 1 numbers after it, for each i in turn."""
    return np.repeat(starts - (np.cumsum(counts) - counts), counts) + np.arange(counts.sum())


@dataclass(frozen=True)
class Lattice:
    """Paths run from node 0 to the last node. Arcs lead to higher nodes, and are sorted by target.

    Scores are natural logarithms and unscaled: an arc weighs `acoustic + lm_weight * language`.
    """

    times: Floats  # of each node, in seconds
    source: Ints
    target: Ints
    label: Ints
    acoustic: Floats
    language: Floats
    pieces: Pieces
    labels: Sequence[str]
    lm_weight: float

    @cached_property
    def scores(self) -> Floats:
        return self.acoustic + self.lm_weight * self.language

    def _through(self, viterbi: bool) -> tuple[Floats, float]:
        return through(self.source, self.target, self.scores, len(self.times), viterbi)

    @cached_property
    def posteriors(self) -> Floats:
        return np.exp(self._through(False)[0])

    @cached_property
    def piece_arcs(self) -> Ints:
        return np.repeat(np.arange(len(self.source)), np.diff(self.pieces.first))

    def best_pieces(self) -> Ints:
        """The numbers of the pieces on the most probable path."""
        arcs = _best_path(self.source, self.target, self.scores, len(self.times))
        return ranges(self.pieces.first[arcs], np.diff(self.pieces.first)[arcs])

    def within(self, beam: float) -> "Lattice":
        """The lattice of the arcs on a path that is within `beam` of the best."""
        arcs = np.flatnonzero(self._through(True)[0] > -beam)
        used = np.zeros(len(self.times), bool)
        used[self.source[arcs]] = used[self.target[arcs]] = used[0] = used[-1] = True
        numbers, counts = np.cumsum(used) - 1, np.diff(self.pieces.first)[arcs]
        kept = ranges(self.pieces.first[arcs], counts)
        return replace(
            self,
            times=self.times[used],
            source=numbers[self.source[arcs]],
            target=numbers[self.target[arcs]],
            label=self.label[arcs],
            acoustic=self.acoustic[arcs],
            language=self.language[arcs],
            pieces=Pieces(
                np.r_[0, counts.cumsum()], self.pieces.syllable[kept], self.pieces.times[kept]
            ),
        )

    def links(self) -> Links:
        """Step 1 of the paper's confusion network: fragments become strings of syllables."""
        lengths = np.diff(self.pieces.first)
        steps = np.maximum(lengths, 1)
        inner = np.cumsum(steps - 1)  # an arc's inner nodes are numbered just before its target
        arcs_up_to = np.bincount(self.target, minlength=len(self.times)).cumsum()
        numbers = np.arange(len(self.times)) + np.r_[0, inner][arcs_up_to]
        arc, step = np.repeat(np.arange(len(steps)), steps), ranges(np.zeros_like(steps), steps)
        next_inner = (self.target + inner - (steps - 1))[arc] + step
        return Links(
            np.where(step == 0, numbers[self.source][arc], next_inner - 1),
            np.where(step == steps[arc] - 1, numbers[self.target][arc], next_inner),
            np.where(lengths[arc] > 0, self.pieces.first[arc] + step, NULL),
            self.posteriors[arc],
        )

    def to_graph(self) -> Any:
        """A networkx MultiDiGraph, for inspection or `networkx.write_graphml`."""
        import networkx

        graph: Any = networkx.MultiDiGraph()
        graph.add_nodes_from((n, {"time": time}) for n, time in enumerate(self.times.tolist()))
        for arc, label in enumerate(self.label):
            graph.add_edge(
                int(self.source[arc]),
                int(self.target[arc]),
                key=arc,
                label="" if label == NULL else self.labels[label],
                acoustic=float(self.acoustic[arc]),
                language=float(self.language[arc]),
                posterior=float(self.posteriors[arc]),
            )
        return graph


@compiled
def _add(first: float, second: float, viterbi: bool) -> float:
    high, low = max(first, second), min(first, second)
    return high if viterbi or not low - high > -36 else high + np.log1p(np.exp(low - high))


@compiled
def through(
    source: Ints, target: Ints, scores: Floats, nodes: int, viterbi: bool
) -> tuple[Floats, float]:
    """Forward-backward: the log share of the paths through each arc, and the log total.

    With `viterbi`, a set of paths counts as its best member.
    """
    forward, backward = np.full(nodes, -np.inf), np.full(nodes, -np.inf)
    forward[0] = backward[-1] = 0.0
    for arc in range(len(source)):
        arriving = forward[source[arc]] + scores[arc]
        forward[target[arc]] = _add(forward[target[arc]], arriving, viterbi)
    shares = np.empty(len(source))
    for arc in range(len(source) - 1, -1, -1):
        leaving = backward[target[arc]] + scores[arc]
        backward[source[arc]] = _add(backward[source[arc]], leaving, viterbi)
        shares[arc] = forward[source[arc]] + leaving - forward[-1]
    return shares, forward[-1]


@compiled
def _best_path(source: Ints, target: Ints, scores: Floats, nodes: int) -> Ints:
    best, arrival = np.full(nodes, -np.inf), np.full(nodes, -1)
    best[0] = 0.0
    for arc in range(len(source)):
        if best[source[arc]] + scores[arc] > best[target[arc]]:
            best[target[arc]], arrival[target[arc]] = best[source[arc]] + scores[arc], arc
    path, count, node = np.empty(nodes, np.int64), 0, nodes - 1
    while arrival[node] >= 0:
        path[count], node = arrival[node], source[arrival[node]]
        count += 1
    return path[:count][::-1]
