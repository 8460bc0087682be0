import numpy as np
import pytest

from indexer.ingest.versions import Hearing, Relation, compare
from indexer.search.same_speech import TimedSyllables

PACE = 6  # frames a syllable


def words(seed, count):
    return np.random.default_rng(seed).integers(0, 400, count)


def hearing(bases, delay=0, seconds=None):
    frames = np.arange(len(bases)) * PACE + PACE // 2 + delay
    return Hearing(TimedSyllables(frames, np.array(bases, int)), seconds or len(bases) * PACE / 25)


@pytest.mark.parametrize("count", [100, 3000, 40_000])
@pytest.mark.parametrize("misheard", [0, 0.3, 0.6])
def test_scattered_mishearings_and_a_codecs_delay_do_not_make_another_recording(count, misheard):
    said = words(0, count)
    again = np.where(np.random.default_rng(1).random(count) < misheard, words(2, count), said)
    assert compare(hearing(said), hearing(again, delay=4)) is Relation.SAME
    assert compare(hearing(said[: count // 2]), hearing(again)) is Relation.SAME
    assert compare(hearing(said), hearing(again[: count // 2])) is Relation.CUT_SHORT


@pytest.mark.parametrize(
    ("count", "shared"), [(5, 2), (14, 4), (30, 15), (100, 70), (10_000, 9_700)]
)
def test_a_shared_opening_does_not_make_the_same_recording(count, shared):
    other = np.r_[words(0, count)[:shared], words(1, count - shared)]
    assert compare(hearing(words(0, count)), hearing(other)) is Relation.OTHER


def test_a_file_whose_beginning_was_cut_off_is_another_since_its_times_differ():
    assert compare(hearing(words(0, 200)), hearing(words(0, 200)[20:])) is Relation.OTHER


def test_silence():
    speech, silence = hearing(words(0, 100), seconds=30), hearing([], seconds=30)
    assert compare(speech, silence) is compare(silence, speech) is Relation.OTHER
    assert compare(silence, hearing(words(0, 100), delay=800, seconds=60)) is Relation.SAME
    assert compare(speech, speech._replace(duration=25)) is Relation.SAME  # only silence was cut
