"""Chooses, from the postings, the passages that are worth scoring exactly."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cache, lru_cache
from itertools import product
from typing import NamedTuple

import numpy as np

from indexer.index import postings
from indexer.index.postings import COUNTS, SPAN, Shard, term_of
from indexer.query.parsing import Query
from indexer.query.similarity import ACCENT, FAR, NEAR, base_likeness
from indexer.query.terms import Plan, spoken
from sdr.common.arrays import Ints

LEVELS = 24  # a probe's weight is rounded to a power of two
NOISE = 2e-6  # an expected count that is worth nothing
STRAY_SYLLABLE = 0.02  # what a lone syllable's gain is worth beside a pair's
PART = 0.2  # a pair's weight for each end that lies inside a syllable of the likeliest reading
# As in ranking, a second occurrence adds little.
_WORTH = np.minimum(COUNTS, COUNTS**0.3) * 0.5 ** np.arange(LEVELS)[:, None]
SCALE = 4096  # gains are whole numbers, so that sums and their bounds are exact
GAINS = np.ceil(SCALE * np.log1p(np.r_[_WORTH / NOISE, _WORTH * STRAY_SYLLABLE])).astype(np.int32)
SPARE, SPARE_FOR_PHRASES = 12, 128
LONG_PHRASE = 6  # syllables; it may begin well before the passage that holds most of it
ShardsFor = Callable[[Ints], list[Shard]]  # as IndexReader.shards_for


@cache
def _like(base: int, least: float) -> list[tuple[int, float]]:
    row = base_likeness()[base]
    return [(other, float(row[other])) for other in np.flatnonzero(row >= 0.99 * least).tolist()]


class Wanted(NamedTuple):
    """One or two syllables of a reading of the query."""

    slots: Sequence[int]
    bases: tuple[int, ...]
    weight: float
    plain: bool  # its readings are few, so like sounds are worth a look


def _wanted(query: Query) -> Iterator[Wanted]:
    """A slot is a node at which two syllables of the likeliest reading meet.

    Other readings fill the same slots, or `xi an` would outscore `xian` by having more. Their
    pairs may hold only part of what was typed, and `ao shuo` must not crowd out `xiao shuo`.
    """
    edges = {ends: spoken(choices) for ends, choices in query.edges.items()}
    for span in query.outermost:
        leaving = defaultdict(list)
        for start, end in edges:
            if span.low <= start and end <= span.high:
                leaving[start].append(end)
        joints = [start for start, _ in query.likeliest(span.low, span.high)[1:]]
        for start, node in ((a, b) for a, ends in leaving.items() for b in ends):
            left = edges[start, node]
            optional = any(c.base is None for c in query.edges.get((node, span.high), ()))
            if start == span.low and (node == span.high or optional):
                slots = joints or [span.high]
                yield from (Wanted(slots, (base,), weight, True) for base, _, weight in left)
            for end in leaving.get(node, ()):
                right = edges[node, end]
                within = [n for n in joints if start < n < end] if joints else [span.high]
                slots = [node] if query.looping else within
                share = PART ** len({start, end} - {span.low, *joints, span.high})
                for (a, _, first), (b, _, second) in product(left, right) if slots else ():
                    yield Wanted(
                        slots, (a, b), share * first * second, len(left) * len(right) <= 16
                    )


@lru_cache(maxsize=1 << 12)
def _like_terms(bases: tuple[int, ...], least: float) -> list[tuple[int, float]]:
    terms = {
        term_of((*bases[:place], other, *bases[place + 1 :])): like
        for place, base in enumerate(bases)
        for other, like in _like(base, least if bases[1:] else max(least, ACCENT))
    }
    return list(terms.items())


def _probes(wanted: list[Wanted], least: float, strays: bool = False) -> Ints:
    """One syllable of each may be as unlike as `least`. `strays` adds the pairs' halves."""
    rows = []
    for slots, bases, weight, plain in wanted:
        terms = _like_terms(bases, least if plain else 1)
        rows += [(slot, term, weight * like, 0) for slot in slots for term, like in terms]
        for slot, base in zip((slots[0], slots[-1] + 1), bases if strays else (), strict=False):
            rows += [(-slot, other, weight * like, 1) for other, like in _like(base, ACCENT)]
    slot, term, weights, stray = np.array(sorted(set(rows))).T
    level = np.round(-np.log2(weights)).clip(0, LEVELS - 1) + LEVELS * stray
    return np.array([slot - slot[0], term, level], np.int64).T.copy()


def enough_for(plan: Plan, hits: int) -> tuple[int, int]:
    """How many candidates to score at least, and at most.

    Pairs say least about a short phrase with one syllable misheard.
    """
    excluding = len(plan.query.wanted) < len(plan.query.spans)  # only exact scoring sees that
    least = (2 * hits + SPARE) * (8 if excluding else 1)
    return least, least + SPARE_FOR_PHRASES * (2 < plan.longest <= LONG_PHRASE)


def candidates(plan: Plan, shards: ShardsFor, allowed: Ints, count: int) -> Ints:
    """Best first, but a long phrase's come in passage order, with the passages just before.

    Like-sounding pairs are consulted only while they could still win a place.
    """
    wanted = list(_wanted(plan.query))
    slots = len({slot for each in wanted for slot in each.slots})
    for least, unread in ((ACCENT, NEAR), (FAR, 0.0)):
        found, scores = _best(shards, _probes(wanted, least), allowed, count)
        enough = plan.longest > LONG_PHRASE or scores[-1:].sum() >= SCALE * slots * np.log1p(
            unread / NOISE
        )
        if len(found) == count and enough:
            break
    if len(found) < count:
        found, _ = _best(shards, _probes(wanted, FAR, strays=True), allowed, count)
    if plan.longest > LONG_PHRASE:
        found = np.union1d(found, found[: count // 2] - 1)
    return found[allowed.take(found, mode="clip")] if len(allowed) else found


def _best(shards: ShardsFor, probes: Ints, allowed: Ints, wanted: int) -> tuple[Ints, Ints]:
    """Ties go to the later passage, so an earlier shard must beat the last place."""
    found, scores = np.zeros((2, 0), np.int64)
    scratch = np.zeros((3, SPAN), np.int32)
    for shard in reversed(shards(probes[:, 1])):
        floor = scores[-1] if len(scores) == wanted else 0
        more, theirs = postings.best_passages(shard, probes, GAINS, allowed, floor, scratch)
        if len(more) > wanted:
            kept = theirs >= np.partition(theirs, -wanted)[-wanted]
            more, theirs = more[kept], theirs[kept]
        found, scores = np.concatenate([found, more]), np.concatenate([scores, theirs])
        order = np.lexsort((-found, -scores))[:wanted]
        found, scores = found[order], scores[order]
    return found, scores
