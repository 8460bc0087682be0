"""Immutable segments of postings: for each toneless syllable and pair, where it may have been said.

A posting is three bytes: a passage's number within its segment, and its expected count on a log
scale. Postings only choose candidates. Exact scores come from the stored networks.
"""

import mmap
import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from indexer.evidence import Evidence, Links
from sdr.compiled import checked, compiled
from sdr.network import EMPTY
from sdr.syllables import BASES, TONES
from sdr.units import Floats, Ints

BASE_COUNT = len(BASES)
TERM_COUNT = BASE_COUNT * (BASE_COUNT + 1)
SPAN = 1 << 16  # passage numbers in a segment
RUN_ON = 12  # sets of the next passage that count too, for phrases that straddle
WEAKEST_PAIR, WEAKEST_SYLLABLE = 0.01, 0.2  # expected counts
CODES_AN_OCTAVE = 16
COUNTS = (2 ** (np.arange(256) / CODES_AN_OCTAVE - 8)).astype(np.float32)
MAGIC = b"sdrpost1"


def term_of(bases: Sequence[int]) -> int:
    return bases[0] if len(bases) == 1 else (bases[0] + 1) * BASE_COUNT + bases[1]


class Segment(NamedTuple):
    first: int  # the passage that is number 0
    terms: Ints  # sorted
    offsets: Ints  # one more than there are terms
    passages: Ints
    codes: Ints

    def write(self, path: Path) -> None:
        with path.open("wb") as file:
            file.write(MAGIC + np.array([self.first, len(self.terms), len(self.codes)], "<i8").data)
            for array in self[1:]:
                file.write(np.ascontiguousarray(array).data)
            file.flush()
            os.fsync(file.fileno())

    @classmethod
    def read(cls, path: Path) -> "Segment":
        with path.open("rb") as file:
            data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        if data[: len(MAGIC)] != MAGIC:
            raise ValueError("not a segment")
        first, terms, postings = np.frombuffer(data, "<i8", 3, len(MAGIC)).tolist()
        arrays, offset = [], len(MAGIC) + 24
        for dtype, count in (
            ("<u4", terms),
            ("<u4", terms + 1),
            ("<u2", postings),
            ("u1", postings),
        ):
            arrays.append(np.frombuffer(data, dtype, count, offset))
            offset += arrays[-1].nbytes
        return cls(first, *arrays)


def _sealed(first: int, sizes: Ints, passages: Ints, codes: Ints) -> Segment:
    terms = np.flatnonzero(sizes)
    arrays = terms.astype("<u4"), np.r_[0, sizes[terms].cumsum()].astype("<u4"), passages, codes
    for array in arrays:
        array.flags.writeable = False  # like mapped ones, so that one compiled loop serves both
    return Segment(first, *arrays)


def build(evidence: Evidence) -> Segment:
    first = int(evidence.passages[0])
    return _sealed(first, *_invert(evidence.links, evidence.bounds, evidence.passages - first))


def merge(segments: Sequence[Segment]) -> Segment:
    """They must be in order, and span at most SPAN passages."""
    sizes = np.zeros(TERM_COUNT, np.int64)
    for segment in segments:
        sizes[segment.terms] += np.diff(segment.offsets)
    free = sizes.cumsum() - sizes
    passages, codes = np.empty(sizes.sum(), "<u2"), np.empty(sizes.sum(), "u1")
    for segment in segments:
        _append(segment, segment.first - segments[0].first, free, passages, codes)
    return _sealed(segments[0].first, sizes, passages, codes)


@checked
def _append(segment: Segment, shift: int, free: Ints, passages: Ints, codes: Ints) -> None:
    _, terms, offsets, own_passages, own_codes = segment
    for place, term in enumerate(terms):
        for posting in range(offsets[place], offsets[place + 1]):
            passages[free[term]] = own_passages[posting] + shift
            codes[free[term]] = own_codes[posting]
            free[term] += 1


