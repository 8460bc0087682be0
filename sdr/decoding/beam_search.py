"""Viterbi beam search through segments, a lexicon and a language model, keeping a lattice.

A unit is a word of the language model: a syllable, a fragment, or a word in characters. The search
has three steps. `_shortlist` keeps each segment's likely syllables. `_spell` walks the lexicon from
each boundary, to find the units that those syllables can spell there. `_search` goes from boundary
to boundary, extends each surviving history by each such unit, and prunes by beam and by count.

A node is a boundary between segments together with a state of the language model. Every arc
between two surviving nodes is kept, not only the best one into each.
"""

from typing import NamedTuple

import numpy as np

from sdr.common.arrays import Floats, Ints
from sdr.common.compiled import compiled
from sdr.decoding.segments import Segments
from sdr.lattice.lattice import NULL, Lattice, Pieces
from sdr.lm.language import Language
from sdr.lm.lexicon import LONGEST_UNIT, Lexicon, narrow, unpack
from sdr.lm.ngram import ROOT, Trie, advance

STATES_PER_BEAM = 2  # nodes at a boundary, for each unit of beam
UNITS_PER_BEAM = 4  # units that may start at a boundary
SYLLABLES_PER_BEAM = 3  # syllables tried in a segment
LONGEST_SPAN = 8  # segments under one arc, counting empty ones
PRIOR_WEIGHT = 0.75  # of lm_weight; how much of the head's own language model is divided out
SYLLABLE_BONUS = 0.6  # of lm_weight


class Shortlists(NamedTuple):
    """The syllables worth trying in each segment, best first, with scores below the best."""

    syllables: Ints
    scores: Floats
    empty: Floats


class Spellings(NamedTuple):
    """The units that may start at each boundary: rows `first[b]` to `first[b + 1]`, best first."""

    first: Ints
    unit: Ints  # or NULL, for one empty segment
    end: Ints  # boundary
    score: Floats
    segments: Ints  # of each syllable, a byte each, counted from the unit's first


class GivenText(NamedTuple):
    """Characters that someone else has written. A row a segment."""

    characters: Ints  # code points
    costs: Floats  # of writing another
    opens: Ints  # whether a word must begin there


NO_TEXT = GivenText(np.zeros(0, np.uint32), np.zeros(0), np.zeros(0, bool))


def decode(
    segments: Segments,
    language: Language,
    log_prior: Floats,
    lm_weight: float,
    beam: float,
    given: GivenText = NO_TEXT,
) -> Lattice:
    """The lattice of the paths within `beam` of the best.

    The head gives posteriors, so `log_prior` is divided out to turn them towards likelihoods.
    """
    bonus = lm_weight * (SYLLABLE_BONUS - PRIOR_WEIGHT * log_prior)
    most = int(SYLLABLES_PER_BEAM * beam)
    shortlists = _shortlist(segments.syllables, segments.empty, bonus, beam, most)
    trie = language.ngram.trie
    written = language.characters if len(given.costs) else np.zeros((0, 0), np.uint32)
    unigrams = trie.log_probability[1:]
    spellings = _spell(shortlists, language.lexicon, unigrams, lm_weight, beam, given, written)
    boundary, source, target, row, lm = _search(spellings, trie, lm_weight, beam)
    label = np.r_[spellings.unit, NULL][row]
    syllables = unpack(np.where(label == NULL, 0, language.keys[label]))
    arc, place = np.nonzero(syllables >= 0)
    segment = boundary[source[arc]] + (spellings.segments[row[arc]] >> 8 * place) % 256
    first = np.r_[0, np.bincount(arc, minlength=len(row)).cumsum()]
    times = np.r_[segments.times[:, 0], segments.times[-1, 1]][boundary]
    pieces = Pieces(first, syllables[arc, place], segments.times[segment])
    acoustic = np.r_[spellings.score, 0][row]
    words = language.ngram.words
    return Lattice(times, source, target, label, acoustic, lm, pieces, words, lm_weight).within(
        beam
    )


@compiled
def _shortlist(
    syllables: Floats, empty: Floats, bonus: Floats, beam: float, most: int
) -> Shortlists:
    chosen, scores = np.zeros((len(empty), most), np.int64), np.full((len(empty), most), -np.inf)
    nothing = np.log(empty + 1e-300)
    for segment, row in enumerate(syllables):
        likely = np.flatnonzero(row > np.exp(-beam))
        likely = likely[np.argsort(-row[likely])[:most]]
        score = np.log(row[likely]) + bonus[likely]
        order = np.argsort(-score)
        best = max(score[order[0]], nothing[segment]) if len(order) else nothing[segment]
        chosen[segment, : len(order)] = likely[order]
        scores[segment, : len(order)] = score[order] - best
        nothing[segment] -= best
    return Shortlists(chosen, scores, nothing)


