"""Chooses, from the postings, the passages that are worth scoring exactly."""

from functools import cache

import numpy as np

from indexer import postings
from indexer.likeness import ACCENT, FAR, NEAR, base_likeness
from indexer.postings import COUNTS, Segment, term_of
from indexer.terms import Plan, spoken
from sdr.units import Floats, Ints

LEVELS = 24  # a probe's weight is rounded to a power of two
NOISE = 2e-5  # an expected count that is worth nothing
STRAY_SYLLABLE = 0.02  # what a lone syllable's gain is worth beside a pair's
# As in ranking, a second occurrence adds little.
_WORTH = np.minimum(COUNTS, COUNTS**0.3) * 0.5 ** np.arange(LEVELS)[:, None]
GAINS = np.log1p(np.r_[_WORTH / NOISE, _WORTH * STRAY_SYLLABLE]).astype(np.float32)
LONG_PHRASE = 6  # syllables; it may begin well before the passage that holds most of it


@cache
def _like(base: int, least: float) -> list[tuple[int, float]]:
    row = base_likeness()[base]
    return [(other, float(row[other])) for other in np.flatnonzero(row >= least).tolist()]


def _probes(plan: Plan, least: float, lone_syllables: bool) -> Ints:
    """Pairs that meet at each node, with one side allowed to be as unlike as `least`."""
    rows = []
    edges = {ends: spoken(choices) for ends, choices in plan.query.edges.items()}
    for span in plan.query.outermost:
        inside = [(a, b) for a, b in edges if span.low <= a and b <= span.high]
        for start, node in inside:
            left = edges[start, node]
            optional = any(c.base is None for c in plan.query.edges.get((node, span.high), ()))
            if lone_syllables or (start == span.low and (node == span.high or optional)):
                for base, _, weight in left:
                    for other, like in _like(base, ACCENT * 0.99):
                        rows.append((-node, other, weight * like, lone_syllables))
            for right in (edges[ends] for ends in inside if ends[0] == node):
                plain = len(left) * len(right) <= 16
                for a, _, first in left:
                    for b, _, second in right:
                        pairs = {(a, b): 1.0}
                        if plain:
                            pairs |= {(x, b): like for x, like in _like(a, least)}
                            pairs |= {(a, x): like for x, like in _like(b, least)}
                        rows += [
                            (node, term_of(p), first * second * w, False) for p, w in pairs.items()
                        ]
    slot, term, weight, stray = np.array(sorted(rows)).T
    level = np.minimum(np.round(-np.log2(weight)), LEVELS - 1) + LEVELS * stray
    return np.array([slot, term, level], np.int64).T.copy()


def candidates(plan: Plan, segments: list[Segment], allowed: Ints, wanted: int) -> Ints:
    """Like-sounding pairs are consulted only while they could still win a place."""
    slots = max(plan.longest - 1, 1)
    for least, unread in ((ACCENT, NEAR), (FAR, 0.0)):
        probes = _probes(plan, least * 0.99, lone_syllables=False)
        found, scores = _best(segments, probes, allowed, wanted)
        if len(found) == wanted and (slots > 2 or scores[-1] >= slots * np.log1p(unread / NOISE)):
            break
    if len(found) < wanted:
        found, _ = _best(segments, _probes(plan, FAR * 0.99, lone_syllables=True), allowed, wanted)
    if plan.longest > LONG_PHRASE:
        found = np.union1d(found, found[: wanted // 2] - 1)
    return found[allowed[found]] if len(allowed) else found


def _best(segments: list[Segment], probes: Ints, allowed: Ints, wanted: int) -> tuple[Ints, Floats]:
    parts = [postings.best_passages(s, probes, GAINS, allowed, wanted) for s in segments]
    found, scores = map(np.concatenate, zip(*parts, strict=True))
    order = np.lexsort((-found, -scores))[:wanted]
    return found[order], scores[order]
