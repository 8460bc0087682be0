import pytest

from sdr import SdrError
from sdr.common.output import write_output
from tests.support import run


def test_no_output_replaces_an_input_a_recording_or_part_of_an_archive(planted, tmp_path):
    (script := tmp_path / "archive-files/a.txt").parent.mkdir()
    script.write_text("北京", "utf-8")
    archive, other = planted({"a": "北京"}), planted({"b": "上海"}, "other")
    (given := tmp_path / "queries.tsv").write_text("q1\t北京", "utf-8")
    (tmp_path / "link").symlink_to(archive.database.file)
    (tmp_path / "twin").hardlink_to(tmp_path / "archive-files/a.slf")
    for name, cause in {
        "queries.tsv": "an input",
        "archive-files/a.slf": "a recording",
        "archive-files/a.txt": "an input",
        "twin": "a recording",
        "link": "part of an archive",
        "archive/archive.sqlite-wal": "part of an archive",
        "archive/postings/new": "part of an archive",
        "other/archive.sqlite": "part of an archive",
        "archive": "a folder",
        "missing/out": "no folder",
    }.items():
        with pytest.raises(SdrError, match=cause):
            archive.check_output(tmp_path / name, [given, None])
    with pytest.raises(SdrError, match="part of an archive"):
        archive.export(other.database.file, overwrite=True)
    archive.export(archive.folder / "backup.h5")


def test_text_never_replaces_audio_that_no_archive_lists(tmp_path):
    (tmp_path / "talk.MP3").write_bytes(b"precious")
    with pytest.raises(SdrError, match="a recording"):
        write_output("text", tmp_path / "talk.MP3")


def test_an_output_is_utf8_with_its_line_ends_and_goes_through_a_link(tmp_path):
    (tmp_path / "link").symlink_to(tmp_path / "out")
    write_output("台风\r\n雨\n", tmp_path / "link")
    assert (tmp_path / "out").read_bytes() == "台风\r\n雨\n".encode()
    assert sorted(path.name for path in tmp_path.iterdir()) == ["link", "out"]


@pytest.mark.parametrize("target", ["archive/archive.sqlite", "archive-files/a.slf"])
@pytest.mark.parametrize("command", ["evaluate --run", "export --force"])
def test_a_command_does_not_destroy_what_it_names(planted, tmp_path, command, target):
    archive = planted({"a": "北京"})
    archive.mark("北京", [("a", 0, 0)], True)
    archive.close()
    before = (tmp_path / target).read_bytes()
    done = run(*command.split(), target, "--archive", "archive", cwd=tmp_path)
    assert (done.returncode, "choose another name" in done.stderr) == (1, True)
    assert (tmp_path / target).read_bytes() == before
