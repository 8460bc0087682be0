import numpy as np
import pytest
from hypothesis import given

from sdr.lattice.chain import join_lattices, pack_lattice, split_lattice, unpack_lattice
from sdr.lattice.confusion import align, collapse
from sdr.lattice.network import EMPTY, spell_key
from sdr.lattice.slf import read_slf
from sdr.mandarin.syllables import spell
from tests.support import lattice_paths, lattices, write_lattice


@given(lattices())
def test_posteriors_agree_with_enumerating_every_path(lattice):
    expected = np.zeros(len(lattice.source))
    for arcs, _, chance in lattice_paths(lattice):
        expected[arcs] += chance
    assert lattice.posteriors == pytest.approx(expected)


@given(lattices())
def test_the_best_path_is_the_likeliest(lattice):
    paths, best = list(lattice_paths(lattice)), lattice.best_pieces().tolist()
    chance = max(chance for _, pieces, chance in paths if pieces == best)
    assert chance == pytest.approx(max(chance for *_, chance in paths))


@given(lattices())
def test_every_path_runs_through_the_sets_in_order(lattice):
    sets = align(lattice).sets
    for _, pieces, _ in lattice_paths(lattice):
        assert (np.diff(sets[pieces]) > 0).all()


@given(lattices())
def test_sets_sum_to_one_and_keep_each_syllables_expected_count(lattice):
    expected = np.zeros(EMPTY)
    for _, pieces, chance in lattice_paths(lattice):
        np.add.at(expected, lattice.pieces.syllable[pieces], chance)
    assert collapse(lattice).dense().sum(0)[:EMPTY] == pytest.approx(expected, abs=1e-4)
    for prune in (0, 0.05, 0.5):
        assert collapse(lattice, prune).dense().sum(1) == pytest.approx(1, abs=1e-5)


def test_rival_syllables_share_a_set_under_a_crossing_fragment(tmp_path):
    network = collapse(
        read_slf(write_lattice(tmp_path / "a.slf", "bei3jing1=0.6|bei4jing3=0.4 shi4"))
    )
    assert spell(network.arcs["syllable"]) == "bei3 bei4 jing1 jing3 shi4"
    assert network.sets["size"].tolist() == [2, 2, 1]
    crossings = {spell_key(k): (a, b, round(p, 2)) for a, b, k, p in network.crossings.tolist()}
    assert crossings == {"bei3jing1": (0, 1, 0.6), "bei4jing3": (0, 1, 0.4)}
    assert network.to_graph().number_of_edges() == 7


def test_a_fragment_likelier_than_the_best_arcs_together_wins_the_network_one_best(tmp_path):
    text = "fa3zhi4=0.4|ba1ma1=0.3|ba1shi4=0.2|ta1ma1=0.1"
    network = collapse(read_slf(write_lattice(tmp_path / "a.slf", text.replace("0.1", "0.15"))))
    assert spell(network.sets["said"]) == "ba1 ma1"
    assert spell(network.one_best()) == "fa3 zhi4"


def test_cutting_joining_and_packing_change_no_posterior(tmp_path):
    whole = read_slf(write_lattice(tmp_path / "a.slf", "ma1=0.7|ba1=0.3 shi4 +9 " * 6))
    parts = split_lattice(whole)
    assert len(parts) == 3
    again = join_lattices([unpack_lattice(pack_lattice(part)) for part in parts])
    assert again.posteriors == pytest.approx(whole.posteriors)
    assert again.pieces.times == pytest.approx(whole.pieces.times)
