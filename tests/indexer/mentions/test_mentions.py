import csv
import io
import json
import sqlite3
from contextlib import closing
from dataclasses import replace

import pytest

from indexer import Archive
from indexer.index import merging
from indexer.search import confidence
from indexer.search.searcher import Searcher
from indexer.store import recordings, tracks
from indexer.store.database import Database
from sdr.common.errors import SdrError
from sdr.text.tokens import Token
from tests.indexer.support import spoken_track, store_tracks
from tests.support import run

PEKING, UNIVERSITY, TYPHOON = "bei3 jing1", "bei3 jing1 da4 xue2", "tai2 feng1"
LATIN = ["Nike", "H&M", "BYD", "NIKE"]
TERMS = [("bei jing da xue", ["bei jing", "yan yuan"]), "tai feng", "shang hai"]


def speech(*parts, pace=6):
    return spoken_track(" ma1 ma1 ma1 ".join(parts), pace)


@pytest.fixture
def archive(tmp_path):
    archive = Archive(tmp_path / "archive")
    store_tracks(archive, "may", speech(UNIVERSITY, "yan1 yuan2", TYPHOON))
    store_tracks(archive, "night", speech(PEKING, PEKING))
    store_tracks(archive, "undated", speech(TYPHOON), speech(TYPHOON))
    archive.describe("may", date="2024-05-06", programme="=早间")
    archive.describe("night", date="2024-05-31", time="23:59:59", programme="晚间")
    archive.save_list("watch", TERMS)
    return archive


@pytest.fixture
def searched(monkeypatch):
    """The recordings within which each search was made."""
    calls, all_hits = [], Searcher.all_hits

    def noted(searcher, query, options):
        calls.append(None if options.within is None else set(options.within))
        return all_hits(searcher, query, options)

    monkeypatch.setattr(Searcher, "all_hits", noted)
    return calls


def totals(found):
    return [each.total for each in found.terms]


def decode_again(archive, name, track):
    with archive.database.writing() as db:
        tracks.save(db, recordings.get(db, name), [track] if track else [])
    merging.update(archive.database)


def sql(archive, statement):
    with closing(sqlite3.connect(archive.database.file)) as db, db:
        return db.execute(statement).fetchall()


@pytest.mark.parametrize("terms", [TERMS, "watch"])
def test_what_two_aliases_find_counts_once(any_size, archive, terms):
    found = archive.mentions(terms)
    assert (totals(found), found.total) == ([4, 3, 0], 7)
    assert [(hit.term[:3], hit.recording) for hit in found.hits()] == [
        *[("bei", "night")] * 2,
        *[("bei", "may")] * 2,
        ("tai", "may"),
        *[("tai", "undated")] * 2,
    ]


def test_mentions_are_counted_by_the_day_on_air_the_month_or_the_programme(archive):
    def counts(by):
        return [each.counts for each in archive.mentions("watch", by).terms[:2]]

    assert counts("day") == [
        {"2024-05-06": 2, "2024-05-31": 1, "2024-06-01": 1},
        {"": 2, "2024-05-06": 1},
    ]
    assert counts("month") == [{"2024-05": 3, "2024-06": 1}, {"": 2, "2024-05": 1}]
    archive.describe("undated", programme="晚间")
    assert counts("programme") == [{"=早间": 2, "晚间": 2}, {"=早间": 1, "晚间": 2}]
    (hit,) = archive.mentions("watch").hits("bei jing da xue", "2024-06-01")
    assert hit.on_air.startswith("2024-06-01 00:00")


def test_a_name_that_cannot_be_searched_is_never_counted_as_zero(archive):
    wrong = ["date:2024", "台风 date:someday", "tf"]
    found = archive.mentions(["???", "台风（飓风）", ("tai feng", wrong)])
    assert (totals(found), len(found.warnings)) == ([None, None, 3], 5)


def test_latin_names_are_not_dropped_or_taken_for_initials_or_pinyin(archive):
    store_tracks(archive, "chance", speech("ni3 ke3 yi3", "lv4 se4"))
    names = ["BJDX", "Smith tai feng", "H&M", "Nike", "LV", "ni ke", "Beijing"]
    assert totals(archive.mentions(names)) == [0, 0, 0, 0, 0, 1, 3]


