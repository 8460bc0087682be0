"""Passages as flat arrays of steps, the one form in which phrases are counted.

A step is a confusion set, or one syllable of a lattice. Networks, lattices and one-best transcripts
all take this form, so they are ranked by the same code.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from indexer.store import passages as stored_passages
from indexer.store import tracks as stored_tracks
from indexer.store.passage_coding import STORED_ARC, STORED_SET, WEIGHTS
from indexer.store.passages import PassageRow
from indexer.store.snapshot import Snapshot
from sdr.common.arrays import Floats, Ints
from sdr.common.compiled import checked, compiled
from sdr.common.errors import SdrError
from sdr.common.time import FRAME_RATE, Frames
from sdr.lattice.chain import unpack_lattice
from sdr.lattice.lattice import NULL, Lattice
from sdr.lattice.network import EMPTY

LONG_PAUSE: Frames = 3 * FRAME_RATE
ACROSS_A_PAUSE = 0.02  # what a phrase keeps of its weight


class Steps(NamedTuple):
    """In topological order. Posteriors are given that a path has reached the step's source."""

    source: Ints
    target: Ints
    reach: Floats  # the chance that a path reaches its source
    onward: Floats  # what a phrase keeps by going on from here
    first_arc: Ints  # one more than there are steps
    syllable: Ints  # of each arc
    posterior: Floats


@dataclass(frozen=True)
class PassageArrays:
    """Some passages, laid end to end."""

    steps: Steps
    # A row a passage: its first step, the end of its own steps, and the end of those that a phrase
    # which starts in it may run on into.
    bounds: Ints
    passages: Ints
    recordings: Ints
    tracks: Ints
    certainty: Floats  # the mean posterior of its best arcs
    stored_sets: np.ndarray  # one a step, for networks
    origins: Ints  # the frame that each one's time counts from

    def only(self, passages: Ints) -> "PassageArrays":
        """The same steps, with the rows of these passages alone."""
        rows = np.searchsorted(self.passages, np.sort(passages))
        own = ("bounds", "passages", "recordings", "tracks", "certainty")
        return replace(self, **{name: getattr(self, name)[rows] for name in own})

    def frames(self, first: Ints, last: Ints) -> tuple[Ints, Ints]:
        """When each first step starts, and each last one ends."""
        starts, lengths = self.stored_sets["start"], self.stored_sets["length"]
        return self.origins[first] + starts[first], self.origins[last] + starts[last] + lengths[
            last
        ]


