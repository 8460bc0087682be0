import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from indexer.store.passage_coding import cut, restore, tokens_in
from sdr.lattice.network import Source
from sdr.text.tokens import Token
from tests.indexer.support import chatter, spoken_track

LONG = spoken_track(" ".join(chatter(0, 400)))
edits = st.fixed_dictionaries(
    {},
    optional={
        "text": st.text(min_size=1, max_size=5),
        "closing": st.text(max_size=2),
        "opening": st.sampled_from(["“", " "]),
        "syllables": st.lists(st.integers(0, 99), max_size=3).map(tuple),
        "confidence": st.sampled_from([0.0, 0.5]),
        "source": st.sampled_from(Source),
        "speaker": st.sampled_from(["主持人", "𠮷田"]),
        "start_frame": st.integers(0, 3000),
    },
)


def read_back(passages):
    return [token for passage in passages for token in tokens_in(passage, 0, math.inf)]


@given(st.dictionaries(st.integers(0, 399), st.none() | edits), st.integers(0, 399))
def test_any_transcript_is_read_back_as_it_was_written(changes, place):
    written = [
        token._replace(**changes.get(n, {}))
        for n, token in enumerate(LONG.tokens)
        if changes.get(n, {}) is not None
    ]
    written.insert(place, Token(place * 6, place * 6 + 9, "iPhone", (), 0.731, " ", "。"))
    assert read_back(cut(LONG.network, written)) == written


@pytest.mark.parametrize("track", [LONG, spoken_track(" ".join(chatter(0, 4500)), pace=0)])
def test_nothing_is_stored_where_the_sets_give_the_tokens(track):
    passages = cut(track.network, track.tokens)
    assert len(passages) > 2
    assert {passage.tokens for passage in passages} == {b""}
    assert read_back(passages) == track.tokens


def test_storing_what_was_restored_changes_nothing():
    track = spoken_track("bei3 jing1 shi4")
    track.network.sets[["guess", "source", "opens", "confidence"]][1] = (26230, 2, True, 0.4321)
    (passage,) = cut(track.network, [token._replace(closing="，") for token in track.tokens])
    assert restore(passage).sets[["guess", "source", "opens"]][1].item() == (26230, 2, True)
    assert cut(restore(passage), read_back([passage])) == [passage]
