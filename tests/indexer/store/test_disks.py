"""Disks that are full or read-only. Each is a small one, mounted for one shell alone."""

import json
import shlex
import subprocess
import sys

import pytest

from indexer import Archive
from tests.indexer.support import chatter, spoken_track, store_tracks
from tests.support import ROOT, SDR

pytestmark = pytest.mark.skipif(
    sys.platform != "linux" or subprocess.run("unshare -Urm true", shell=True).returncode != 0,
    reason="needs a mount namespace of its own",
)
FOLLOWING = """
import subprocess, sys
from indexer import Archive
reader = Archive("mirror")
def write(*words):
    subprocess.run([sys.executable, sys.argv[1], *words, "--archive", "archive"], check=True)
def show():
    print("seen:", *sorted(hit.recording for hit in reader.search("bei jing")), flush=True)
show(); write("remove", "a"); show(); write("import", "all.h5"); show()
writer = Archive("archive")
writer.remove("b"); show()
"""


def shell(script, folder):
    sdr = f'sdr() {{ {shlex.join(SDR)} "$@"; }}; export PYTHONPATH={shlex.quote(str(ROOT))}'
    command = ["unshare", "-Urm", "sh", "-ec", f"{sdr}\n{script}"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr
    return done


def test_a_reader_of_a_read_only_mount_sees_changes(planted, tmp_path):
    archive = planted({"a": "北京", "b": "北京"})
    archive.export(tmp_path / "all.h5")
    archive.close()
    follow = shlex.join([sys.executable, "-c", FOLLOWING, SDR[-1]])
    done = shell(f"mkdir mirror; mount --bind -o ro archive mirror; {follow}", tmp_path)
    seen = [line for line in done.stdout.splitlines() if line.startswith("seen")]
    assert seen == ["seen: a b", "seen: b", "seen: a b", "seen: a"]


def test_an_export_that_fills_its_disk_fails_in_a_sentence(tmp_path):
    long = spoken_track(" ".join(chatter(0, 40_000)))  # more than HDF5 holds back
    store_tracks(Archive(tmp_path / "sdr-archive"), "long", long)
    script = "mkdir disk; mount -t tmpfs -o size=64k none disk; sdr export disk/out.h5 || echo $?"
    done = shell(f"{script}; ls -A disk", tmp_path)
    assert (done.stdout, done.stderr.count("\n")) == ("1\n", 1)
    assert "No space left" in done.stderr


@pytest.mark.parametrize("form", ["closed", "with a log", "of format 1"])
def test_a_full_disk_can_still_be_read(planted, tmp_path, form):
    archive = planted({"a": " ".join(["tai2 feng1", *chatter(0, 99)])})
    files = ROOT / "tests/released/0.1.0/archive.sqlite" if "1" in form else "archive/*.sqlite"
    if form == "with a log":
        files += " archive/*-wal"
    else:
        archive.close()
    script = f"""
        mkdir disk; mount -t tmpfs -o size=4m none disk; mkdir disk/a; cp {files} disk/a
        cat /dev/zero > disk/filler 2> /dev/null || export SDR_ARCHIVE=disk/a SDR_CACHE=disk/cache
        sdr search "tai feng" --json; sdr status --json; sdr export elsewhere.h5 --json
    """
    if form == "closed":
        script += "! sdr export disk/out.h5; ! sdr import elsewhere.h5 --archive disk/b; ls -A disk"
    done = shell(script, tmp_path)
    search, status, _ = map(json.loads, done.stdout.splitlines()[:3])
    assert search["hits"][0]["likely"] and status["recordings"]
    if form == "closed":
        assert done.stderr.splitlines() == [
            f"Error: {tmp_path}/disk/out.h5 cannot be written: No space left on device.",
            f"Error: No archive can be made in {tmp_path}/disk/b: its disk is full.",
        ]
        assert "partial" not in done.stdout