@compiled
def _count_terms(links: Links, first: int, end: int, counts: Floats) -> list[int]:
    """Adds a passage's expected counts to `counts`, and lists the terms that it touched."""
    touched = [0 for _ in range(0)]
    now, before = np.zeros(BASE_COUNT, np.float32), np.zeros(BASE_COUNT, np.float32)
    recent = [0 for _ in range(0)]  # the bases that may have been the last one said
    for link in range(first, end):
        empty, present = 0.0, []
        for arc in range(links.first_arc[link], links.first_arc[link + 1]):
            base = links.syllable[arc] // TONES
            if links.syllable[arc] == EMPTY:
                empty = links.posterior[arc]
            elif links.posterior[arc] > WEAKEST_PAIR / 4:
                if now[base] == 0:
                    present.append(base)
                now[base] += links.posterior[arc]
        for base in present:
            if counts[base] == 0:
                touched.append(base)
            counts[base] += now[base]
            for earlier in recent:
                if before[earlier] * now[base] > WEAKEST_PAIR / 4:
                    term = (earlier + 1) * BASE_COUNT + base
                    if counts[term] == 0:
                        touched.append(term)
                    counts[term] += before[earlier] * now[base]
        for earlier in recent:
            before[earlier] *= empty if before[earlier] * empty > WEAKEST_PAIR / 4 else 0
        recent = [earlier for earlier in recent if before[earlier] > 0]
        for base in present:
            if before[base] == 0:
                recent.append(base)
            before[base] += now[base]
            now[base] = 0
    return touched


@compiled
def _invert(links: Links, bounds: Ints, numbers: Ints) -> tuple[Ints, Ints, Ints]:
    counts, sizes = np.zeros(TERM_COUNT, np.float32), np.zeros(TERM_COUNT, np.int64)
    found = []
    for passage in range(len(bounds)):
        first, own, end = bounds[passage]
        for term in _count_terms(links, first, min(end, own + RUN_ON), counts):
            if counts[term] >= (WEAKEST_SYLLABLE if term < BASE_COUNT else WEAKEST_PAIR):
                code = min(round((np.log2(counts[term]) + 8) * CODES_AN_OCTAVE), 255)
                found.append(term << 24 | numbers[passage] << 8 | code)
                sizes[term] += 1
            counts[term] = 0
    free = sizes.cumsum() - sizes
    passages, codes = np.empty(len(found), np.uint16), np.empty(len(found), np.uint8)
    for posting in found:
        term = posting >> 24
        passages[free[term]], codes[free[term]] = posting >> 8 & 0xFFFF, posting & 0xFF
        free[term] += 1
    return sizes, passages, codes


@compiled
def _postings(segment: Segment, term: int) -> tuple[Ints, Ints]:
    place = np.searchsorted(segment.terms, term)
    first = end = 0
    if place < len(segment.terms) and segment.terms[place] == term:
        first, end = segment.offsets[place], segment.offsets[place + 1]
    return segment.passages[first:end], segment.codes[first:end]


@compiled
def soft_frequencies(segment: Segment, terms: Ints) -> Ints:
    """The expected number of passages that hold each term, in 256ths so that sums are exact."""
    shares = np.minimum(COUNTS * 256, 256).astype(np.int64)
    totals = np.zeros(len(terms), np.int64)
    for place, term in enumerate(terms):
        for code in _postings(segment, term)[1]:
            totals[place] += shares[code]
    return totals


@compiled
def best_passages(
    segment: Segment, probes: Ints, gains: Floats, allowed: Ints, wanted: int
) -> tuple[Ints, Floats]:
    """The passages with the highest sums, over the query's slots, of their best gain in each.

    A probe is a slot, a term and a row of `gains`, sorted by slot. `allowed` is empty, or has a
    flag for every passage.
    """
    total, in_slot = np.zeros(SPAN, np.float32), np.zeros(SPAN, np.float32)
    touched, count, opened = np.empty(SPAN, np.int64), 0, 0
    for probe in range(len(probes)):
        passages, codes = _postings(segment, probes[probe, 1])
        gain = gains[probes[probe, 2]]
        for posting, passage in enumerate(passages):
            if gain[codes[posting]] > in_slot[passage]:
                if total[passage] == 0:
                    touched[count] = passage
                    count += 1
                total[passage] += gain[codes[posting]] - in_slot[passage]
                in_slot[passage] = gain[codes[posting]]
        if probe + 1 < len(probes) and probes[probe + 1, 0] != probes[probe, 0]:
            for done in range(opened, probe + 1):
                for passage in _postings(segment, probes[done, 1])[0]:
                    in_slot[passage] = 0
            opened = probe + 1
    found = touched[:count]
    if len(allowed):
        found = found[allowed[np.minimum(found + segment.first, len(allowed) - 1)]]
    scores = total[found]
    if len(found) > wanted:
        kept = scores >= np.partition(scores, len(found) - wanted)[len(found) - wanted]
        found, scores = found[kept], scores[kept]
    return found + segment.first, scores
