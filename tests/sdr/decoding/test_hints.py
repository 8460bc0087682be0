import numpy as np
import pytest

from sdr import SdrError
from sdr.decoding.hints import KINDS, constrain, perplexity, read_hints
from sdr.decoding.segments import Segments
from sdr.lattice.network import EMPTY
from sdr.mandarin.syllables import BASES, NUMBERS, TONES

PRIOR = np.full(EMPTY, -np.log(EMPTY))


def decoded(hint, *rows):
    table = np.zeros((len(rows), EMPTY), np.float32)
    for row, chances in zip(table, rows, strict=True):
        row[[NUMBERS[name] for name in chances]] = list(chances.values())
    found = constrain(
        Segments(table, 1 - table.sum(1), np.zeros((len(rows), 2))), read_hints(hint), PRIOR
    )
    return " ".join(BASES[syllable // TONES] for syllable in found.syllables.argmax(1))


@pytest.mark.parametrize("hint", ["b-i j-g", "B+vowel j+ng", "b3j4", "b+short j+long"])
def test_each_kind_of_hint_settles_its_doubt_and_drops_a_stray_syllable(hint):
    rows = {"ta1": 0.8}, {"fei1": 0.9, "bei3": 0.1}, {"jin1": 0.9, "jing1": 0.1}
    assert (decoded("bj", *rows), decoded(hint, *rows)) == ("bei jin", "bei jing")


@pytest.mark.parametrize("hint", ["cs", "ch sh", "chsh", "cheng shi", "cheng2shi4", "ch-g shi"])
def test_digraphs_and_whole_syllables_are_one_hint_each(hint):
    assert decoded(hint, {"cheng2": 0.4, "zheng4": 0.6}, {"shi4": 1}) == "cheng shi"


def test_the_speech_decides_whether_two_letters_are_one_hint():
    assert decoded("sh", {"shang4": 1}, {"hai3": 1}) == "shang hai"
    assert decoded("sh", {"shi4": 0.4, "si4": 0.6}) == "shi"
    assert decoded("ma", {"min2": 1}, {"an1": 1}) == "min an"


def test_a_wrong_letter_costs_but_does_not_forbid():
    assert (
        decoded("vj", {"bei3": 1}, {"jing1": 1})
        == decoded("nj", {"bei3": 1}, {"jing1": 1})
        == "bei jing"
    )


def test_a_hint_with_no_sound_still_gives_a_syllable():
    assert decoded("b j s", {"bei3": 1}, {"shi4": 1}).split()[1][0] == "j"


def test_more_telling_hints_leave_fewer_choices():
    assert perplexity("first letter", ["fa"]) == pytest.approx(9)
    assert all(perplexity(kind) < perplexity("first letter") for kind in list(KINDS)[1:])
    with pytest.raises(SdrError, match="one part for each"):
        read_hints("b+x")
