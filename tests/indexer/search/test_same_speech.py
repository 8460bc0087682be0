import numpy as np

from indexer.search.same_speech import TimedSyllables, agreement, best_offset


def speech(seed):
    rng = np.random.default_rng(seed)
    return TimedSyllables(np.cumsum(rng.integers(3, 12, 200)), rng.integers(0, 400, 200))


def test_a_later_and_partly_misheard_copy_agrees_at_its_offset():
    first, rng = speech(0), np.random.default_rng(1)
    misheard = np.where(np.arange(200) % 4, first.bases, 401)
    copy = TimedSyllables(first.frames + 1003 + rng.integers(-1, 2, 200), misheard)
    assert best_offset(first, copy, 1000, 10) == 1003
    assert agreement(first, copy, 1003) == 0.75


def test_another_reading_of_the_same_words_does_not_agree():
    first = speech(0)
    reading = TimedSyllables(speech(1).frames, first.bases)
    assert agreement(first, reading, best_offset(first, reading, 0, 10)) < 0.3


def test_silence_agrees_with_nothing():
    assert agreement(speech(0), speech(0).between(0, 0), 0) == 0
