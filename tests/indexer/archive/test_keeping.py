import pytest

from sdr import SdrError
from tests.support import found, run


def test_relocate_reads_nothing_and_remove_forgets(tmp_path, planted, recipe):
    archive = planted({"x/a": "北京", "x/b": "上海", "c": "广东"})
    assert archive.relocate(tmp_path / "archive-files", tmp_path / "new") == 3
    (tmp_path / "archive-files").rename(tmp_path / "new")
    assert archive.add(tmp_path / "new", recipe).unchanged == 3
    with pytest.raises(SdrError, match="nothing was removed"):
        archive.remove(["c", "typo"])
    assert archive.remove([str(tmp_path / "new/x")]) == ["x/a", "x/b"]
    assert ([r.name for r in archive.recordings()], found(archive, "北京")) == (["c"], [])
    assert (tmp_path / "new/x/a.slf").exists()


@pytest.mark.parametrize(
    "command",
    ["search x", "status", "export out.h5", "evaluate", "remove a", "relocate a b", "serve"],
)
def test_a_mistyped_archive_is_an_error_and_creates_nothing(tmp_path, command):
    done = run(*command.split(), "--archive", "typo", cwd=tmp_path)
    assert (done.returncode, done.stdout, list(tmp_path.iterdir())) == (1, "", [])
    assert "no archive" in done.stderr
