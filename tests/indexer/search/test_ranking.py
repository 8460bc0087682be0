import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from indexer.index import merging, passage_arrays, postings
from indexer.query.parsing import parse
from indexer.query.terms import plan
from indexer.search import searcher
from indexer.search.candidates import candidates
from indexer.search.matching import Pattern, expected_counts
from indexer.search.repeats import fold
from indexer.store import passages
from sdr.lattice.confusion import collapse
from sdr.lattice.network import EMPTY
from sdr.lattice.slf import parse_slf
from sdr.mandarin.syllables import BASE_NUMBERS, NAMES, NUMBERS, TONES
from tests.support import (
    ALPHABET,
    PACE,
    expected_count,
    found,
    lattice_paths,
    lattices,
    network_paths,
    write_lattice,
)

phrases = st.lists(st.sampled_from(ALPHABET), min_size=1, max_size=3)
small = lattices().filter(
    lambda lattice: 0 < collapse(lattice).sets["size"].prod() < 3000 and len(collapse(lattice))
)
CHATTER = ["ba1", "ma1", "shi4", "si4", "xian1", "an1", "zhi1"]


def counted(stored, phrase):
    """With no smoothing."""
    size, weights = len(phrase), np.zeros((EMPTY + 1, len(phrase) + 1), np.float32)
    weights[[NUMBERS[name] for name in phrase], range(size)] = weights[EMPTY, size] = 1
    pattern = Pattern(np.arange(size), np.arange(size) + 1, np.zeros(size), weights)
    return expected_counts(stored.links, stored.bounds, pattern, np.array([[0, size]]), 9).sum()


def stored_form(lattice):
    (passage,) = passages.cut(collapse(lattice))
    return passages.restore(passage), passage_arrays.of_passages([(1, 1, *passage[:3])])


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


@given(small)
def test_postings_hold_each_pairs_expected_count(lattice):
    network, stored = stored_form(lattice)
    segment, paths = postings.build(stored, np.ones(1)), list(network_paths(network))
    listed = dict(zip(segment.terms.tolist(), postings.COUNTS[segment.codes], strict=True))
    expected = sum(expected_count(paths, [ma, "shi4"]) for ma in ("ma1", "ma3"))
    term = postings.term_of([BASE_NUMBERS["ma"], BASE_NUMBERS["shi"]])
    assert listed.get(term, 0) == pytest.approx(expected, rel=0.03, abs=0.03)


def test_the_recognizers_second_choice_is_found_and_order_matters(planted):
    archive = planted(
        {"doubt": "fei1=0.6|bei3=0.4 jing1", "sure": "bei3 jing1", "bag": "jing1 ta1 bei3"}
    )
    assert found(archive, "beijing") == ["sure", "doubt"]
    assert archive.search("beijing")[1].confidence == pytest.approx(0.4, abs=0.02)


def test_a_phrase_steps_over_a_mostly_empty_set_but_not_a_long_pause(planted):
    archive = planted({"step": "bei3 !NULL=0.9|a1=0.1 jing1", "pause": "bei3 +20 jing1"})
    assert found(archive, "beijing") == ["step"]


def test_each_occurrence_is_one_hit_at_its_own_time(planted):
    archive = planted({"a": "ta1 ha1 ha1 ha1 ta1 +5 bei3 jing1 de5 bei3 jing1"})
    times = sorted((hit.start, hit.end) for hit in archive.search("北京") if hit.likely)
    expected = 5 + PACE * np.array([[5, 7], [8, 10]])
    assert np.array(times) == pytest.approx(expected, abs=0.03)
    assert found(archive, "ha ha") == ["a"]


def test_a_hit_shows_the_users_characters_only_if_typed_and_likely(planted):
    archive = planted({"a": "今天 bei3 jing1 下雨"})
    hit = archive.search("北晶")[0]
    assert (hit.before, hit.match, hit.after) == ("今天", "北晶", "下雨")
    assert [archive.search(query)[0].match for query in ("beijing", "美晶")] == ["北京"] * 2


