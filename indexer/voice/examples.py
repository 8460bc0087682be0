"""Query by example: subsequence dynamic time warping over posteriors."""

import numpy as np

from indexer.index.passage_arrays import PassageArrays
from indexer.query.parsing import parse
from indexer.query.similarity import base_likeness
from indexer.search.hits import Hit, Match, Results, make_hit
from indexer.search.searcher import Searcher
from indexer.store import passages, recordings
from indexer.voice.spoken_query import as_query
from sdr.common.arrays import Floats, Ints
from sdr.common.compiled import compiled
from sdr.common.errors import SdrError
from sdr.common.time import FRAME_RATE, Seconds
from sdr.lattice.network import EMPTY, Network
from sdr.mandarin.syllables import BASES, TONES

LONGEST_EXAMPLE: Seconds = 15
STRETCH = 4.0  # natural log; the cost of pairing a syllable with a second one


@compiled
def warp(costs: Floats, stay: Floats, leave_out: Floats) -> tuple[Floats, Ints]:
    """For each column, the cheapest warping of all rows that ends there, and where it starts.

    `stay` is the cost of passing a column without a new row, and `leave_out` the reverse.
    """
    rows, columns = costs.shape
    total, start = np.zeros(columns + 1), np.arange(columns + 1)
    for row in range(rows):
        above, above_start = total.copy(), start.copy()
        total[0] = above[0] + leave_out[row] + STRETCH
        for column in range(columns):
            cost = costs[row, column]
            total[column + 1], start[column + 1] = above[column] + cost, above_start[column]
            across = total[column] + min(stay[column], cost + STRETCH)
            if across < total[column + 1]:
                total[column + 1], start[column + 1] = across, start[column]
            down = above[column + 1] + min(leave_out[row], cost + STRETCH)
            if down < total[column + 1]:
                total[column + 1], start[column + 1] = down, above_start[column + 1]
    return total[1:], start[1:]


def _by_base(sets: Ints, syllables: Ints, posteriors: Floats, count: int) -> Floats:
    """A row a set, with the empty arc in the last column."""
    table = np.zeros((count, len(BASES) + 1), np.float32)
    np.add.at(table, (sets, syllables // TONES), posteriors)
    return table


def _stretch(network: Network, start: Seconds, end: Seconds) -> Network:
    middles = (network.sets["start"] + network.sets["end"]) / (2 * FRAME_RATE)
    return network.split(np.searchsorted(middles, [start, end]).tolist())[0]


def _best_warping(example: Floats, arrays: PassageArrays, passage: int) -> tuple[float, int, int]:
    """Its cost, first step and last step."""
    first, own, end = arrays.bounds[passage].tolist()
    steps, end = arrays.steps, min(end, own + 2 * len(example))
    offsets = steps.first_arc[first : end + 1]
    arcs, sets = slice(offsets[0], offsets[-1]), np.repeat(np.arange(end - first), np.diff(offsets))
    table = _by_base(sets, steps.syllable[arcs], steps.posterior[arcs], end - first)
    # With roots (Bhattacharyya), a doubtful sound is as like itself as a sure one.
    alike = np.sqrt(example[:, :-1]) @ base_likeness() @ np.sqrt(table[:, :-1]).T
    empties = (-np.log(each[:, -1] + 1e-4) for each in (table, example))
    totals, starts = warp(-np.log(alike.clip(1e-5, 1)), *empties)
    last = int(np.where(starts < own - first, totals, np.inf).argmin())
    return float(totals[last]), first + min(int(starts[last]), last), first + last


def search_like(
    searcher: Searcher,
    name: str | int,
    start: Seconds,
    end: Seconds,
    limit: int = 10,
    track: int = 0,
) -> Results:
    """Where else a stretch of a recording is heard: the best place in each candidate passage."""
    if not 0 < end - start <= LONGEST_EXAMPLE:
        raise SdrError(
            f"An example must end after it starts, and last at most {LONGEST_EXAMPLE} seconds."
        )
    with searcher.database.reading() as db:
        source = recordings.get(db, name)
        marked = _stretch(passages.network(db, source.id, track, start, end), start, end)
        query = parse(as_query(marked))
        example = _by_base(
            marked.arc_sets, marked.arcs["syllable"], marked.arcs["posterior"], len(marked)
        )
        size = max(int((marked.sets["said"] != EMPTY).sum()), 2)
        scored = searcher.ranking(db, "default").score(
            db, searcher.plan(db, query), limit + 1, None
        )
        term, hits, warped = scored.plan.terms[0], list[Hit](), list[Hit]()
        for found, passage in scored.read(db, scored.best(limit + 20)):
            cost, first, last = _best_warping(example, found, passage)
            recording = recordings.get(db, int(found.recordings[passage]))
            sure = float(np.exp(-2 * cost / size))
            match = Match(1, first, last, sure, term)
            warped.append(make_hit(recording, found, passage, match, sure, sure))
        for hit in sorted(warped, key=lambda hit: -hit.score):
            taken = [
                (source.id, track, start, end),
                *((h.recording_id, h.track, h.start, h.end) for h in hits),
            ]
            if not any(hit.overlaps(*stretch) for stretch in taken):
                hits.append(hit)
    return Results(query.text, " ".join(query.shown), [], None, hits[:limit])
