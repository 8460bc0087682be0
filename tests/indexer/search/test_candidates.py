"""The postings must lead to every likely hit that scoring all passages finds."""

from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from indexer import Archive
from indexer.index import merging
from indexer.search import scan
from tests.indexer.support import doubtful_track, spoken_track, store_tracks
from tests.support import found

COMMON = ["ba1", "ma1", "ma3", "shi4", "si4", "xian1", "xi1", "an1", "zhi1", "er2"]
RARE = [f"{base}4" for base in "gao kou lin pu re tuo wan yun zou duan hei nie".split()]
words = st.lists(st.sampled_from(COMMON + RARE[:4]), min_size=1, max_size=4).map(" ".join)


@pytest.fixture(scope="module")
def doubtful(tmp_path_factory):
    """What was said, and one archive opened twice: to search by postings, and exhaustively."""
    rng, folder = np.random.default_rng(0), tmp_path_factory.mktemp("doubtful")
    said = [rng.choice(COMMON + RARE, 420).tolist() for _ in range(5)]
    with patch.object(merging, "SMALL_ARCHIVE", 0):
        by_postings = Archive(folder)
        for number, syllables in enumerate(said):
            track = doubtful_track(" ".join(syllables), COMMON + RARE, rng)
            store_tracks(by_postings, f"r{number}", track)
        by_postings.search("ba")
    return np.concatenate(said).tolist(), by_postings, Archive(folder)


def assert_same_hits(doubtful, query):
    ours, true = (each.all_hits(query).hits.matches for each in doubtful[1:])
    assert ours.tolist() == true.tolist()
    return len(true)


@settings(max_examples=60)
@given(words, st.sampled_from(["{}", '"{}"', '{} -"ma ma"', '"{}" OR xian', '"{}" "gao kou"']))
@example("妈妈", "{}")
@example("事儿 西安", "{}")
@example("{ba1 ma1~0.5} {_ shi4~0.3} zhi1", "{}")
def test_candidates_hold_every_likely_hit(doubtful, phrase, form):
    assert_same_hits(doubtful, form.format(phrase))


def test_candidates_hold_long_phrases_with_a_slip_wherever_they_fall(doubtful):
    said, hits = doubtful[0], 0
    for first in range(100, 160, 2):
        phrase = said[first : first + 5 + first % 13]
        phrase[first % len(phrase)] = "qiong2"
        hits += assert_same_hits(doubtful, " ".join(phrase))
    assert hits >= 15


def test_other_tones_and_excluded_passages_crowd_no_hit_out(tmp_path, any_size, monkeypatch):
    monkeypatch.setattr("indexer.search.tally.FIRST_READ", 4)
    archive = Archive(tmp_path)
    store_tracks(archive, "wanted", spoken_track("mai3 fang2"))
    crowd = ["mai4 fang2 mai4 fang2", "mai3 fang2 mai3 fang2 guang3 dong1"] * 40
    store_tracks(archive, "crowd", *map(spoken_track, crowd))
    for count in (True, False):
        assert found(archive, "mai3fang2 -guangdong", limit=1, count=count) == ["wanted"]
    assert archive.search("mai3fang2", 1).total == 81


def test_uncertain_hits_come_from_like_sounds(tmp_path, any_size):
    archive = Archive(tmp_path)
    store_tracks(archive, "accent", spoken_track("zi1 yuan2"))
    store_tracks(archive, "crowd", *[spoken_track("ta1 de5 ge1")] * 60)
    assert [(h.recording, h.likely) for h in archive.search("zhi yuan", 1)] == [("accent", False)]


def test_a_search_of_some_recordings_reads_only_those(doubtful, monkeypatch):
    archive, read, load = doubtful[1], set(), scan.passage_arrays.load

    def noting(*arguments):
        arrays = load(*arguments)
        read.update(arrays.recordings.tolist())
        return arrays

    everywhere = archive.search("ma").counts_by("recording")
    monkeypatch.setattr(scan.passage_arrays, "load", noting)
    some = archive.all_hits("ma", within=[2, 4]).counts_by("recording")
    assert (some, read) == ({name: everywhere[name] for name in ("r1", "r3")}, {2, 4})


def test_words_that_hold_part_of_another_reading_do_not_crowd_a_match_out(planted, any_size):
    texts = {f"part{n}": "pei4 ao4 shuo1" for n in range(20)}  # `xiao shuo` could be xi ao shuo
    archive = planted({"whole": "xiao3=0.7|ta1=0.3 shuo1", **texts})
    assert [hit.recording for hit in archive.search("xiao shuo", 1)] == ["whole"]


def test_a_syllable_that_could_be_two_is_not_crowded_out_by_its_halves(planted, any_size):
    halves = {f"halves{n}": "e4 ji1 ta1 ji1 e4" for n in range(20)}
    assert found(planted({"whole": "jie3 jie5", **halves}), "jiejie", limit=1) == ["whole"]
