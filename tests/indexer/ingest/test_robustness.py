import gzip
import json
import resource
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from benchmarks.processes import SDR
from corpora import demo
from indexer import Archive
from tests.indexer.ingest.support import wait_until
from tests.support import ROOT, found, run


def test_a_hundred_random_kills_lose_nothing(files, tmp_path, small_model, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    command = [
        sys.executable,
        Path(__file__).with_name("killer.py"),
        files,
        tmp_path,
        small_model,
        "100",
    ]
    done = subprocess.run(command, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stderr
    assert int(done.stdout) > 3  # archives completed after kills, and compared with an unbroken one


def test_a_full_disk_leaves_an_archive_that_can_be_completed(files, tmp_path, recipe):
    archive = Archive(tmp_path / "archive")
    archive.add(files / "r0.slf", recipe)
    archive.close()

    def fill():
        resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000))

    done = run(
        "index", files, "--archive", archive.folder, "--model", recipe.model, preexec_fn=fill
    )
    assert (done.returncode, "Traceback" in done.stderr) == (1, False)
    assert 1 < len(found(archive, "北京", limit=20)) == len(archive.recordings()) < 12
    archive.add(files, recipe)
    assert len(found(archive, "北京", limit=20)) == 12


def test_ctrl_c_stops_with_a_message_and_keeps_what_was_finished(tmp_path, small_model):
    def as_in_a_terminal():  # a background job inherits an ignored SIGINT
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    archive = Archive(tmp_path / "archive")
    command = [*SDR, "index", demo.AUDIO, "--archive", archive.folder, "--model", small_model]
    with subprocess.Popen(
        [*command, "--jobs", "1"], stderr=subprocess.PIPE, preexec_fn=as_in_a_terminal
    ) as process:
        wait_until(archive.recordings)
        process.send_signal(signal.SIGINT)
        message = process.communicate(timeout=30)[1].decode()
    assert (process.returncode, "Stopped" in message, "Traceback" in message) == (130, True, False)
    assert 0 < len(archive.recordings()) < 20


def test_two_writers_queue(files, tmp_path, small_model):
    arguments = "index", files, "--archive", tmp_path / "archive", "--model", small_model, "--json"
    with ThreadPoolExecutor() as pool:
        reports = [
            json.loads(done.stdout) for done in pool.map(lambda _: run(*arguments), range(2))
        ]
    assert sorted((len(r["indexed"]), r["unchanged"]) for r in reports) == [(0, 12), (12, 0)]


def test_a_dry_run_estimates_and_writes_nothing(tmp_path, small_model):
    done = run("index", demo.AUDIO, "--dry-run", "--json", "--model", small_model, cwd=tmp_path)
    estimate = json.loads(done.stdout)
    assert (estimate["recordings"], list(tmp_path.iterdir())) == (20, [])
    assert estimate["hours"] == pytest.approx(0.04, abs=0.01)
    assert estimate["seconds"] > 0
    assert 10_000 < estimate["bytes"] < 200_000


def capped():
    resource.setrlimit(resource.RLIMIT_DATA, (1 << 30, 1 << 30))


@pytest.mark.parametrize(
    ("query", "limit"),
    [("a" * 1001, "1,000 characters"), ("xian" * 200, "400 syllable"), ("9" * 900, "400 syllable")],
)
def test_a_query_past_a_limit_is_refused_under_a_memory_cap(planted, query, limit):
    done = run("search", query, "--archive", planted({"a": "北京"}).folder, preexec_fn=capped)
    assert (done.returncode, limit in done.stderr) == (1, True)


def test_a_lattice_past_a_limit_is_refused_under_a_memory_cap(tmp_path, small_model):
    (tmp_path / "links.slf").write_text("I=0\nI=1\n" + "J=0 S=0 E=1\n" * 1_000_001)
    (tmp_path / "bomb.slf.gz").write_bytes(gzip.compress(bytes(1 << 24), 1) * 200)
    nodes = [f"I={n} t={n / 100}" for n in range(6002)]
    links = [f"J=0 S=0 E={n} W=ma1\nJ=0 S={n} E=6001 W=ba1" for n in range(1, 6001)]
    (tmp_path / "dense.slf").write_text("\n".join(nodes + links))
    done = run(
        "index", ".", "--model", small_model, "--jobs", 1, "--json", cwd=tmp_path, preexec_fn=capped
    )
    reasons = {
        Path(path).name: reason for path, reason in json.loads(done.stdout)["failed"].items()
    }
    assert "1,000,000 links" in reasons["links.slf"]
    assert "128 MB" in reasons["bomb.slf.gz"]
    assert "too dense" in reasons["dense.slf"]