def test_latin_names_count_once_a_transcript_has_them(archive):
    archive.save_list("brands", ["H&M", "Nike", "BYD"])
    assert archive.mentions("brands").total == 0
    track = speech(TYPHOON, TYPHOON)
    words = [Token(60 + 20 * n, 70 + 20 * n, word, (), 0.99) for n, word in enumerate(LATIN)]
    store_tracks(archive, "advert", replace(track, tokens=[*track.tokens, *words]))
    assert totals(archive.mentions("brands")) == [1, 2, 1]


@pytest.mark.parametrize("terms", [TERMS, "watch"])
def test_a_mention_marked_wrong_leaves_the_count_under_all_its_names(archive, terms):
    assert archive.mentions(terms).total == 7
    archive.mark("bei jing", [("may", 0, 0)], False)
    found = archive.mentions(terms)
    assert (totals(found), len(list(found.hits()))) == ([3, 3, 0], 6)
    archive.mark("bei jing", [("may", 0, 0)], None)
    assert archive.mentions(terms).total == 7


def test_a_weak_hit_marked_right_joins_the_count(planted):
    archive = planted({"a": "ma1 shang4=0.1|ta1=0.9 hai3=0.1|ba1=0.9 ma1"})
    archive.save_list("watch", ["shang hai"])
    assert archive.mentions("watch").total == 0
    weak = archive.search("shang hai")[0]
    archive.mark("shang hai", [("a", weak.start, 0)], True)
    assert [hit.start for hit in archive.mentions("watch").hits()] == [weak.start]


def test_a_saved_list_searches_only_the_recordings_that_changed(archive, searched):
    archive.mentions("watch")
    assert set(searched) == {None}
    searched.clear()
    assert (totals(Archive(archive.folder).mentions("watch")), searched) == ([4, 3, 0], [])
    number = store_tracks(archive, "later", speech("shang4 hai3", TYPHOON))
    assert (totals(archive.mentions("watch")), searched) == ([4, 4, 1], [{number}] * 5)
    searched.clear()
    archive.save_list("other", ["tai feng", "ma ma ma"])
    assert (totals(archive.mentions("other")), searched) == ([4, 4], [None])


def test_kept_mentions_follow_every_change_to_the_archive(archive, monkeypatch):
    terms = [*TERMS, "tai feng programme:晚间"]
    archive.save_list("watch", terms)
    changes = [
        lambda: decode_again(archive, "may", speech(TYPHOON, TYPHOON)),
        lambda: archive.describe("undated", programme="晚间"),
        lambda: decode_again(archive, "undated", None),
        lambda: archive.remove(["night"]),
    ]
    for change in changes:
        before = archive.mentions("watch").terms
        change()
        assert before != archive.mentions("watch").terms == archive.mentions(terms).terms
    archive.delete_list("watch")
    assert sql(archive, "SELECT * FROM kept_mentions") == []


def test_kept_mentions_that_are_damaged_or_of_other_code_are_found_again(
    archive, searched, monkeypatch
):
    archive.mentions("watch")
    for damage in ("UPDATE kept_mentions SET found = x''", "DELETE FROM kept_mentions"):
        sql(archive, damage)
        assert Archive(archive.folder).mentions("watch").total == 7
    searched.clear()
    assert (Archive(archive.folder).mentions("watch").total, searched) == (7, [])
    monkeypatch.setattr(confidence, "RULES", confidence.RULES + 1)
    assert (archive.mentions("watch").total, searched) == (7, [None] * 5)


def test_a_read_only_archive_is_counted_and_not_written(archive, monkeypatch):
    monkeypatch.setattr(Database, "frozen", True)
    assert archive.mentions("watch").total == 7
    assert sql(archive, "SELECT * FROM kept_searches") == []


@pytest.mark.parametrize("terms", [TERMS, "watch"])
def test_new_mentions_are_given_until_they_are_acknowledged(archive, terms, searched):
    def new(reader=""):
        return archive.mentions(terms, new=True, reader=reader)

    first = new()
    number = store_tracks(archive, "meanwhile", speech(TYPHOON))
    assert (first.total, new().total) == (7, 8)
    archive.acknowledge(first)
    searched.clear()
    assert [hit.recording for hit in new().hits()] == ["meanwhile"]
    assert all(within == {number} for within in searched)
    archive.acknowledge(new())
    assert (new().total, new().hours, new("another").total) == (0, 0, 8)
    decode_again(archive, "night", speech(PEKING, PEKING, "shang4 hai3", pace=7))
    assert [hit.term for hit in new().hits()] == ["shang hai"]


