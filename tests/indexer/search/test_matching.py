import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from indexer.index import passage_arrays
from indexer.query.pattern import Pattern
from indexer.search.matching import expected_counts
from sdr.lattice.confusion import collapse
from sdr.lattice.network import EMPTY
from sdr.mandarin.syllables import NUMBERS
from tests.indexer.support import chatter, small, stored_form
from tests.support import (
    ALPHABET,
    PACE,
    expected_count,
    found,
    lattice_paths,
    lattices,
    network_paths,
)

phrases = st.lists(st.sampled_from(ALPHABET), min_size=1, max_size=3)


def counted(stored, phrase):
    """With no smoothing."""
    size, weights = len(phrase), np.zeros((EMPTY + 1, len(phrase) + 1), np.float32)
    weights[[NUMBERS[name] for name in phrase], range(size)] = weights[EMPTY, size] = 1
    pattern = Pattern(np.arange(size), np.arange(size) + 1, np.zeros(size), weights)
    return expected_counts(stored.steps, stored.bounds, pattern, np.array([[0, size]]), 9).sum()


@given(lattices(), phrases)
def test_counts_in_a_lattice_agree_with_enumerating_every_path(lattice, phrase):
    paths = [
        (lattice.pieces.syllable[p].tolist(), chance) for _, p, chance in lattice_paths(lattice)
    ]
    count = counted(passage_arrays.of_lattices([(1, lattice)]), phrase)
    assert count == pytest.approx(expected_count(paths, phrase), abs=1e-5)


@given(small, phrases)
def test_counts_in_a_stored_network_agree_with_enumerating_every_path(lattice, phrase):
    network, stored = stored_form(lattice)
    assert network.dense() == pytest.approx(collapse(lattice).dense(), abs=0.02)
    assert counted(stored, phrase) == pytest.approx(
        expected_count(network_paths(network), phrase), abs=1e-5
    )


def test_the_recognizers_second_choice_is_found_and_order_matters(planted):
    archive = planted(
        {"doubt": "fei1=0.6|bei3=0.4 jing1", "sure": "bei3 jing1", "bag": "jing1 ta1 bei3"}
    )
    sure, doubt, bag = archive.search("beijing")
    assert [hit.recording for hit in (sure, doubt, bag)] == ["sure", "doubt", "bag"]
    assert sure.confidence > 0.8 > doubt.confidence > 0.15 > 0.01 > bag.confidence


def test_a_phrase_steps_over_a_mostly_empty_set_but_not_a_long_pause(planted):
    archive = planted({"step": "bei3 !NULL=0.9|a1=0.1 jing1", "pause": "bei3 +20 jing1"})
    assert found(archive, "beijing") == ["step"]


def test_a_phrase_is_found_wherever_it_falls_among_passages(planted, any_size):
    words = chatter(0, 6000)
    archive = planted({"long": " ".join(words)})
    for size in (4, 25):
        for first in range(140, 320, 3):
            hits = [h for h in archive.search(" ".join(words[first : first + size])) if h.likely]
            expected = pytest.approx((first * PACE, (first + size) * PACE), abs=0.03)
            assert [(hit.start, hit.end) for hit in hits] == [expected]
