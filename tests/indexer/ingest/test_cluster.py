import os
import signal
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from distributed import Client, LocalCluster

from indexer import Archive, Recipe
from sdr import SdrError
from tests.indexer.ingest.support import wait_until
from tests.support import found, write_lattice


def test_dask_survives_a_killed_worker_and_returns_nothing_stale(
    files, tmp_path, small_model, monkeypatch
):
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY")  # workers on other PCs inherit nothing from us
    archive, recipe = Archive(tmp_path / "archive"), Recipe(model=small_model, jobs=1)
    for number in range(12, 60):
        write_lattice(files / f"r{number}.slf", "ma1=0.6|ba1=0.4 " * (900 + number) + "北京")
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with (
        LocalCluster(n_workers=2, **options) as cluster,
        Client(cluster) as client,
        ThreadPoolExecutor() as pool,
    ):
        adding = pool.submit(archive.add, files, recipe, scheduler=cluster.scheduler_address)
        wait_until(archive.recordings)
        os.kill(next(iter(client.run(os.getpid).values())), signal.SIGKILL)
        assert len(archive.recordings()) < 60
        assert (len(adding.result().indexed), adding.result().failed) == (60, {})
        assert sorted(found(archive, "北京", limit=99)) == sorted(f"r{n}" for n in range(60))
        busy = client.run(lambda: "sdr.recognizer" in sys.modules)
        telemetry = client.run(os.getenv, "ORT_DISABLE_TELEMETRY")
        assert {telemetry[worker] for worker in busy if busy[worker]} == {"1"}
        write_lattice(files / "r0.slf", "上海")
        archive.add(files, recipe, scheduler=cluster.scheduler_address)
    assert found(archive, "上海") == ["r0"]


def test_a_lost_scheduler_stops_the_run_and_blames_no_file(files, tmp_path, small_model):
    archive = Archive(tmp_path / "archive")
    options = {"host": "127.0.0.1", "dashboard_address": None, "n_workers": 0}
    with ThreadPoolExecutor() as pool:
        with LocalCluster(**options) as cluster:
            address = cluster.scheduler_address
            adding = pool.submit(archive.add, files, Recipe(small_model), scheduler=address)
            wait_until(lambda: cluster.scheduler.tasks)
        with pytest.raises(SdrError, match="Lost the scheduler"):
            adding.result(60)
    assert archive.status()["failures"] == []
