"""The paper's vectors: one tf-idf vector a recording, of tonal syllables and fragments."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from indexer.query.terms import Plan, spoken
from sdr.common.arrays import Floats, Ints
from sdr.lattice.lattice import Lattice
from sdr.lattice.network import EMPTY, Network
from sdr.lm.fragments import SYLLABLE_KEYS
from sdr.lm.lexicon import LONGEST_UNIT, Lexicon, maximum_match, pack, unpack
from sdr.mandarin.pinyin import ANY_TONE
from sdr.mandarin.syllables import TONES, unspell


class Counts(NamedTuple):
    """Posteriors of terms, which may repeat. A term is known by its packed syllables."""

    keys: Ints
    posteriors: Floats


def network_counts(network: Network) -> Counts:
    arcs, crossings = network.arcs, network.crossings
    totals = np.bincount(arcs["syllable"], arcs["posterior"], EMPTY + 1)[:EMPTY]
    return Counts(np.r_[SYLLABLE_KEYS, crossings["key"]], np.r_[totals, crossings["posterior"]])


def path_counts(network: Network, terms: Ints) -> Counts:
    """Of the best path alone, with its fragments found by maximum matching."""
    path = network.sets["path"][network.sets["path"] < EMPTY].astype(np.int16)
    units = maximum_match(path, *Lexicon.of(terms))[0]
    keys = terms[np.r_[path, units[units >= EMPTY]]]
    return Counts(keys, np.ones(len(keys)))


def lattice_counts(lattices: Iterable[Lattice]) -> Counts:
    """A fragment's syllables count too, as they do in a network."""
    keys, posteriors = [np.zeros(0, np.int64)], [np.zeros(0)]
    for lattice in lattices:
        spellings = (s if 1 < len(s) <= LONGEST_UNIT else () for s in map(unspell, lattice.labels))
        keys += [SYLLABLE_KEYS[lattice.pieces.syllable], np.r_[pack(spellings), 0][lattice.label]]
        posteriors += [lattice.posteriors[lattice.piece_arcs], lattice.posteriors]
    return Counts(np.concatenate(keys), np.concatenate(posteriors))


def sparse_row(counts: Counts, terms: Ints) -> tuple[Ints, Floats]:
    """Columns and term frequencies."""
    order = np.argsort(terms)
    columns = order[np.searchsorted(terms[order], counts.keys).clip(max=len(terms) - 1)]
    known = terms[columns] == counts.keys
    totals = np.bincount(columns[known], counts.posteriors[known])
    return np.flatnonzero(totals), totals[totals > 0].astype(np.float32)


def paper_idf(frequency: Floats, total: int) -> Floats:
    """A recording counts as holding a term by its expected count, up to one."""
    return np.log((total + 1) / (frequency + 0.5))


class Vectors:
    def __init__(self, recordings: Iterable[tuple[int, Counts]], terms: Ints) -> None:
        from scipy import sparse

        rows = {number: sparse_row(counts, terms) for number, counts in recordings}
        self.recordings, self.syllables = np.array(list(rows), np.int64), unpack(terms)
        columns = np.concatenate([np.zeros(0, np.int64), *(row[0] for row in rows.values())])
        counts = np.concatenate([np.zeros(0, np.float32), *(row[1] for row in rows.values())])
        self.idf = paper_idf(np.bincount(columns, counts.clip(max=1), len(terms)), len(rows))
        offsets = np.cumsum([0, *(len(row[0]) for row in rows.values())])
        weights = (counts * self.idf[columns], columns, offsets)
        self.matrix: Any = sparse.csr_array(weights, shape=(len(rows), len(terms)))
        self.norms = np.sqrt(self.matrix.power(2).sum(1))

    def cosines(self, plan: Plan) -> Floats:
        vector = self._query_counts(plan) * self.idf
        return self.matrix @ vector / (self.norms * np.linalg.norm(vector) + 1e-30)

    def _query_counts(self, plan: Plan) -> Floats:
        """Each place in the query counts once for each length, shared among the terms that fit."""
        counts, lengths = np.zeros(len(self.syllables)), (self.syllables >= 0).sum(1)
        for span in plan.query.outermost:
            path = plan.query.likeliest(span.low, span.high)
            fits = np.zeros((len(path) + LONGEST_UNIT, EMPTY + 1))
            fits[:, -1] = 1  # the padding of a short term
            for place, edge in enumerate(path):
                for base, tone, weight in reversed(spoken(plan.query.edges[edge])):
                    tones = slice(None) if tone == ANY_TONE else tone - 1
                    fits[place, base * TONES : (base + 1) * TONES][tones] = weight
            for place in range(len(path)):
                fit = fits[place + np.arange(LONGEST_UNIT), self.syllables].prod(1)
                counts += fit / np.maximum(np.bincount(lengths, fit), 1)[lengths]
        return counts