def test_lists_and_what_was_acknowledged_survive_export_and_import(archive, tmp_path):
    archive.acknowledge(archive.mentions("watch", new=True))
    store_tracks(archive, "later", speech(TYPHOON))
    archive.export(tmp_path / "out.h5")
    copy = Archive(tmp_path / "copy")
    copy.merge(tmp_path / "out.h5")
    assert copy.lists() == archive.lists()
    assert [hit.recording for hit in copy.mentions("watch", new=True).hits()] == ["later"]
    copy.save_list("watch", ["own", ("tai feng", ["ju feng"])])
    copy.merge(tmp_path / "out.h5")
    assert [each.term for each in copy.lists()["watch"]][:3] == ["own", "tai feng", TERMS[0][0]]
    assert copy.lists()["watch"][1].aliases == ("ju feng",)


def test_a_feed_has_an_entry_a_recording_whose_id_lasts(archive):
    before = archive.latest_mentions("watch")
    assert [entry.recording.name for entry in before.entries] == ["undated", "night", "may"]
    with archive.database.writing() as db:
        recordings.write_row(db, replace(recordings.get(db, "may"), indexed=10**18))
    after = archive.latest_mentions("watch", most=1)
    (entry,) = after.entries
    assert (after.id, entry.id, after.updated.year) == (before.id, before.entries[2].id, 2001)
    assert entry.counts == {"bei jing da xue": 2, "tai feng": 1}
    assert [hit.term[:3] for hit in entry.mentions] == ["bei", "bei", "tai"]


def test_every_mention_is_given_however_many(tmp_path, any_size):
    archive = Archive(tmp_path / "archive")
    for number in range(5):
        store_tracks(archive, f"r{number}", speech(*[TYPHOON] * 60))
    found = archive.mentions(["tai feng"])
    assert json.loads("".join(found.json())) == found.as_json()
    assert len({(hit.recording, hit.start) for hit in found.hits()}) == found.total == 300
    assert (len(found.as_json(7)["hits"]), found.as_json(7)["cut"]) == (7, True)


def test_wrong_names_are_refused(archive):
    for call in (
        lambda: archive.mentions("lost"),
        lambda: archive.mentions("watch", by="year"),
        lambda: archive.mentions([]),
        lambda: archive.save_list(" ", TERMS),
        lambda: archive.delete_list("lost"),
    ):
        with pytest.raises(SdrError):
            call()


def test_the_command_counts_a_table_and_follows_it(archive, tmp_path):
    def mentions(*arguments):
        return run("mentions", *arguments, "--archive", archive.folder, cwd=tmp_path)

    (tmp_path / "t.csv").write_text("term,aliases\nbei jing,yan yuan\nshang hai,\n")
    assert "is an input" in mentions("t.csv", "--new", "--output", "t.csv").stderr
    report = json.loads(mentions("t.csv", "--new", "--json").stdout)
    assert [hit["term"] for hit in report["hits"]] == ["bei jing"] * report["total"] != []
    store_tracks(archive, "later", speech(TYPHOON, PEKING, TYPHOON))
    mentions("t.csv", "--new", "--csv", "--context", 2, "--output", "new.csv")
    (row,) = csv.DictReader(io.StringIO((tmp_path / "new.csv").read_text("utf-8-sig")))
    assert [row[name] for name in ("term", "recording", "left")] == ["bei jing", "later", "字字"]
    text = mentions("t.csv", "--save", "cities", "--by", "month").stdout
    assert "bei jing (yan yuan): 5\n       1  no month\n       3  2024-05\n" in text
    assert "No likely mention: shang hai" in text
    assert mentions("cities", "--by", "programme", "--csv").stdout.splitlines()[1:] == [
        "bei jing,,1",
        "bei jing,'=早间,2",
        "bei jing,晚间,2",
        "shang hai,,0",
    ]
    printed = run("lists", "cities", "--archive", archive.folder).stdout
    assert printed == "bei jing | yan yuan\nshang hai\n"
