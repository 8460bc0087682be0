import csv
import json
from dataclasses import replace

import pytest
from click.testing import CliRunner

from indexer import Archive
from indexer.commands.searching import search
from indexer.search import marks, tally
from indexer.store import recordings, turns
from indexer.store.judgements import Place
from sdr.common.errors import SdrError
from tests.indexer.support import spoken_track, store_tracks, written_track
from tests.support import found

DAYS = {"b": "2024-05-01", "c": "2024-06-02", "a": "2024-05-03", "undated": ""}


@pytest.fixture
def archive(tmp_path, any_size):
    """Each recording says 台风 at 0 s, and again about every 30 s: 12 times in all."""
    archive = Archive(tmp_path / "archive")
    for name, date in DAYS.items():
        store_tracks(archive, name, written_track(("台风" + "今天天气很好" * 20) * 3))
        archive.describe(name, date=date, time="23:59:20" * bool(date), programme=f"{name}台")
    return archive


def places(hits):
    return [(hit.recording, hit.start) for hit in hits]


def run(archive, *arguments):
    result = CliRunner().invoke(search, ["--archive", str(archive.folder), *map(str, arguments)])
    assert result.exit_code == 0, result.output
    return result


def test_pages_say_that_they_are_cut_and_join_to_the_whole_list(archive):
    for order in ("score", "newest", "oldest"):
        pages = [archive.search("台风", 5, weak=0, offset=n, order=order) for n in (0, 5, 10)]
        assert [(page.total, page.cut) for page in pages] == [(12, True), (12, True), (12, False)]
        assert [hit for page in pages for hit in page] == list(
            archive.all_hits("台风", order=order)
        )
    orders = (archive.all_hits("台风", order=order) for order in ("newest", "oldest"))
    names = [[hit.recording for hit in hits][::3] for hits in orders]
    assert names == [["c", "a", "b", "undated"], ["b", "a", "c", "undated"]]


def test_counts_go_by_the_day_on_air_and_agree_with_the_date_filter(archive):
    results = archive.search("台风", 1)
    by_day = results.counts_by("day")
    assert by_day == {"": 3, "2024-05-01": 2, "2024-05-02": 1, "2024-05-03": 2} | {
        "2024-05-04": 1, "2024-06-02": 2, "2024-06-03": 1,
    }  # fmt: skip
    assert results.counts_by("month") == {"": 3, "2024-05": 6, "2024-06": 3}
    assert all(archive.search(f"台风 date:{day}").total == n for day, n in by_day.items() if day)


def test_a_great_total_is_a_marked_estimate_unless_it_is_asked_for(tmp_path, monkeypatch):
    for name, value in {"COUNTED_EXACTLY": 40, "SAMPLE": 16, "FIRST_READ": 8, "CHUNK": 16}.items():
        monkeypatch.setattr(tally, name, value)
    monkeypatch.setattr("indexer.index.merging.SMALL_ARCHIVE", 0)
    archive = Archive(tmp_path)
    for day in range(1, 5):
        store_tracks(archive, f"r{day}", *[spoken_track("tai2 feng1 a1 tai2 feng1")] * 30)
        archive.describe(f"r{day}", date=f"2024-05-0{day}")
    first, exact = archive.search("taifeng"), archive.search("taifeng", exact=True)
    assert (first.total_is_estimate, exact.total_is_estimate, exact.total) == (True, False, 240)
    assert first.total == pytest.approx(240, rel=0.1)
    assert list(first.counts_by("day").values()) == pytest.approx([60] * 4, rel=0.1)
    paged = [hit for n in range(0, 240, 30) for hit in archive.search("taifeng", 30, offset=n)]
    assert len(set(paged)) == 240
    oldest = archive.all_hits("taifeng", order="oldest")
    assert archive.search("taifeng", offset=55, order="oldest").hits == oldest.hits[55:65]


def test_marked_hits_leave_and_join_the_count(archive):
    store_tracks(archive, "faint", spoken_track("tai2 fen1"))
    wrong, faint = archive.search("台风")[0], archive.search("台风 name:faint")[0]
    with archive.database.writing() as db:
        for hit, right in ((wrong, False), (faint, True)):
            marks.mark(db, "台风", [Place(hit.recording_id, hit.track, hit.start)], right)
    results = archive.all_hits("台风")
    assert results.rejected == [replace(wrong, verdict=False)]
    assert places([wrong])[0] not in places(results)
    assert (results.total, results[-1].recording, results[-1].likely) == (12, "faint", False)
    assert archive.search("台风", marks=False)[0] == wrong


def test_with_nothing_likely_it_says_what_was_searched(archive):
    with archive.database.writing() as db:
        recordings.write_row(db, replace(recordings.get(db, "a"), clarity=0.1))
    assert archive.search("地震").searched == (10, 2.5, 0)
    assert archive.search("台风 date:2023").searched == (0, 0, 12)
    assert archive.search("台风").searched is None
    assert (
        "Searched 10.0 hours, of which 2.5 hours were heard poorly." in run(archive, "地震").output
    )


def test_a_filter_alone_lists_recordings_and_catalogue_text_is_offered(archive):
    listing = archive.search("date:2024-05", 1)
    assert ([r.name for r in listing.recordings], listing.recordings_total) == (["a"], 2)
    assert (listing.lists_recordings, listing.cut, listing.hits) == (True, True, [])
    archive.describe("c", title="地震专题")
    assert [r.name for r in archive.search("地震").recordings] == ["c"]
    assert "地震专题" in run(archive, "地震").output


def test_a_speaker_filter_holds_for_each_hit(tmp_path):
    archive = Archive(tmp_path)
    store_tracks(archive, "a", written_track("台风来了"))
    store_tracks(archive, "b", *(written_track("台风来了", speaker=s) for s in ("记者", "主播")))
    with archive.database.writing() as db:
        for track, speaker in enumerate(("记者", "主播")):
            turns.write(db, 2, track, written_track("台风来了", speaker=speaker).tokens)
    assert [hit.speaker for hit in archive.search("台风 speaker:记者")] == ["记者"]
    assert sorted(hit.speaker for hit in archive.search("台风 -speaker:记者")) == ["", "主播"]


def test_the_command_gives_every_hit_as_csv_or_json_and_none_for_what_was_not_said(
    archive, tmp_path
):
    def rows(*arguments):
        run(archive, *arguments, "--csv", "--output", tmp_path / "hits.csv")
        return list(csv.DictReader((tmp_path / "hits.csv").read_text("utf-8-sig").splitlines()))

    assert (len(rows("台风")), len(rows("台风", "--limit", 3)), rows("地震")) == (12, 3, [])
    assert {row["right"] for row in rows("台风", "--context", 2)} == {"今天"}
    assert (
        json.loads(run(archive, "台风", "--all", "--json").output)
        == archive.all_hits("台风").as_json()
    )
    assert "Likely matches: 12. Not all are shown" in run(archive, "台风").output


def test_an_example_is_found_everywhere_but_in_its_own_place(archive):
    every = archive.all_like("a", 0, 0.96)
    assert (every.total, ("a", 0) in places(every)) == (11, False)
    assert archive.search_like("a", 0, 0.96, 4).cut


@pytest.mark.parametrize("option", [{"offset": -1}, {"order": "best"}, {"context": 501}])
def test_a_wrong_option_is_named(tmp_path, option):
    with pytest.raises(SdrError, match=next(iter(option))):
        found(Archive(tmp_path), "台风", **option)