def chatter(seed, count):
    rng = np.random.default_rng(seed)
    return [NAMES[base * TONES] for base in rng.integers(60, 160, count)]


@pytest.fixture(params=["scanned", "by postings"])
def any_size(request, monkeypatch):
    if request.param == "by postings":
        monkeypatch.setattr(merging, "SMALL_ARCHIVE", 0)


def test_a_phrase_is_found_wherever_it_falls_among_passages(planted, any_size):
    words = chatter(0, 6000)
    archive = planted({"long": " ".join(words)})
    for size in (4, 25):
        for first in range(140, 320, 3):
            hits = [h for h in archive.search(" ".join(words[first : first + size])) if h.likely]
            expected = pytest.approx((first * PACE, (first + size) * PACE), abs=0.03)
            assert [(hit.start, hit.end) for hit in hits] == [expected]


def test_words_that_hold_part_of_another_reading_do_not_crowd_a_match_out(planted, monkeypatch):
    monkeypatch.setattr(merging, "SMALL_ARCHIVE", 0)
    monkeypatch.setattr("indexer.search.candidates.SPARE_FOR_PHRASES", 0)
    texts = {f"part{n}": "pei4 ao4 shuo1" for n in range(20)}  # `xiao shuo` could be xi ao shuo
    archive = planted({"whole": "xiao3=0.7|ta1=0.3 shuo1", **texts})
    assert [hit.recording for hit in archive.search("xiao shuo", 1)] == ["whole"]


def test_a_long_programme_competes_fairly_with_a_clip(planted):
    long = " ".join([*chatter(1, 2000), "bei3 jing1", *chatter(2, 2000)])
    assert found(planted({"long": long, "clip": "bei3=0.5|fei1=0.5 jing1"}), "beijing") == [
        "long",
        "clip",
    ]


def test_postings_survive_merging_removal_and_loss(tmp_path, planted, recipe, monkeypatch):
    monkeypatch.setattr(merging, "SMALL_ARCHIVE", 0)
    texts = {
        f"r{n}": " ".join([*chatter(n, 1500), f"zhi1={0.9 - n / 20}|ta1=0.1 yuan2"])
        for n in range(9)
    }
    texts["accent"] = " ".join([*chatter(20, 300), "zi1 yuan2"])
    at_once, gradual = planted(texts), planted({"gone": "zhi1 yuan2"}, "gradual")
    for name, text in texts.items():
        gradual.add(write_lattice(tmp_path / "more" / f"{name}.slf", text), recipe)
    gradual.remove(["gone"])
    files = list((gradual.folder / "postings").iterdir())
    assert 1 <= len(files) <= 5

    def answer(archive):
        hits = archive.search("zhi yuan")  # what was removed still has a slight say in idf
        return [(hit.recording, hit.start, round(hit.score, 2)) for hit in hits]

    assert answer(gradual) == answer(at_once)
    assert answer(gradual)[-1][0] == "accent"
    gradual.close()
    files[0].write_bytes(b"junk")
    assert answer(gradual) == answer(at_once)


def test_the_papers_ranking_is_a_plain_cosine(planted, any_size):
    archive = planted({"a": "ma1 ma1 ba1", "b": "ma3=0.5|ba1=0.5 shi4", "c": "shi4"})
    counts = np.array([[2, 0, 1, 0], [0, 0.5, 0.5, 1], [0, 0, 0, 1]])  # ma1 ma3 ba1 shi4
    idf = np.log(4 / (counts.clip(max=1).sum(0) + 0.5))
    vectors, query = counts * idf, np.array([1, 0, 1, 0]) * idf
    cosines = vectors @ query / np.linalg.norm(vectors, axis=1) / np.linalg.norm(query)
    hits = archive.search("ma1 ba1", ranking="paper")
    assert [hit.score for hit in hits] == pytest.approx(cosines[:2], abs=1e-4)
    assert {hit.recording for hit in archive.search("ma", ranking="paper")} == {"a", "b"}