def of_passages(
    rows: Sequence[PassageRow], wanted: Ints | None = None, run_on: int = 0
) -> PassageArrays:
    """`rows` are in order of id. Of those not `wanted`, only the first `run_on` sets are read."""
    ids, recordings, tracks, starts = np.array([row[:4] for row in rows], np.int64).reshape(-1, 4).T
    sizes = np.array([(len(row.sets), len(row.arcs)) for row in rows], np.int64).reshape(-1, 2)
    whole = np.ones(len(rows), bool) if wanted is None else np.isin(ids, wanted, kind="sort")
    counts = np.where(whole, sizes[:, 0], run_on * STORED_SET.itemsize).clip(max=sizes[:, 0])
    try:
        kept = b"".join(
            [row.sets[:count] for row, count in zip(rows, counts.tolist(), strict=True)]
        )
        sets = np.frombuffer(kept, STORED_SET)
        arcs = np.frombuffer(b"".join([row.arcs for row in rows]), STORED_ARC)
        counts //= STORED_SET.itemsize
        origins = np.repeat(starts, counts)
        steps = _expand(sets, arcs, counts, sizes[:, 1] // STORED_ARC.itemsize, origins)
    except (ValueError, IndexError) as error:
        raise SdrError("A stored network is damaged; index its recording again.") from error
    bounds = np.empty((len(rows), 3), np.int64)
    bounds[:, 1] = bounds[:, 2] = ends = counts.cumsum()
    bounds[:, 0] = ends - counts
    same_track = (np.diff(recordings) == 0) & (np.diff(tracks) == 0)
    bounds[:-1, 2] += counts[1:] * (same_track & (np.diff(ids) == 1))
    certainty = _certainty(steps, bounds[whole])
    return PassageArrays(
        steps, bounds[whole], ids[whole], recordings[whole], tracks[whole], certainty, sets, origins
    )


def load_all(db: Snapshot) -> PassageArrays:
    return of_passages(list(stored_passages.every(db)))


def load(
    db: Snapshot, wanted: Ints, run_on: int, goes_on: Callable[[PassageArrays], Ints] | None = None
) -> PassageArrays:
    """The passages with these ids, each with `run_on` sets of the next.

    `goes_on` saves reading: given the passages alone, it flags those that need their next.
    """
    rows = list(stored_passages.with_ids(db, wanted.tolist()))
    continued = wanted
    if goes_on:
        alone = of_passages(rows)
        continued = alone.passages[goes_on(alone)]
        if not len(continued):
            return alone
    rows += stored_passages.with_ids(db, list({*(continued + 1).tolist()} - {*wanted.tolist()}))
    return of_passages(sorted(rows), wanted, run_on)


@compiled
def arcs_of(first_arc: Ints, step: int) -> range:
    """Unsigned, which spares every use a test for a negative index."""
    return range(np.uint64(first_arc[step]), np.uint64(first_arc[step + 1]))


@compiled
def _expand(
    sets: np.ndarray, arcs: np.ndarray, set_counts: Ints, arc_counts: Ints, origins: Ints
) -> Steps:
    first_arc = np.zeros(len(sets) + 1, np.int64)
    for step in range(len(sets)):
        first_arc[step + 1] = first_arc[step] + sets[step]["size"]
    syllable, posterior = np.empty(first_arc[-1], np.int16), np.empty(first_arc[-1], np.float32)
    onward = np.ones(len(sets), np.float32)
    step = stored = 0
    for passage, count in enumerate(set_counts):
        first = first_arc[step]
        if step + count > len(sets) or first_arc[step + count] - first > arc_counts[passage]:
            raise ValueError("its sets have more arcs than are stored")
        own = arcs[stored : stored + first_arc[step + count] - first]
        heard, shares = syllable[first:], posterior[first:]
        for arc in range(len(own)):
            heard[arc], shares[arc] = min(own[arc]["syllable"], EMPTY), WEIGHTS[own[arc]["code"]]
        for _ in range(count):
            total = np.float32(0)
            for arc in arcs_of(first_arc, step):
                total += posterior[arc]
            scale = np.float32(1) / max(total, np.float32(1))
            for arc in arcs_of(first_arc, step):
                posterior[arc] *= scale
            if step:
                ended = origins[step - 1] + sets[step - 1]["start"] + sets[step - 1]["length"]
                if origins[step] + sets[step]["start"] > ended + LONG_PAUSE:
                    onward[step - 1] = ACROSS_A_PAUSE
            step += 1
        stored += arc_counts[passage]
    nodes = np.arange(len(sets) + 1)
    reach = np.ones(len(sets), np.float32)
    return Steps(nodes[:-1], nodes[1:], reach, onward, first_arc, syllable, posterior)


@checked
def _certainty(steps: Steps, bounds: Ints) -> Floats:
    certainty = np.ones(len(bounds))
    for passage in range(len(bounds)):
        total, count = 1.0, 1
        for best in steps.first_arc[bounds[passage, 0] : bounds[passage, 1]]:
            if best < len(steps.syllable) and steps.syllable[best] != EMPTY:
                total, count = total + steps.posterior[best], count + 1
        certainty[passage] = total / count
    return certainty


def one_best(networks: PassageArrays) -> PassageArrays:
    """The same passages with only the lattice's best path in them."""
    path = networks.stored_sets["path"].clip(max=EMPTY).astype(np.int16)
    certain = networks.steps._replace(
        first_arc=np.arange(len(path) + 1), syllable=path, posterior=np.ones(len(path), np.float32)
    )
    return replace(networks, steps=certain)


def of_lattices(lattices: Iterable[tuple[int, Lattice]]) -> PassageArrays:
    """Each lattice, given with its recording, is a passage."""
    parts, recordings, nodes = [], [], 0
    for recording, lattice in lattices:
        source, target, piece, posterior = lattice.links()
        reach = np.bincount(source, posterior)[source]
        syllable = np.where(piece == NULL, EMPTY, np.r_[lattice.pieces.syllable, 0][piece])
        given = posterior / np.maximum(reach, 1e-300)
        parts.append((source + nodes, target + nodes, reach, syllable, given))
        recordings.append(recording)
        nodes += target.max() + 1
    source, target, reach, syllable, given = map(np.concatenate, zip(*parts, strict=True))
    ends = np.cumsum([len(part[0]) for part in parts])
    steps = Steps(
        source,
        target,
        reach.astype(np.float32),
        np.ones(len(source), np.float32),
        np.arange(len(source) + 1),
        syllable.astype(np.int16),
        given.astype(np.float32),
    )
    bounds = np.c_[np.r_[0, ends[:-1]], ends, ends]
    no_sets = np.zeros(0, STORED_SET), np.zeros(0, np.int64)
    numbers, certainty = np.arange(len(parts)), np.ones(len(parts))
    return PassageArrays(
        steps, bounds, numbers, np.array(recordings), 0 * numbers, certainty, *no_sets
    )


def kept_lattices(db: Snapshot, recording: int) -> Iterator[Lattice]:
    return map(unpack_lattice, stored_tracks.lattices(db, recording))


def load_lattices(db: Snapshot) -> PassageArrays:
    """Every kept lattice, trusted as far as its recording's networks are."""
    networks = load_all(db)
    numbers, owner, count = np.unique(networks.recordings, return_inverse=True, return_counts=True)
    found = of_lattices((n, each) for n in numbers.tolist() for each in kept_lattices(db, n))
    certainty = np.bincount(owner, networks.certainty) / count
    return replace(found, certainty=certainty[np.searchsorted(numbers, found.recordings)])
