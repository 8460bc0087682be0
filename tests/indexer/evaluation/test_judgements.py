"""Marks and uploads that an archive keeps."""

import json
import shutil
import sqlite3
import threading
from contextlib import closing

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from indexer import Archive
from indexer.evaluation import assessment, runs, trec
from indexer.search.marks import marks_of
from sdr.common.errors import SdrError
from tests.indexer.support import spoken_track, store_tracks
from tests.support import ROOT, run

BEIJING, SHANGHAI = "bei3 jing1", "shang4 hai3"


@pytest.fixture
def archive(tmp_path):
    archive = Archive(tmp_path / "archive")
    store_tracks(archive, "a", spoken_track(BEIJING))
    store_tracks(archive, "b", spoken_track(SHANGHAI))
    store_tracks(archive, "call", spoken_track(BEIJING), spoken_track(BEIJING))
    return archive


def marks(archive, query):
    with archive.database.reading() as db:
        return marks_of(db, query)


def test_saved_judgements_score_as_their_files_do(archive):
    queries = {"q1": "bei jing", "q2": "shang hai", "q3": "tai wan", "q4": "shang hai"}
    qrels = {"q1": {"a": 1, "call": 1}, "q2": {"b": 1, "lost": 1}, "q3": {"lost": 1}}
    qrels["q4"] = {"b": 1}
    (warning,) = archive.save_judgements("set", queries, qrels)
    assert "lost" in warning
    assert archive.evaluate().as_json() == archive.evaluate(queries, qrels).as_json()
    assert archive.evaluate().map == (1 + 0.5 + 0 + 1) / 4


def test_uploaded_judgements_follow_recordings_that_come_go_and_are_renamed(archive):
    archive.save_judgements("set", {"q": "shang hai"}, {"q": {"b": 1, "late": 1}})
    store_tracks(archive, "late", spoken_track(SHANGHAI))
    assert archive.evaluate().map == 1
    archive.remove(["late"])
    assert (archive.evaluate().map, archive.evaluate().unknown_recordings) == (0.5, ["late"])


def test_an_upload_and_marks_of_one_query_are_one_query(archive):
    archive.mark("Bei  jing", [("a", 0, 0)], False)
    archive.mark("shang hai", [("b", 0, 0)], True)
    archive.upload_judgements("set", "q2\tbei jing", "q2 0 a 1\nq2 0 call 1")
    assert archive.judgements() == (
        {"q2": "bei jing", "q2_2": "shang hai"},
        {"q2": {"a": 0, "call": 1}, "q2_2": {"b": 1}},
    )
    assert marks(archive, "bei jing").verdict(1, 0, 0) is False


def test_hits_show_their_marks_and_otherwise_their_recordings_uploaded_grades(archive):
    hits = [hit for hit in archive.search("bei jing") if hit.likely]
    archive.save_judgements("set", {"q": "bei jing"}, {"q": {"call": 1}})
    archive.mark("bei jing", [("call", 0.1, 1)], False)
    verdicts = {(h.recording, h.track): v for h, v in archive.verdicts("bei jing", hits).items()}
    assert verdicts == {("call", 0): (True, True), ("call", 1): (False, False)}


def test_an_upload_is_replaced_by_name_and_deleted_without_the_marks(archive):
    archive.mark("shang hai", [("b", 0, 0)], True)
    archive.save_judgements("set", {"x": "bei jin", "y": "tai wan"}, {"x": {"b": 1}, "y": {"a": 1}})
    archive.save_judgements("set", {"x": "bei jing"}, {"x": {"a": 1}})
    archive.save_judgements("later", {"z": "bei jing"}, {"z": {"call": 1, "b": 0}})
    assert archive.uploads() == [("set", 1, 1), ("later", 1, 2)]
    assert archive.judgements()[1] == {"z": {"call": 1, "b": 0}, "q1": {"b": 1}}
    assert run("qrels", "--archive", archive.folder, "--delete", "later").returncode == 0
    assert archive.judgements()[1] == {"x": {"a": 1}, "q1": {"b": 1}}
    with pytest.raises(SdrError, match="it has set"):
        archive.delete_upload("later")


def test_a_mark_holds_under_filters_and_changes_wherever_it_was_made(archive):
    archive.mark("北京", [("a", 0, 0), ("call", 0, 1)], False)
    assert len(marks(archive, '"北京" date:2024').wrong) == 2
    archive.mark("北京 name:a", [("a", 0.2, 0)], True)
    assert archive.judgements()[1] == {"q1": {"a": 1, "call": 0}, "q2": {"a": 1}}
    archive.mark("北京", [("a", 0, 0), ("call", 0, 1)], None)
    assert not marks(archive, "北京")
    assert archive.judgements() == ({}, {})


@pytest.mark.parametrize("place", [("lost", 0, 0), ("a", 0, 1), ("a", -1, 0), ("a", 1e999, 0)])
def test_a_mark_on_nothing_is_refused_with_the_rest_of_its_row(archive, place):
    with pytest.raises(SdrError):
        archive.mark("北京", [("b", 0, 0), place], True)
    assert not marks(archive, "北京")


def test_queries_without_qrels_are_the_ones_evaluated(archive):
    archive.save_judgements("set", {"q1": "bei jing", "q2": "shang hai"}, {"q1": {"b": 1}})
    archive.mark("shang hai", [("b", 0, 0)], True)
    result = archive.evaluate({"q1": "shang hai", "other": "tai wan"})
    assert (result.map, list(result.measures), result.qrels) == (1, ["q1"], {"q1": {"b": 1}})
    with pytest.raises(SdrError, match="these queries"):
        archive.evaluate({"q1": "tai wan"})


