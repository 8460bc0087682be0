import contextlib
import io
import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sdr.common.errors import SdrError
from sdr.lattice.network import spell_key
from sdr.lm.arpa import parse_arpa, read_arpa, write_arpa
from sdr.lm.fragments import mine_fragments
from sdr.lm.kneser_ney import estimate
from sdr.lm.language import Language
from sdr.lm.lexicon import BREAK, Lexicon, maximum_match, pack
from sdr.mandarin.syllables import unspell

WORDS = ["ba1", "ma1", "shi4", "bei3jing1", "ni3"]
ARPA = """\\data\\
\\1-grams:
-1 a -0.5
-2 b -0.25
-3 c
\\2-grams:
-0.1 a b -0.7
\\3-grams:
-0.2 a b a
-0.3 b a c
\\end\\
"""


def trained(fewest):
    tokens = np.random.default_rng(0).choice(4, 90, p=[0.5, 0.3, 0.15, 0.05])
    return estimate(tokens, np.array([0, 30, 31]), WORDS, fewest)


def as_arpa(model):
    write_arpa(model, text := io.StringIO())
    return text.getvalue()


@pytest.mark.parametrize("fewest", [(1, 1), (2, 3), (1, 1, 2)])
def test_every_history_gives_a_distribution(fewest):
    model = trained(fewest)
    for history in (["<s>"], ["ba1", "ba1"], ["ma1", "shi4", "ba1"], ["ni3", "bei3jing1"]):
        exact = [arpa_probability(as_arpa(model), history, word) for word in model.words]
        assert sum(exact) == pytest.approx(1, abs=1e-3)


def arpa_probability(text, history, word):
    rows = {row[1]: row for row in (line.split("\t") for line in text.split("\n")) if len(row) > 1}
    if row := rows.get(" ".join([*history, word])):
        return 10 ** float(row[0])
    backoff = rows.get(" ".join(history), [])[2:] or [0]
    return 10 ** float(backoff[0]) * arpa_probability(text, history[1:], word)


@given(st.lists(st.sampled_from(WORDS), max_size=6))
def test_the_trie_the_arpa_file_and_the_packed_form_agree(tmp_path_factory, words):
    model, sentence = trained((1, 2)), ["<s>", *words, "</s>"]
    text = as_arpa(model)
    steps = (arpa_probability(text, sentence[:n], sentence[n]) for n in range(1, len(sentence)))
    expected = math.log(math.prod(steps))
    assert model.log_probability(sentence) == pytest.approx(expected, abs=0.01)
    assert parse_arpa(text, "").log_probability(sentence) == pytest.approx(expected, abs=0.01)
    Language.of_pinyin(model).save(path := tmp_path_factory.getbasetemp() / "packed.npz")
    packed = Language.load(path).ngram.log_probability(sentence)
    assert packed == pytest.approx(expected, abs=0.15 * len(sentence))


def test_back_off_and_a_dropped_history():
    model = parse_arpa(ARPA, "")
    assert model.log_probability(["a", "b", "c"]) / math.log(10) == pytest.approx(
        -0.1 - 0.7 - 0.25 - 3
    )
    assert model.log_probability(["b", "a", "c"]) / math.log(10) == pytest.approx(-0.25 - 1 - 0.3)


def test_other_tools_models_parse(data):
    paths = sorted((data / "formats/arpa").iterdir())
    assert len(paths) == 4
    for path in paths:
        model = read_arpa(path)
        assert 0.5 < np.exp(model.levels[0].log_probability).sum() < 1.1
        assert model.log_probability(model.words[2:6]) < 0


@settings(max_examples=300)
@given(
    st.lists(
        st.tuples(
            st.integers(0, len(ARPA)), st.sampled_from(["", " a", "\n", "nan ", "9e99", "\\"])
        ),
        max_size=3,
    )
)
def test_fuzzed_arpa_gives_a_model_or_a_named_fault(edits):
    text = ARPA
    for place, new in edits:
        text = text[:place] + new + text[place + 1 :]
    with contextlib.suppress(SdrError):
        model = parse_arpa(text, "")
        assert math.isfinite(model.log_probability(model.words * 2))


def test_maximum_matching_takes_the_longest_unit_and_stops_at_breaks():
    lexicon = Lexicon.of(pack([[1], [2], [3], [1, 2], [1, 2, 3, 1]]))
    units, places = maximum_match(
        np.array([1, 2, 3, 1, 1, 2, 3, BREAK, 1, BREAK, 2], np.int16), *lexicon
    )
    assert units.tolist() == [4, 3, 2, BREAK, 0, BREAK, 1]
    assert places.tolist() == [0, 4, 6, 7, 8, 9, 10]


def test_mining_finds_planted_fragments_and_prefers_those_that_tell_documents_apart():
    rng, documents = np.random.default_rng(0), []
    for number in range(40):
        planted = ["xin1wen2"] * 2 + ["bei3jing1shi4"] * 8 * (number < 8)
        parts = [np.r_[rng.integers(300, size=30), unspell(word)] for word in planted]
        documents.append(np.concatenate(parts).astype(np.int16))
    stream, starts = np.concatenate(documents), np.cumsum([0, *map(len, documents[:-1])])
    assert [spell_key(key) for key in mine_fragments(stream, starts, 0.35)] == [
        "bei3jing1shi4",
        "xin1wen2",
    ]
    assert [spell_key(key) for key in mine_fragments(stream, starts, 0.35, 1)] == ["bei3jing1shi4"]
