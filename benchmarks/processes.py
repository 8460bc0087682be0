"""Runs `sdr` as its users do, and measures it. Memory is read from Linux's /proc."""

import re
import subprocess
import sys
import time
import urllib.request
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import click

SDR = [sys.executable, str(Path(__file__).resolve().parent.parent / "manage.py")]


class Cost(NamedTuple):
    seconds: float
    megabytes: float  # peak private memory


class Server(NamedTuple):
    site: str
    pid: int
    printed: str  # up to its address


def whole_process(*command):
    """Memory is sampled, and leaves out mapped files, which the system can drop at will."""
    began, peak = time.perf_counter(), 0
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            peak = max(peak, private_megabytes(process.pid))
            time.sleep(min(0.002 + (time.perf_counter() - began) / 500, 0.05))
    if process.returncode:
        raise click.ClickException(f"This failed: {' '.join(map(str, command))}")
    return Cost(time.perf_counter() - began, peak)


def private_megabytes(pid):
    found = re.search(r"RssAnon:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
    return int(found[1]) / 1024 if found else 0


@contextmanager
def serving(folder, *options):
    command = [*SDR, "serve", "--archive", folder, "--port", "0", *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            printed = server.stdout.readline()
            printed += "" if "http://" in printed else server.stdout.readline()
            yield Server(re.search(r"http://\S+", printed)[0], server.pid, printed)
        finally:
            server.kill()


def fetch(address, data=None, headers=None, method=None):
    request = urllib.request.Request(address, data, headers or {}, method=method)
    with urllib.request.urlopen(request, timeout=120) as response:
        response.read()
