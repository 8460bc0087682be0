from itertools import groupby, product

import numpy as np
import pytest

from sdr.acoustic.head import Emissions
from sdr.decoding import beam_search, segments
from sdr.decoding.beam_search import decode
from sdr.decoding.segments import Segments, find_segments
from sdr.lattice.confusion import collapse
from sdr.lattice.network import EMPTY
from sdr.lm.kneser_ney import estimate
from sdr.lm.language import Language
from sdr.mandarin.syllables import BASES, NUMBERS, TONES, spell, unspell
from tests.support import lattice_paths

WORDS = ["ba1", "ma1", "ba1ma1"]


def emissions(rows):
    bases = np.pad(np.array(rows, np.float32), ((0, 0), (0, len(BASES) - len(rows[0]))))
    return Emissions(bases, 1 - bases.sum(1), np.eye(TONES, dtype="f4")[[0] * len(rows)])


def test_a_segments_scores_sum_every_alignment_of_one_syllable(monkeypatch):
    monkeypatch.setattr(segments, "SHARPNESS", 1)
    rows = [[0.5, 0.02], [0.6, 0.05], [0.1, 0.01]]
    totals = dict.fromkeys([(), (0,), (1,)], 0.0)
    for states in product(range(3), repeat=3):
        said = tuple(state for state, _ in groupby(states) if state != 2)
        if said in totals:
            totals[said] += np.prod(
                [[*row, 1 - sum(row)][s] for row, s in zip(rows, states, strict=True)]
            )
    found = find_segments(emissions(rows), np.arange(3), slice(0, 3))
    scores = [found.empty[0], found.syllables[0, 0], found.syllables[0, TONES]]
    assert scores == pytest.approx(np.array(list(totals.values())) / sum(totals.values()), rel=1e-4)


def test_neighbouring_syllables_and_repeats_stay_apart_at_their_times():
    rows = [[0.99, 0], [0, 0.99], [0, 0.99], [0, 0], [0, 0.99], [0, 0], [0.99, 0]]
    found = find_segments(emissions(rows), np.array([0, 1, 2, 3, 4, 100, 101]), slice(0, 7))
    assert (found.syllables.argmax(1) // TONES).tolist() == [0, 1, 1, 0]
    assert (found.times.ravel()[1:] >= found.times.ravel()[:-1]).all()
    assert found.times[3, 0] <= 101 / 25 < found.times[3, 1]


@pytest.fixture
def heard():
    table = np.zeros((3, EMPTY), np.float32)
    table[:, [NUMBERS["ba1"], NUMBERS["ma1"]]] = [[0.6, 0.3], [0.2, 0.1], [0.5, 0.45]]
    return Segments(table, 1 - table.sum(1, dtype=float), np.array([[0, 1], [1, 2], [2, 3]]) * 5)


@pytest.fixture
def language():
    return Language.of_pinyin(
        estimate(np.array([2, 2, 0, 2, 1, 2, 2] * 9), np.array([0]), WORDS, (1, 1))
    )


def test_a_wide_beam_keeps_every_path_with_its_true_scores(heard, language):
    prior = np.full(
        EMPTY, beam_search.SYLLABLE_BONUS / beam_search.PRIOR_WEIGHT
    )  # so that no bonus is left
    lattice, seen, ratios = decode(heard, language, prior, 0.8, 25), set(), []
    for arcs, pieces, _ in lattice_paths(lattice):
        words = [WORDS[label] for label in lattice.label[arcs] if label >= 0]
        places = np.round(lattice.pieces.times[pieces, 0] / 0.2).astype(int)
        assert [s for word in words for s in unspell(word)] == lattice.pieces.syllable[
            pieces
        ].tolist()
        chances = heard.empty.copy()
        chances[places] = heard.syllables[places, lattice.pieces.syllable[pieces]]
        ratios.append(lattice.acoustic[arcs].sum() - np.log(chances).sum())
        if words:
            first = language.ngram.levels[0].log_probability[WORDS.index(words[0])]
            expected = first + language.ngram.log_probability(words)
            assert lattice.language[arcs].sum() == pytest.approx(expected, abs=1e-4)
        seen.add((*words, *places))
    assert len(seen) == 27 + 7  # three choices a segment, and seven ways to place the fragment
    assert np.ptp(ratios) < 1e-5


def test_the_language_model_settles_a_doubt(heard):
    language = Language.of_pinyin(estimate(np.array([0, 1] * 30), np.array([0]), WORDS[:2], (1,)))
    prior = np.full(EMPTY, np.log(0.5))
    said = [collapse(decode(heard, language, prior, weight, 10)).sets["said"] for weight in (0, 1)]
    assert [spell(each[each != EMPTY]) for each in said] == ["ba1 ba1", "ba1 ma1"]