def test_airings_of_one_advert_fold_and_other_mentions_do_not(planted):
    advert = [*chatter(1, 12), "bei3 jing1", *chatter(2, 12)]
    misheard = ["ta1", *advert[1:5], "ta1", *advert[6:]]
    other = [*chatter(3, 12), "bei3 jing1", *chatter(4, 12)]
    archive = planted({"a": " ".join(advert), "b": " ".join(misheard), "c": " ".join(other)})
    rows = fold(hit for hit in archive.search("beijing") if hit.likely)
    assert sorted(sorted(hit.recording for hit in row) for row in rows) == [["a", "b"], ["c"]]


def test_a_syllable_that_could_be_two_is_not_crowded_out_by_its_halves(planted, monkeypatch):
    monkeypatch.setattr(merging, "SMALL_ARCHIVE", 0)
    halves = {f"halves{n}": "e4 ji1 ta1 ji1 e4" for n in range(20)}
    assert found(planted({"whole": "jie3 jie5", **halves}), "jiejie", limit=1) == ["whole"]


@given(st.lists(st.sampled_from(CHATTER), min_size=1, max_size=4), st.integers(1, 9))
def test_skipping_what_cannot_win_changes_no_candidate(chatter_in_segments, words, count):
    planned, several = plan(parse(" ".join(words)), ()), chatter_in_segments
    chosen = [
        candidates(planned, segments, np.zeros(0, bool), count).tolist()
        for segments in (several, [postings.merge(several)])
    ]
    assert chosen[0] == chosen[1]


@pytest.fixture(scope="module")
def chatter_in_segments():
    rng, segments = np.random.default_rng(0), []
    for first in range(1, 40, 8):
        rows = []
        for number in range(first, first + 8):
            links = [
                f"J={2 * n + side} S={n} E={n + 1} W={rng.choice(CHATTER)} a={-3 * rng.random()}"
                for n in range(6)
                for side in range(2)
            ]
            lattice = parse_slf("\n".join([f"I={n} t={n / 4}" for n in range(7)] + links))
            rows.append((number, number, *passages.cut(collapse(lattice))[0][:3]))
        segments.append(postings.build(passage_arrays.of_passages(rows), np.ones(8)))
    return segments


def test_many_hits_are_the_same_however_many_passages_are_held_at_once(planted, monkeypatch):
    monkeypatch.setattr(merging, "SMALL_ARCHIVE", 0)
    archive = planted({f"r{n}": f"zhi1={1 - n / 20}|ta1=0.2 yuan2" for n in range(12)})
    at_once = archive.search("zhi yuan", 50).hits
    monkeypatch.setattr(searcher, "CHUNK", 5)
    assert archive.search("zhi yuan", 50).hits == at_once
    assert len(at_once) == 12


def test_a_removal_rewrites_no_postings_and_leaves_no_ghosts(planted, monkeypatch):
    monkeypatch.setattr(merging, "SMALL_ARCHIVE", 0)
    monkeypatch.setattr(merging, "STALE", 0.9)
    loud = {f"loud{n}": "zhi1 yuan2" for n in range(20)}
    archive = planted(loud | {f"faint{n}": f"zhi1={n / 10}|ta1=0.2 yuan2" for n in range(1, 5)})
    before = sorted((archive.folder / merging.FOLDER).iterdir())
    archive.remove(loud)
    assert sorted((archive.folder / merging.FOLDER).iterdir()) == before
    assert found(archive, "zhi yuan", limit=1) == ["faint4"]
    archive.remove(["faint4", "faint3"])
    assert sorted((archive.folder / merging.FOLDER).iterdir()) != before
    assert found(archive, "zhi yuan") == ["faint2", "faint1"]
