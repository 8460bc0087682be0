import inspect
import json
import re
import shlex
import shutil
import wave
from collections import defaultdict

import pytest

from corpora import demo
from indexer import Archive
from manage import cli
from tests.support import ROOT, run

DOCS = ROOT / "docs"
PAGES = sorted([*ROOT.glob("*.md"), *DOCS.glob("*.md")])
CODE_BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.S | re.M)


def code_blocks(page):
    """Each one's language and text."""
    return CODE_BLOCK.findall((DOCS / page).read_text("utf-8"))


def run_python_examples(page):
    exec("".join(code for language, code in code_blocks(page) if language == "python"), {})


def prose(page):
    return CODE_BLOCK.sub("", page.read_text("utf-8"))


def anchors(page):
    """As GitHub makes them from headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_the_demo_decodes_and_prints_its_map(tmp_path):
    done = run("demo", "--no-serve", cwd=tmp_path)
    assert float(re.match(r"MAP (\S+)", done.stdout)[1]) > 0.9
    assert "synthetic" in done.stderr


def test_the_demo_keeps_out_of_a_users_archive(planted):
    archive = planted({"mine": "北京"})
    assert run("demo", "--no-serve", "--archive", archive.folder).returncode == 1
    assert len(archive.recordings()) == 1


def test_search_prints_one_json_value_and_wrong_usage_is_status_two(demo_folder):
    hit = json.loads(run("search", "台风", "-暴雨", "--archive", demo_folder, "--json").stdout)[
        "hits"
    ][0]
    assert {"recording", "start", "end", "score", "pinyin", "text"} <= hit.keys()
    assert hit["recording"] != "morning_20240506_0700"
    assert [
        run(*words.split()).returncode for words in ("search", "search a --typo", "index", "nope")
    ] == [2] * 4


def test_the_examples_of_the_python_calls_run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "recordings").mkdir()
    (tmp_path / "recordings/news.opus").symlink_to(demo.AUDIO / "morning_20240506_0700.opus")
    run_python_examples("python.md")
    printed = capsys.readouterr().out
    assert printed.startswith("news")
    assert "各位聽眾，早上好。" in printed
    assert "台风 1 {'2024-05': 1}" in printed


def test_the_example_of_reading_an_export_runs(demo_folder, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Archive(demo_folder).export("archive.h5")
    run_python_examples("formats.md")
    assert re.match("morning|science", capsys.readouterr().out)


@pytest.mark.parametrize("page", ["README.md", "README.zh.md"])
def test_the_readmes_commands_run(page, tmp_path):
    (tmp_path / "recordings").mkdir()
    shutil.copy(ROOT / "corpora/demo/audio/morning_20240506_0700.opus", tmp_path / "recordings")
    commands = re.findall(r"^sdr (?!serve)(.*)", (ROOT / page).read_text("utf-8"), re.M)
    done = [run(*shlex.split(command), cwd=tmp_path) for command in commands]
    assert [each.returncode for each in done] == [0, 0, 0]
    assert "[台风]" in done[1].stdout


def test_the_walk_through_does_what_it_says(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "broadcasts").mkdir()
    for file in demo.AUDIO.glob("morning_*"):
        shutil.copy(file, "broadcasts")
    printed = defaultdict(list)
    for language, code in code_blocks("walk-through.md"):
        if language == "python":
            exec(code, {})
        elif language == "csv":
            (tmp_path / "names.csv").write_text(code, "utf-8")
        elif language == "sh":
            for _, command, *arguments in map(shlex.split, code.splitlines()):
                done = run(command, *arguments)
                assert done.returncode == 0, done.stderr
                printed[command].append(done.stdout)
    before, after = printed["search"]
    assert "Likely matches: 1." in before
    assert "morning_20240509_0700" in before.partition("Weak matches")[2]
    assert "Likely matches: 2." in after
    assert printed["transcript"][0].startswith("台风过后")
    rows = (tmp_path / "today.csv").read_text("utf-8-sig").splitlines()[1:]
    assert sorted(row.split(",")[0] for row in rows) == ["台风"] * 2 + ["高速铁路"] * 2
    with wave.open("typhoon.wav") as clip:
        assert 2 < clip.getnframes() / clip.getframerate() < 5


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_relative_links_and_their_anchors_resolve(page):
    def resolves(link):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        return target.exists() and (not anchor or anchor in anchors(target))

    links = re.findall(r"\]\((?!https?:)([^)\s]+)\)", prose(page))
    assert [link for link in links if not resolves(link)] == []


def test_the_manual_lists_every_command():
    rows = re.findall(r"^\| (`.*?) \| ", prose(DOCS / "commands.md"), re.M)
    assert set(re.findall(r"`([a-z]+)[ `]", " ".join(rows))) == set(cli.commands)


def test_the_manual_lists_every_call_of_an_archive_with_its_own_parameters():
    listed = dict(re.findall(r"`\.(\w+)\((.*?)\)`", prose(DOCS / "python.md")))
    calls = dict(inspect.getmembers(Archive, inspect.isfunction))
    assert listed.keys() == {name for name in calls if not name.startswith("_")}
    for name, parameters in listed.items():
        named = re.findall(r"(?<![*\w])\w+", parameters)
        assert named == list(inspect.signature(calls[name]).parameters)[1 : len(named) + 1], name