def test_marks_do_not_help_the_search_that_they_measure(archive):
    archive.mark("bei jing", [("a", 0, 0)], False)
    archive.mark("bei jing", [("call", 0, 0)], True)
    assert archive.evaluate().likely["precision"] == 0.5


def test_recordings_that_nobody_marked_are_not_taken_for_wrong(archive):
    archive.mark("bei jing", [("a", 0, 0)], True)
    assert archive.evaluate().likely["precision"] == 1
    assert archive.evaluate(*archive.judgements()).likely["precision"] == 0.5


TEXTS = st.lists(st.sampled_from([*'",; -', "北京", "tai"]), min_size=1).map("".join).map(str.strip)


@settings(max_examples=300)
@given(st.lists(TEXTS.filter(bool), min_size=1, max_size=3))
def test_downloaded_queries_are_read_back_as_they_were(texts):
    queries = {f"q{number}": text for number, text in enumerate(texts)}
    assert trec.read_queries("".join(trec.query_lines(queries)), "q") == queries


@pytest.mark.parametrize(
    ("line", "query"),
    [
        ('q1\t"北京"', '"北京"'),
        ('q1\t"北京" 上海', '"北京" 上海'),
        ('q1\t"""北京"" 上海"', '"北京" 上海'),
        ('"q1"\t"北京"', "北京"),
    ],
)
def test_a_querys_own_quotes_are_told_from_a_spreadsheets(line, query):
    assert trec.read_queries(line, "q") == {"q1": query}


def test_marks_and_uploads_survive_export_and_import(archive, tmp_path):
    archive.mark("bei jing", [("call", 0, 1)], False)
    archive.save_judgements("set", {"q": "shang hai"}, {"q": {"b": 2, "lost": 1}})
    archive.export(tmp_path / "out.h5")
    copy = Archive(tmp_path / "copy")
    store_tracks(copy, "own", spoken_track(SHANGHAI))
    copy.save_judgements("set", {"own": "shang hai"}, {"own": {"own": 1}})
    copy.merge(tmp_path / "out.h5")
    copy.merge(tmp_path / "out.h5")
    assert copy.uploads() == [("set~2", 1, 2), ("set", 1, 1)]
    assert copy.judgements()[1]["own"] == {"own": 1}
    copy.delete_upload("set")
    assert copy.judgements() == archive.judgements()
    assert [place.track for place in marks(copy, "bei jing").wrong] == [1]


def test_a_released_archives_judgements_are_all_kept(tmp_path):
    folder = tmp_path / "old"
    folder.mkdir()
    shutil.copy(ROOT / "tests/released/0.1.0/archive.sqlite", folder)
    with closing(sqlite3.connect(folder / "archive.sqlite")) as db:
        before = db.execute(
            "SELECT text, name, max(relevant) FROM judgements JOIN queries ON query = queries.id "
            "JOIN recordings ON recording = recordings.id GROUP BY 1, 2"
        ).fetchall()
    queries, qrels = Archive(folder).judgements()
    after = [(queries[key], *pair) for key, grades in qrels.items() for pair in grades.items()]
    assert sorted(after) == sorted(before) != []


def test_the_report_shows_progress_and_runs_again_only_what_changed(archive, monkeypatch):
    assert archive.evaluation_report() is None
    archive.mark("bei jing", [("a", 0, 0)], True)
    archive.mark("shang hai", [("b", 0, 0)], True)
    asked, second, go_on, answer = [], threading.Event(), threading.Event(), runs.answer

    def held_up(rank, text, *rest):
        asked.append(text)
        if len(asked) == 2:
            second.set()
            go_on.wait(60)
        return answer(rank, text, *rest)

    monkeypatch.setattr(runs, "answer", held_up)
    archive.evaluation_report(wait=0)
    second.wait(60)
    assert archive.evaluation_report(wait=0) == {"progress": 0.25}
    archive.mark("shang hai", [("a", 0, 0)], False)
    go_on.set()
    report = archive.evaluation_report()
    assert asked == ["bei jing", "shang hai"] * 2 + ["shang hai"] * 2
    result = archive.evaluate()
    assert report == result.as_json() | {"compare": archive.compare(result)}
    json.dumps(report, allow_nan=False)


def test_a_report_that_was_awaited_comes_though_indexing_goes_on(archive, monkeypatch):
    archive.mark("shang hai", [("b", 0, 0)], True)
    began, go_on, answer = threading.Event(), threading.Event(), runs.answer
    monkeypatch.setattr(runs, "answer", lambda *a: (began.set(), go_on.wait(60), answer(*a))[2])
    assert archive.evaluation_report(wait=0) == {"progress": 0}
    began.wait(60)
    store_tracks(archive, "later", spoken_track(SHANGHAI))
    go_on.set()
    assert archive.evaluation_report(wait=60)["map"] == 1
    assert archive.evaluation_report()["map"] == 0.5


def test_the_depth_counts_recordings_and_not_passages(tmp_path, any_size, monkeypatch):
    monkeypatch.setattr(assessment, "DEPTH", 6)
    archive = Archive(tmp_path / "archive")
    for number in range(6):
        said = f"{BEIJING} ma1 ma1 ma1 ma1 ma1 ma1 " * 120
        store_tracks(archive, f"r{number}", spoken_track(said, pace=20))
    result = archive.evaluate({"q": "bei jing"}, {"q": {f"r{number}": 1 for number in range(6)}})
    assert (result.map, result.likely["recall"]) == (1, 1)
