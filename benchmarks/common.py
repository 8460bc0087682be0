"""What the benchmarks share."""

import re
import subprocess
import sys
import time
import urllib.request
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import click
import numpy as np

from indexer import Archive, Recipe, trec
from sdr.tables import read_file

SDR = [sys.executable, str(Path(__file__).resolve().parent.parent / "manage.py")]
CONDITIONS = ("clean", "radio")

data_argument = click.argument("data", type=click.Path(True, False, path_type=Path))
work_option = click.option("--work", type=Path, default="work", help="For caches and archives.")


class Cost(NamedTuple):
    seconds: float
    megabytes: float  # peak private memory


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


def timed(function, *arguments):
    """In milliseconds."""
    began = time.perf_counter()
    function(*arguments)
    return 1000 * (time.perf_counter() - began)


def spread(times):
    return "{:.1f} / {:.1f}".format(*np.percentile(times, [50, 95]))


@contextmanager
def serving(folder):
    """The server's address and process id."""
    command = [*SDR, "serve", "--archive", folder, "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield re.search(r"http://\S+", server.stdout.readline())[0], server.pid
        finally:
            server.kill()


def fetch(address):
    with urllib.request.urlopen(address, timeout=60) as response:
        response.read()


def indexed(audio, folder, work, **options):
    """An archive of the current model, which reuses what earlier runs decoded."""
    archive = Archive(folder)
    archive.add(audio, Recipe(feature_cache=work / "features", **options), redo=True, progress=True)
    return archive


def judged(queries, qrels):
    return trec.read_queries(read_file(queries), str(queries)), trec.read_qrels(
        read_file(qrels), str(qrels)
    )


def table(title, heading, rows):
    """Prints Markdown. A float that is not yet text gets four decimals."""
    print(f"\n{title}\n")
    for row in (heading, ["---"] * len(heading), *rows):
        print(
            "|",
            " | ".join(f"{c:.4f}" if isinstance(c, float) else str(c) for c in row),
            "|",
            flush=True,
        )
