"""A recording's lattices, one after another: joined, cut apart and stored."""

import io
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from sdr.common.time import Seconds
from sdr.lattice.lattice import NULL, Lattice, Pieces

SHORTEST_PART: Seconds = 20


def _own_labels(lattice: Lattice) -> Lattice:
    """The same lattice, with only the labels that its arcs use."""
    used, label = np.unique(np.r_[NULL, lattice.label], return_inverse=True)
    return replace(lattice, label=label[1:] - 1, labels=[lattice.labels[n] for n in used[1:]])


def join_lattices(lattices: Sequence[Lattice]) -> Lattice:
    """One lattice in which each part's last node is the next one's first."""
    if not lattices:
        whole, real = np.zeros(0, np.int64), np.zeros(0)
        pieces = Pieces(np.zeros(1, np.int64), whole, np.zeros((0, 2)))
        return Lattice(np.zeros(1), whole, whole, whole, real, real, pieces, [], 1.0)
    parts = list(map(_own_labels, lattices))
    nodes = np.cumsum([0, *(len(part.times) - 1 for part in parts)])
    labels = np.cumsum([0, *(len(part.labels) for part in parts)])
    lengths = np.concatenate([np.diff(part.pieces.first) for part in parts])
    shifted = list(zip(parts, nodes, labels, strict=False))
    return Lattice(
        np.concatenate([*(part.times[:-1] for part in parts), parts[-1].times[-1:]]),
        np.concatenate([part.source + node for part, node, _ in shifted]),
        np.concatenate([part.target + node for part, node, _ in shifted]),
        np.concatenate([np.where(p.label == NULL, NULL, p.label + n) for p, _, n in shifted]),
        np.concatenate([part.acoustic for part in parts]),
        np.concatenate([part.language for part in parts]),
        Pieces(
            np.r_[0, lengths.cumsum()],
            np.concatenate([part.pieces.syllable for part in parts]),
            np.concatenate([part.pieces.times for part in parts]),
        ),
        [label for part in parts for label in part.labels],
        parts[0].lm_weight,
    )


def split_lattice(lattice: Lattice) -> list[Lattice]:
    """The parts between nodes that every path visits, which changes no posterior."""
    nodes = np.arange(len(lattice.times))
    arcs_before = np.searchsorted(lattice.target, nodes, "right")
    lowest_source = np.minimum.accumulate(np.r_[lattice.source, len(nodes)][::-1])[::-1]
    cuts = [0]
    for node in np.flatnonzero(lowest_source[arcs_before] >= nodes)[1:].tolist():
        if lattice.times[node] - lattice.times[cuts[-1]] >= SHORTEST_PART or node == nodes[-1]:
            cuts.append(node)
    parts = []
    for first, last in pairwise(cuts):
        arcs = slice(arcs_before[first], arcs_before[last])
        offsets = lattice.pieces.first[arcs.start : arcs.stop + 1]
        own = slice(offsets[0], offsets[-1])
        part = replace(
            lattice,
            times=lattice.times[first : last + 1],
            source=lattice.source[arcs] - first,
            target=lattice.target[arcs] - first,
            label=lattice.label[arcs],
            acoustic=lattice.acoustic[arcs],
            language=lattice.language[arcs],
            pieces=Pieces(
                offsets - offsets[0], lattice.pieces.syllable[own], lattice.pieces.times[own]
            ),
        )
        parts.append(part)
    return parts


def pack_lattice(lattice: Lattice) -> bytes:
    lattice, buffer = _own_labels(lattice), io.BytesIO()
    np.savez_compressed(
        buffer,
        times=lattice.times,
        arcs=np.array([lattice.source, lattice.target, lattice.label], np.int32),
        scores=np.array([lattice.acoustic, lattice.language], np.float32),
        lengths=np.diff(lattice.pieces.first).astype(np.uint8),
        syllables=lattice.pieces.syllable.astype(np.int16),
        spans=np.round(lattice.pieces.times.T * 1000).astype(np.int32),
        labels=np.array(lattice.labels, str),
        lm_weight=lattice.lm_weight,
    )
    return buffer.getvalue()


def unpack_lattice(packed: bytes) -> Lattice:
    with np.load(io.BytesIO(packed)) as saved:
        source, target, label = saved["arcs"].astype(np.int64)
        acoustic, language = saved["scores"].astype(float)
        first = np.r_[0, saved["lengths"].cumsum(dtype=np.int64)]
        pieces = Pieces(first, saved["syllables"].astype(np.int64), saved["spans"].T / 1000)
        labels, weight, times = saved["labels"].tolist(), float(saved["lm_weight"]), saved["times"]
    # Compiled loops trust these numbers.
    if not ((source >= 0) & (source < target) & (target < len(times))).all():
        raise ValueError("a stored lattice is damaged")
    return Lattice(times, source, target, label, acoustic, language, pieces, labels, weight)
