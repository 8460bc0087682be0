"""A lattice into a confusion network, by the five steps of the syllable-fragment paper (4.1).

The lattice scales its own scores. Whatever a set's syllables leave of one goes to its empty arc.
"""

from dataclasses import dataclass

import numpy as np

from sdr.common.arrays import Floats, Ints
from sdr.common.errors import MediaError
from sdr.common.time import nearest_frames
from sdr.lattice import clustering
from sdr.lattice.lattice import NULL, Lattice
from sdr.lattice.network import ARC, CROSSING, EMPTY, NO_CHARACTER, SET, Network
from sdr.lm.lexicon import BITS, LONGEST_UNIT
from sdr.mandarin.syllables import FINAL_OF, INITIAL_OF, TONES

MOST_ORDER_BITS = 1 << 31  # nodes times distinct arcs
MOST_PAIRS = 10_000_000  # of arcs that overlap in time
TONE_PRUNE = 100  # times `prune`, within a base: other bases are worth more than other tones
WEAKEST_CROSSING = 0.02


@dataclass(frozen=True)
class Alignment:
    """Which confusion set each of a lattice's syllables belongs to."""

    sets: Ints  # of each piece
    times: Floats  # of each set


def align(lattice: Lattice) -> Alignment:
    pieces = lattice.pieces
    if not len(pieces.syllable):
        return Alignment(np.zeros(0, np.int64), np.zeros((0, 2)))
    # Step 1. Each syllable keeps its fragment's whole posterior, or sets could not sum to one.
    links = lattice.links()
    posterior = lattice.posteriors[lattice.piece_arcs]
    # Step 2: a set for each start, end and label.
    ticks = np.round((pieces.times - pieces.times.min()) * 1000).astype(np.int64)
    keys = (ticks[:, 0] << 26 | ticks[:, 1]) << BITS | pieces.syllable
    _, example, groups = np.unique(keys, return_index=True, return_inverse=True)
    times, label, mass = (
        pieces.times[example],
        pieces.syllable[example],
        np.bincount(groups, posterior),
    )
    _check_size(int(links.target.max()), times)
    link_groups = np.where(links.piece == NULL, -1, groups[links.piece])
    before = clustering.precedence(links.source, links.target, link_groups, len(mass))
    after = clustering.close(before)
    # Steps 3 and 4: the same label by overlap, then different labels by sound. Two sets are as
    # alike as their likest arcs, so one sorted list of pairs gives the order of all merges. Only
    # arcs that share some time may merge, which the paper does not ask in step 4.
    first, second, overlap = clustering.overlapping_pairs(times)
    same = label[first] == label[second]
    likeness = np.where(same, overlap, _likeness(label[first], label[second]))
    order = np.argsort(-(likeness * mass[first] * mass[second]) - 2.0 * same)
    sets = clustering.merge(first[order], second[order], before, after)
    # A set takes the mean of its arcs' times, not their extremes, so that hits stay tight.
    weight = mass + 1e-30
    spans = np.array([np.bincount(sets, weight * edge) for edge in times.T]).T
    return Alignment(sets[groups], spans / np.bincount(sets, weight)[:, None])


def _check_size(nodes: int, times: Floats) -> None:
    pairs = (np.searchsorted(times[:, 0], times[:, 1] - 1e-6) - np.arange(len(times))).sum()
    if max(nodes, len(times)) * len(times) > MOST_ORDER_BITS or pairs > MOST_PAIRS:
        raise MediaError(
            f"its lattice is too dense, with {len(times):,} distinct syllable arcs; "
            "prune it, or write one lattice an utterance"
        )


def _likeness(first: Ints, second: Ints) -> Floats:
    """One minus the edit distance over initial, final and tone, as a share; never quite zero."""
    a, b = first // TONES, second // TONES
    alike = 1.0 * (INITIAL_OF[a] == INITIAL_OF[b]) + (FINAL_OF[a] == FINAL_OF[b])
    return (alike + (first % TONES == second % TONES) + 0.1) / 3.1


def posterior_table(lattice: Lattice, alignment: Alignment) -> Floats:
    """A row a set, and a column a syllable."""
    table = np.zeros((len(alignment.times), EMPTY), np.float32)
    posteriors = lattice.posteriors[lattice.piece_arcs].astype(np.float32)
    np.add.at(table.ravel(), alignment.sets * EMPTY + lattice.pieces.syllable, posteriors)
    return table


