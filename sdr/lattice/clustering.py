"""Merges a lattice's arcs into confusion sets without breaking their order.

The order between sets is kept as two bit matrices, as in Mangu, Brill and Stolcke (2000). A merge
touches only the rows that precede or follow just one of its two sets, and those are few.
"""

import numpy as np

from sdr.common.arrays import Floats, Ints
from sdr.common.compiled import compiled

ONE = np.uint64(1)


@compiled
def precedence(source: Ints, target: Ints, groups: Ints, count: int) -> Ints:
    """Row g has a bit for each group that comes before g. Links are in topological order, and
    those of group -1 belong to none.
    """
    words = (count + 63) >> 6
    seen = np.zeros((max(source.max(), target.max()) + 1, words), np.uint64)
    before = np.zeros((count, words), np.uint64)
    for link, group in enumerate(groups):
        _include(seen, target[link], seen, source[link])
        if group >= 0:
            _include(before, group, seen, source[link])
            seen[target[link], group >> 6] |= ONE << np.uint64(group & 63)
    return before


@compiled
def close(before: Ints) -> Ints:
    """Makes `before` transitive, and returns its transpose. Groups are numbered in time order."""
    after, covered = np.zeros_like(before), np.zeros((1, before.shape[1]), np.uint64)
    for group in range(len(before)):
        covered[:] = 0
        for word in range(group >> 6, -1, -1):
            for bit in range(63, -1, -1):
                if not before[group, word] & ~covered[0, word]:
                    break
                earlier = word * 64 + bit
                if _has(before, group, earlier) and not _has(covered, 0, earlier):
                    _include(covered, 0, before, earlier)
                    covered[0, word] |= ONE << np.uint64(bit)
                    after[earlier, group >> 6] |= ONE << np.uint64(group & 63)
        _include(before, group, covered, 0)
    for group in range(len(before) - 1, -1, -1):
        for later in _members(after[group].copy()):
            _include(after, group, after, later)
    return after


@compiled
def overlapping_pairs(times: Floats) -> tuple[Ints, Ints, Floats]:
    """Groups that share some time, and how much of their summed lengths. Sorted by start."""
    reach = np.searchsorted(times[:, 0], times[:, 1] - 1e-6)
    total = np.maximum(reach - np.arange(len(times)) - 1, 0).sum()
    first, second, overlap = np.empty(total, np.int64), np.empty(total, np.int64), np.empty(total)
    pair = 0
    for a in range(len(times)):
        for b in range(a + 1, reach[a]):
            shared = min(times[a, 1], times[b, 1]) - times[b, 0]
            lengths = times[a, 1] - times[a, 0] + times[b, 1] - times[b, 0]
            first[pair], second[pair], overlap[pair] = a, b, shared / lengths
            pair += 1
    return first, second, overlap


@compiled
def merge(first: Ints, second: Ints, before: Ints, after: Ints) -> Ints:
    """Joins the sets of each pair in turn unless one precedes the other.

    Returns each group's set, numbered in an order that agrees with the lattice's and, where that
    leaves a choice, with time.
    """
    leader, alive = np.arange(len(before)), np.full(before.shape[1], ~np.uint64(0))
    for pair in range(len(first)):
        a, b = _find(leader, first[pair]), _find(leader, second[pair])
        a, b = min(a, b), max(a, b)
        if a == b or _has(before, a, b) or _has(before, b, a):
            continue
        leader[b] = a
        alive[b >> 6] &= ~(ONE << np.uint64(b & 63))
        newly_before = _members((before[a] ^ before[b]) & alive)
        newly_after = _members((after[a] ^ after[b]) & alive)
        _include(before, a, before, b)
        _include(after, a, after, b)
        for rows, matrix in ((newly_before, after), (newly_after, before)):
            for row in rows:
                _include(matrix, row, matrix, a)
                matrix[row, a >> 6] |= ONE << np.uint64(a & 63)
    waiting = [group for group in range(len(leader)) if leader[group] == group]
    numbers = np.zeros(len(leader), np.int64)
    for number in range(len(waiting)):
        place = 0
        while (before[waiting[place]] & alive).any():
            place += 1
        group = waiting.pop(place)
        numbers[group] = number
        alive[group >> 6] &= ~(ONE << np.uint64(group & 63))
    return np.array([numbers[_find(leader, group)] for group in range(len(leader))])


@compiled
def _find(leader: Ints, group: int) -> int:
    while leader[group] != group:
        leader[group] = leader[leader[group]]
        group = leader[group]
    return group


@compiled
def _has(matrix: Ints, row: int, bit: int) -> bool:
    return bool(matrix[row, bit >> 6] >> np.uint64(bit & 63) & ONE)


@compiled
def _include(matrix: Ints, row: int, other: Ints, other_row: int) -> None:
    for word in range(matrix.shape[1]):
        matrix[row, word] |= other[other_row, word]


@compiled
def _members(bits: Ints) -> list[int]:
    members = []
    for word in range(len(bits)):
        rest, bit = bits[word], word * 64
        while rest:
            if rest & ONE:
                members.append(bit)
            rest >>= ONE
            bit += 1
    return members
