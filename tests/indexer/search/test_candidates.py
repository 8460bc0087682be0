import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from indexer.index import merging, passage_arrays, postings
from indexer.query.parsing import parse
from indexer.query.terms import plan
from indexer.search.candidates import candidates
from indexer.store.passage_coding import cut
from indexer.store.passages import PassageRow
from sdr.lattice.confusion import collapse
from sdr.lattice.slf import parse_slf
from tests.support import (
    found,
)

CHATTER = ["ba1", "ma1", "shi4", "si4", "xian1", "an1", "zhi1"]


def test_words_that_hold_part_of_another_reading_do_not_crowd_a_match_out(planted, monkeypatch):
    monkeypatch.setattr(merging, "SMALL_ARCHIVE", 0)
    monkeypatch.setattr("indexer.search.candidates.SPARE_FOR_PHRASES", 0)
    texts = {f"part{n}": "pei4 ao4 shuo1" for n in range(20)}  # `xiao shuo` could be xi ao shuo
    archive = planted({"whole": "xiao3=0.7|ta1=0.3 shuo1", **texts})
    assert [hit.recording for hit in archive.search("xiao shuo", 1)] == ["whole"]


def test_a_syllable_that_could_be_two_is_not_crowded_out_by_its_halves(planted, monkeypatch):
    monkeypatch.setattr(merging, "SMALL_ARCHIVE", 0)
    halves = {f"halves{n}": "e4 ji1 ta1 ji1 e4" for n in range(20)}
    assert found(planted({"whole": "jie3 jie5", **halves}), "jiejie", limit=1) == ["whole"]


@given(st.lists(st.sampled_from(CHATTER), min_size=1, max_size=4), st.integers(1, 9))
def test_skipping_what_cannot_win_changes_no_candidate(chatter_in_shards, words, count):
    planned, several = plan(parse(" ".join(words)), ()), chatter_in_shards
    chosen = [
        candidates(planned, lambda _, shards=shards: shards, np.zeros(0, bool), count).tolist()
        for shards in (several, [postings.merge(several)])
    ]
    assert chosen[0] == chosen[1]


@pytest.fixture(scope="module")
def chatter_in_shards():
    rng, shards = np.random.default_rng(0), []
    for first in range(1, 40, 8):
        rows = []
        for number in range(first, first + 8):
            links = [
                f"J={2 * n + side} S={n} E={n + 1} W={rng.choice(CHATTER)} a={-3 * rng.random()}"
                for n in range(6)
                for side in range(2)
            ]
            lattice = parse_slf("\n".join([f"I={n} t={n / 4}" for n in range(7)] + links))
            rows.append(PassageRow(number, number, 0, *cut(collapse(lattice), [])[0]))
        shards.append(postings.build(passage_arrays.of_passages(rows), np.ones(8)))
    return shards