@compiled
def _spell(
    shortlists: Shortlists,
    lexicon: Lexicon,
    unigrams: Floats,
    lm_weight: float,
    beam: float,
    given: GivenText,
    written: Ints,
) -> Spellings:
    """The best units from each boundary, by a depth-first walk that needs no history.

    With a given text, `written` has each unit's characters.
    """
    count, most = len(shortlists.empty), int(UNITS_PER_BEAM * beam)
    keys, numbers = lexicon
    first, found = np.zeros(count + 1, np.int64), np.zeros((count * (most + 1), 3), np.int64)
    scores = np.zeros(len(found))
    for start in range(count):
        # Best first, by score and unigram: (promise, score, unit, end, segments).
        best = [(np.inf, shortlists.empty[start], NULL, start + 1, 0)]
        floor = -np.inf
        stack = [(0.0, start, 0, 0, len(keys), 0, 0)]
        while stack:
            score, segment, depth, low, high, prefix, places = stack.pop()
            if segment >= min(count, start + LONGEST_SPAN):
                continue
            if depth and len(written) and given.opens[segment]:
                continue
            if depth and score + shortlists.empty[segment] > max(-beam, floor):
                skipped = score + shortlists.empty[segment]
                stack.append((skipped, segment + 1, depth, low, high, prefix, places))
            places |= (segment - start) << 8 * depth
            for choice in range(shortlists.scores.shape[1]):
                total = score + shortlists.scores[segment, choice]
                if total < max(-beam, floor):
                    break
                syllable = shortlists.syllables[segment, choice]
                key, end, longer = narrow(keys, low, high, prefix, depth, syllable)
                while key < end and keys[key] == longer:
                    own = total
                    for letter in range(depth + 1 if len(written) else 0):
                        at = start + (places >> 8 * letter) % 256
                        other = written[numbers[key], letter] != given.characters[at]
                        own -= other * given.costs[at]
                    promise = own + lm_weight * unigrams[numbers[key]]
                    if promise > floor:
                        place = len(best)
                        while best[place - 1][0] < promise:
                            place -= 1
                        best.insert(place, (promise, own, numbers[key], segment + 1, places))
                        if len(best) > most + 1:
                            floor = best.pop()[0]
                    key += 1
                if key < end and depth + 1 < LONGEST_UNIT:
                    stack.append((total, segment + 1, depth + 1, key, end, longer, places))
        for row, (_, score, unit, end, places) in enumerate(best, first[start]):
            found[row, 0], found[row, 1], found[row, 2], scores[row] = unit, end, places, score
        first[start + 1] = first[start] + len(best)
    found, scores = found[: first[-1]], scores[: first[-1]]
    return Spellings(first, found[:, 0].copy(), found[:, 1].copy(), scores, found[:, 2].copy())


@compiled
def _search(
    spellings: Spellings, trie: Trie, lm_weight: float, beam: float
) -> tuple[Ints, Ints, Ints, Ints, Floats]:
    """Each node's boundary; each arc's source, target, row of `spellings` and language score."""
    count, most = len(spellings.first) - 1, int(STATES_PER_BEAM * beam)
    boundary, state = np.zeros(count * most + 2, np.int64), np.full(count * most + 2, ROOT)
    score, best = np.zeros(len(state)), np.full(count + 1, -np.inf)
    size = len(spellings.unit) * most + most
    source, row = np.empty(size, np.int32), np.empty(size, np.int32)
    reached, lm, total = np.empty(size, np.int32), np.empty(size), np.empty(size)
    # The arcs that end at each boundary form a linked list.
    latest, earlier = np.full(count + 1, -1), np.empty(size, np.int32)
    kept, target = np.empty(size, np.int64), np.empty(size, np.int64)
    first_node, nodes, arcs, survivors = 0, 1, 0, 0
    for start in range(count):
        for node in range(first_node, nodes):
            for choice in range(spellings.first[start], spellings.first[start + 1]):
                end, heard = spellings.end[choice], score[node] + spellings.score[choice]
                if heard < best[end] - beam:
                    continue
                language, after = 0.0, state[node]
                if spellings.unit[choice] != NULL:
                    language, after = advance(trie, after, spellings.unit[choice])
                heard += lm_weight * language
                if heard > best[end] - beam:
                    source[arcs], row[arcs], reached[arcs] = node, choice, after
                    lm[arcs], total[arcs], best[end] = language, heard, max(best[end], heard)
                    earlier[arcs], latest[end] = latest[end], arcs
                    arcs += 1
        arriving, arc = [], latest[start + 1]
        while arc >= 0:
            if total[arc] > best[start + 1] - beam:
                arriving.append(arc)
            arc = earlier[arc]
        candidates = np.array(arriving)
        ranks = _rank_states(reached[candidates], total[candidates])
        first_node, fresh = nodes, min(most, ranks.max() + 1)
        nodes += fresh
        boundary[first_node:nodes], score[first_node:nodes] = start + 1, -np.inf
        for rank in range(fresh):
            for arc in candidates[ranks == rank]:
                node = first_node + rank
                state[node], score[node] = reached[arc], max(score[node], total[arc])
                kept[survivors], target[survivors] = arc, node
                survivors += 1
    for node in range(first_node, nodes):
        source[arcs], row[arcs], lm[arcs] = node, -1, 0.0
        kept[survivors], target[survivors] = arcs, nodes
        arcs, survivors = arcs + 1, survivors + 1
    boundary[nodes], kept = count, kept[:survivors]
    sources = source[kept].astype(np.int64)
    return boundary[: nodes + 1], sources, target[:survivors], row[kept], lm[kept]


@compiled
def _rank_states(states: Ints, scores: Floats) -> Ints:
    """For each arc, the place of its state among all states by their best score."""
    size = 2 * len(states) + 1
    table, slots = np.full(size, -1), np.empty(len(states), np.int64)
    owners, best, count = np.empty(len(states), np.int64), np.full(len(states), -np.inf), 0
    for arc, state in enumerate(states):
        place = state % size
        while table[place] >= 0 and owners[table[place]] != state:
            place = (place + 1) % size
        if table[place] < 0:
            table[place], owners[count] = count, state
            count += 1
        slots[arc] = table[place]
        best[slots[arc]] = max(best[slots[arc]], scores[arc])
    ranks = np.empty(count, np.int64)
    ranks[np.argsort(-best[:count])] = np.arange(count)
    return ranks[slots]
