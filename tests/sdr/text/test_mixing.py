import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sdr.lattice.confusion import collapse
from sdr.lattice.network import EMPTY, Source
from sdr.lattice.slf import read_slf
from sdr.mandarin.pieces import read_pieces
from sdr.mandarin.syllables import NUMBERS
from sdr.text.align import align
from sdr.text.mixing import AlignedText, Trust, mix
from sdr.text.tokens import characters
from tests.support import lattices, write_lattice


def mixed(network, text):
    pieces = read_pieces(text)
    return mix(network, AlignedText(pieces, align(network, pieces), Source.SCRIPT), Trust(0.6, 0.2))


def test_a_text_takes_its_share_and_what_was_heard_keeps_the_rest(tmp_path):
    lattice = read_slf(write_lattice(tmp_path / "a.slf", "bei3 jin1 e4 huan1 ni3"))
    network, tokens = mixed(collapse(lattice), "“北京，欢迎你！”")
    table = network.dense()
    assert table[1, [NUMBERS["jing1"], NUMBERS["jin1"]]] == pytest.approx([0.6, 0.4])
    assert table[2, [EMPTY, NUMBERS["e4"]]] == pytest.approx([0.2, 0.8])
    assert table[4, [NUMBERS["ying2"], EMPTY]] == pytest.approx([0.6, 0.4])  # a set of its own
    assert characters(network.sets) == "北京□欢迎你"
    assert network.sets["opens"].tolist() == [True, False, False, True, False, False]
    assert [token.written for token in tokens] == ["“北", "京，", "欢", "迎", "你！”"]
    assert [token.start for token in tokens] == [0, 0.24, 0.72, 0.96, 0.96]


@given(lattices(), st.text("八妈马是好，A5 ", max_size=9))
def test_any_text_leaves_a_network_in_order_whose_sets_sum_to_one(lattice, text):
    before = collapse(lattice)
    network, tokens = mixed(before, text)
    assert network.dense().sum(1) == pytest.approx(1, abs=1e-5)
    assert (np.diff(network.sets["start"]) >= 0).all()
    assert (network.sets["end"] > network.sets["start"]).all()
    for end in ("first", "last"):
        paths = (each.sets["path"][each.crossings[end]] for each in (before, network))
        assert np.array_equal(*paths)
    if tokens:
        assert "".join(token.written for token in tokens).strip() == text.strip()
