import json
import re
import shlex
import shutil

import pytest

from indexer import Archive
from tests.support import ROOT, run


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


@pytest.mark.parametrize("page", ["python.md", "formats.md"])
def test_the_docs_python_examples_run(page, demo_folder, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Archive(demo_folder).export("archive.h5")
    (tmp_path / "recordings").mkdir()
    (tmp_path / "recordings/news.opus").symlink_to(
        ROOT / "corpora/demo/audio/morning_20240506_0700.opus"
    )
    exec(
        "".join(
            re.findall(r"```python\n(.*?)```", (ROOT / "docs" / page).read_text("utf-8"), re.S)
        ),
        {},
    )
    assert re.match("news|morning|science", capsys.readouterr().out)


@pytest.mark.parametrize("page", ["README.md", "README.zh.md"])
def test_the_readmes_commands_run(page, tmp_path):
    (tmp_path / "recordings").mkdir()
    shutil.copy(ROOT / "corpora/demo/audio/morning_20240506_0700.opus", tmp_path / "recordings")
    commands = re.findall(r"^sdr (?!serve)(.*)", (ROOT / page).read_text("utf-8"), re.M)
    done = [run(*shlex.split(command), cwd=tmp_path) for command in commands]
    assert [each.returncode for each in done] == [0, 0, 0]
    assert "[台风]" in done[1].stdout
