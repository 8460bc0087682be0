import pytest
from hypothesis import given

from indexer.index import merging, postings
from sdr.mandarin.syllables import BASE_NUMBERS
from tests.indexer.support import chatter, small, stored_form
from tests.support import (
    expected_count,
    found,
    network_paths,
    write_lattice,
)


@given(small)
def test_postings_hold_each_pairs_expected_count(lattice):
    network, stored = stored_form(lattice)
    shard, paths = postings.build(stored), list(network_paths(network))
    listed = dict(zip(shard.terms.tolist(), postings.COUNTS[shard.codes], strict=True))
    expected = sum(expected_count(paths, [ma, "shi4"]) for ma in ("ma1", "ma3"))
    term = postings.term_of([BASE_NUMBERS["ma"], BASE_NUMBERS["shi"]])
    assert listed.get(term, 0) == pytest.approx(expected, rel=0.03, abs=0.03)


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


def test_a_removal_rewrites_no_postings_and_leaves_no_ghosts(planted, monkeypatch):
    monkeypatch.setattr(merging, "SMALL_ARCHIVE", 0)
    monkeypatch.setattr(merging, "STALE", 0.9)
    loud = {f"loud{n}": "zhi1 yuan2" for n in range(20)}
    archive = planted(loud | {f"faint{n}": f"zhi1={n / 10}|ta1=0.2 yuan2" for n in range(1, 5)})
    before = sorted(archive.database.postings.iterdir())
    archive.remove(loud)
    assert sorted(archive.database.postings.iterdir()) == before
    assert found(archive, "zhi yuan", limit=1) == ["faint4"]
    archive.remove(["faint4", "faint3"])
    assert sorted(archive.database.postings.iterdir()) != before
    assert [hit.recording for hit in archive.search("zhi yuan")] == ["faint2", "faint1"]