def build_network(
    table: Floats, lattice: Lattice, alignment: Alignment, prune: float = 0.0
) -> Network:
    """The network whose syllables' posteriors are `table`, which has a row a set.

    Bases under `prune` are dropped, though a set keeps its best unless it is nearly all empty. Weak
    tones are folded into their base's best tone. What is left of one becomes the empty arc, and
    each set is scaled to sum to one. Sets with no syllable left go, unless the lattice's best path
    runs through them. The lattice supplies that path and the crossing fragments.
    """
    count = len(table)
    toned = table.reshape(count, EMPTY // TONES, TONES)
    base_mass = toned @ np.ones(TONES, np.float32)
    empty = np.maximum(1 - base_mass.sum(1), 0)
    least = np.minimum(prune, 0.999 * base_mass.max(1, initial=0) + (empty > 1 - 2 * prune))
    row, base = np.nonzero(base_mass > least[:, None])
    tones = toned[row, base]
    weak = tones <= np.maximum(prune, min(TONE_PRUNE * prune, 0.1) * base_mass[row, base, None])
    folded, top = (tones * weak).sum(1), tones.argmax(1)
    tones[weak] = 0
    tones[np.arange(len(tones)), top] += folded
    pair, tone = np.nonzero(tones)
    path = np.full(count, EMPTY)
    best = lattice.best_pieces()
    path[alignment.sets[best]] = lattice.pieces.syllable[best]
    kept = (np.bincount(row, minlength=count) > 0) | (path != EMPTY)
    hollow = np.flatnonzero(kept & ((empty > max(prune, 1e-6)) | ~np.isin(np.arange(count), row)))
    row = np.r_[row[pair], hollow]
    posterior = np.r_[tones[pair, tone], np.maximum(empty[hollow], 1e-9)]
    order = np.lexsort((-posterior, row))
    arcs = np.zeros(len(row), ARC)
    arcs["syllable"] = np.r_[base[pair] * TONES + tone, np.full(len(hollow), EMPTY)][order]
    arcs["posterior"] = (posterior / np.bincount(row, posterior)[row])[order]
    sets = np.zeros(count, SET)
    frames = nearest_frames(alignment.times)
    sets["start"] = np.maximum.accumulate(frames[:, 0])
    sets["end"] = np.maximum(frames[:, 1], sets["start"] + 1)
    sets["size"], sets["path"] = np.bincount(row, minlength=count), path
    leader = base_mass.argmax(1)
    said = leader * TONES + toned[np.arange(count), leader].argmax(1)
    sets["said"], sets["character"] = np.where(empty > 0.5, EMPTY, said), NO_CHARACTER
    sets["guess"] = NO_CHARACTER
    numbers = np.where(kept, np.cumsum(kept) - 1, -1)
    return Network(sets[kept], arcs, _crossings(lattice, numbers[alignment.sets]))


def _crossings(lattice: Lattice, sets: Ints) -> np.ndarray:
    """Step 5: each fragment runs from its first syllable's set to its last one's."""
    first, lengths = lattice.pieces.first, np.diff(lattice.pieces.first)
    arcs = np.flatnonzero((lengths > 1) & (lengths <= LONGEST_UNIT) & (lattice.posteriors > 1e-5))
    keys = np.zeros(len(arcs), np.int64)
    for place in range(LONGEST_UNIT):
        syllables = lattice.pieces.syllable.take(first[arcs] + place, mode="clip")
        keys = keys << BITS | np.where(place < lengths[arcs], syllables + 1, 0)
    found = np.array([keys, sets[first[arcs + 1] - 1], sets[first[arcs]]])
    order = np.lexsort(found)
    found = found[:, order]
    starts = np.flatnonzero(np.diff(found, prepend=-2).any(0))
    crossings = np.zeros(len(starts), CROSSING)
    crossings["key"], crossings["last"], crossings["first"] = found[:, starts]
    crossings["posterior"] = np.add.reduceat(lattice.posteriors[arcs][order], starts)
    whole = (crossings["first"] >= 0) & (crossings["last"] >= 0)
    return crossings[whole & (crossings["posterior"] > WEAKEST_CROSSING)]


def collapse(lattice: Lattice, prune: float = 0.0) -> Network:
    alignment = align(lattice)
    return build_network(posterior_table(lattice, alignment), lattice, alignment, prune)
