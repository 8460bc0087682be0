import re

import pytest

from sdr import SdrError
from tests.support import found, run


def test_relocate_reads_nothing_and_remove_forgets(tmp_path, planted, recipe):
    archive = planted({"x/a": "北京", "x/b": "上海", "c": "广东"})
    (tmp_path / "archive-files/bad.slf").write_text("no lattice")
    archive.add(tmp_path / "archive-files", recipe)
    with pytest.raises(SdrError, match="no folder"):
        archive.relocate(tmp_path / "archive-files", tmp_path / "new")
    (tmp_path / "archive-files").rename(tmp_path / "new")
    assert archive.relocate(tmp_path / "archive-files", tmp_path / "new") == 3
    assert [each["path"] for each in archive.status()["failures"]] == [f"{tmp_path}/new/bad.slf"]
    assert archive.add(tmp_path / "new", recipe).unchanged == 3
    with pytest.raises(SdrError, match="nothing was removed"):
        archive.remove(["c", "typo"])
    assert archive.remove([str(tmp_path / "new/x")]) == ["x/a", "x/b"]
    assert ([r.name for r in archive.recordings()], found(archive, "北京")) == (["c"], [])
    assert (tmp_path / "new/x/a.slf").exists()


def test_removing_a_folder_asks_before_it_forgets_peoples_work(tmp_path, planted):
    archive = planted(dict.fromkeys(("titled", "marked", "judged", "plain", "x/plain"), "北京"))
    archive.describe("titled", title="Typed")
    archive.mark("北京", [("marked", 0, 0)], True)
    archive.save_judgements("upload", {"q1": "北京"}, {"q1": {"judged": 1}})

    def remove(*arguments, answer=""):
        options = {"cwd": tmp_path / "archive-files", "input": answer}
        return run("remove", *arguments, "--archive", archive.folder, **options)

    refused = remove(".")
    assert (refused.returncode, len(archive.recordings())) == (1, 5)
    assert re.findall("(.*) has (.*)[.]", refused.stderr) == [
        ("judged", "judgements"), ("marked", "judgements"), ("titled", "catalogue edits"),
    ]  # fmt: skip
    assert remove("x", "titled").stdout == "Removed 2 recordings.\n"
    assert remove(".", answer="y\n").stdout.endswith("Removed 3 recordings.\n")


@pytest.mark.parametrize(
    "command",
    [
        "search x",
        "status",
        "check",
        "export out.h5",
        "evaluate",
        "remove a",
        "relocate a b",
        "serve",
    ],
)
def test_a_mistyped_archive_is_an_error_and_creates_nothing(tmp_path, command):
    done = run(*command.split(), "--archive", "typo", cwd=tmp_path)
    assert (done.returncode, done.stdout, list(tmp_path.iterdir())) == (1, "", [])
    assert "no archive" in done.stderr
