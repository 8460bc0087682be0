"""Where a phrase may have been said, and its expected count over all paths of a network."""

import numpy as np

from indexer.index.passage_arrays import Steps, arcs_of
from indexer.query.pattern import Pattern
from sdr.common.arrays import Floats, Ints
from sdr.common.compiled import compiled
from sdr.lattice.network import EMPTY

# `row` is the passage's in its arrays, and `first` and `last` are steps.
OCCURRENCE = np.dtype(
    [("row", "i8"), ("term", "i8"), ("first", "i8"), ("last", "i8"), ("count", "f8")]
)


@compiled
def _weigh(steps: Steps, first: int, end: int, weights: Floats) -> Floats:
    """A row a step and a column a query edge: how well the step's arcs match it."""
    first_arc, syllable, posterior = steps.first_arc, steps.syllable, steps.posterior
    heard = np.zeros((end - first, weights.shape[1]), np.float32)
    for step in range(first, end):
        sums = heard[step - first]
        for arc in arcs_of(first_arc, step):
            row, share = np.uint16(syllable[arc]), posterior[arc]
            for column in range(len(sums)):
                sums[column] += share * weights[row, column]
    return heard


@compiled
def _starts(
    steps: Steps, first: int, heard: Floats, pattern: Pattern, low: int, high: int, ends: Ints
) -> Floats:
    """For each step, the weight of the matches of nodes `low` to `high` that begin there.

    A backward pass: `ahead[n, q]` is the weight of finishing from query node q at lattice node n.
    If `ends` has room, it gets the step at which each step's heaviest match ends.
    """
    sources, targets, reach, onward = steps.source, steps.target, steps.reach, steps.onward
    source, target, missed = pattern.source, pattern.target, pattern.missed
    count, width, locating = len(heard), high - low + 1, len(ends) > 0
    edges = np.flatnonzero((source >= low) & (target <= high))[::-1]
    origin, skipping = sources[first], heard.shape[1] - 1
    ahead = np.zeros((targets[first + count - 1] - origin + 1, width))
    finish = np.zeros(ahead.shape if locating else (1, 1), np.int64)
    unheard = np.zeros(width)  # the weight of missing all that is left
    unheard[-1] = 1.0
    for edge in edges:
        unheard[source[edge] - low] += missed[edge] * unheard[target[edge] - low]
    starts, here, last = np.empty(count), np.zeros(width), np.zeros(width, np.int64)
    for step in range(count - 1, -1, -1):
        node, after = sources[first + step] - origin, targets[first + step] - origin
        going_on = onward[first + step]
        for q in range(width):
            here[q] = 0.0
        for edge in edges:
            q, to = source[edge] - low, target[edge] - low
            longer = going_on * ahead[after, to]
            match, miss = heard[step, edge] * (longer + unheard[to]), missed[edge] * here[to]
            if locating and match + miss > here[q]:
                end = finish[after, to] if longer > unheard[to] else step
                last[q] = end if match > miss else last[to]
            here[q] += match + miss
        starts[step] = reach[first + step] * here[0]
        for q in range(1, width - 1):
            skip = heard[step, skipping] * going_on * ahead[after, q]
            ahead[node, q] += here[q] + skip
            if locating:
                finish[node, q] = last[q] if here[q] > skip else finish[after, q]
        if locating:
            ends[step] = last[0] if here[0] > 0 else step
    return starts


@compiled
def expected_counts(
    steps: Steps, bounds: Ints, pattern: Pattern, terms: Ints, run_on: int
) -> Floats:
    """Each term's count in each passage.

    A term is the part of the graph between two nodes. A match belongs to the passage in which it
    begins, and may run on for `run_on` steps.
    """
    counts = np.zeros((len(bounds), len(terms)))
    nowhere = np.zeros(0, np.int64)
    for passage in range(len(bounds)):
        first, own, end = bounds[passage]
        if own == first:
            continue
        heard = _weigh(steps, first, min(end, own + run_on), pattern.weights)
        for term in range(len(terms)):
            low, high = terms[term]
            starts = _starts(steps, first, heard, pattern, low, high, nowhere)
            counts[passage, term] = starts[: own - first].sum()
    return counts


@compiled
def count_within(
    steps: Steps, first: int, last: int, pattern: Pattern, low: int, high: int
) -> float:
    """A term's expected count in the steps from `first` to `last` alone."""
    heard = _weigh(steps, first, last + 1, pattern.weights)
    return _starts(steps, first, heard, pattern, low, high, np.zeros(0, np.int64)).sum()


@compiled
def occurrences(
    steps: Steps, bounds: Ints, pattern: Pattern, terms: Ints, run_on: int, least: Floats
) -> np.ndarray:
    """Each term's best occurrence in each passage, and its others whose count is above `least`.

    Matches that overlap are one occurrence, and their weights add up to its count.
    """
    found = [(0, 0, 0, 0, 0.0) for _ in range(0)]
    for row in range(len(bounds)):
        first, own, end = bounds[row]
        if own == first:
            continue
        heard = _weigh(steps, first, min(end, own + run_on), pattern.weights)
        ends = np.zeros(len(heard), np.int64)
        for term in range(len(terms)):
            low, high = terms[term]
            starts = _starts(steps, first, heard, pattern, low, high, ends)[: own - first]
            best, floor = starts.argmax(), 0.0
            while starts[best] > floor:
                count = 0.0
                for step in range(min(ends[best] + 1, len(starts))):
                    if ends[step] >= best:
                        count += starts[step]
                        starts[step] = 0.0
                found.append((row, term, first + best, first + ends[best], count))
                best, floor = starts.argmax(), least[term]
    table = np.empty(len(found), OCCURRENCE)
    for place, (row, term, first, last, count) in enumerate(found):
        each = table[place]
        each["row"], each["term"], each["count"] = row, term, count
        each["first"], each["last"] = first, last
    return table


@compiled
def begun_near_the_end(
    steps: Steps, bounds: Ints, openers: Floats, syllables: float, least: float
) -> Ints:
    """For each passage: whether `openers`, a weight a syllable, reach `least` in its last few."""
    begun = np.zeros(len(bounds), np.bool_)
    for row in range(len(bounds)):
        step, spoken, weight = bounds[row, 1], 0.0, 0.0
        while step > bounds[row, 0] and spoken < syllables:
            step -= 1
            for arc in arcs_of(steps.first_arc, step):
                weight += steps.posterior[arc] * openers[steps.syllable[arc]]
                spoken += steps.posterior[arc] * (steps.syllable[arc] != EMPTY)
        begun[row] = weight >= least
    return begun
