"""The time of the commands and requests that people wait for, on a small and a large archive."""

import shutil
import sys
import tempfile
from pathlib import Path
from urllib.parse import quote

import click

from benchmarks.common import data_argument, indexed, table, timed, work_option
from benchmarks.processes import SDR, fetch, serving, whole_process
from benchmarks.simulation import Simulation
from corpora import demo
from indexer import Archive
from indexer.index import merging

QUERY = "经济发展"
PLAYED = "morning_20240506_0700"
RUNS = 2


def quickest(function, arguments):
    """In milliseconds. `arguments` is given the number of the run."""
    return min(timed(function, *arguments(run)) for run in range(RUNS))


def commands(archive, longest, scratch):
    doomed = [each.name for each in archive.recordings() if each.name not in (PLAYED, longest.name)]
    judged = "--queries", demo.QUERIES, "--qrels", demo.QRELS
    terms = scratch / "terms.csv"
    terms.write_text("term\n经济发展\n台风\n高速铁路\n人工智能\n", "utf-8")

    def arguments(run):
        own = {
            "`search`, in pinyin": ["search", "jing ji fa zhan"],
            "`search`, in characters": ["search", QUERY],
            "`search --all --csv`": ["search", QUERY, "--all", "--csv"],
            "`mentions`, of 4 terms": ["mentions", terms],
            "`transcript`, of the longest recording": ["transcript", longest.name],
            "`clip`": ["clip", PLAYED, 1, 3, "--output", scratch / f"{run}.wav"],
            "`index`, with nothing new": ["index", demo.AUDIO],
            "`catalogue`": ["catalogue", PLAYED, "--set", f"notes={run}"],
            "`status`": ["status"],
            "`check`": ["check"],
            "`evaluate`, of 20 queries": ["evaluate", *judged],
            "`export`": ["export", scratch / "out.h5", "--force"],
            "`remove`": ["remove", doomed[-1 - run]],
        }
        own = {name: [*SDR, *words, "--archive", archive.folder] for name, words in own.items()}
        return {
            "`import numpy`, for comparison": [sys.executable, "-c", "import numpy"],
            **own,
            "`import`": [*SDR, "import", scratch / "out.h5", "--archive", scratch / str(run)],
        }

    return {
        name: quickest(whole_process, lambda run, name=name: arguments(run)[name])
        for name in arguments(0)
    }


def requests(archive, longest):
    """A server keeps what it has found, so each is timed once, after another has warmed it."""
    played = next(each.id for each in archive.recordings() if each.name == PLAYED)
    paths = {
        "A page of results": f"?q={quote(QUERY)}",
        "The longest recording's page": f"recordings/{longest.id}",
        "The list of recordings": "archive",
        "A clip to play": f"api/recordings/{played}/clip?start=1&end=3",
    }
    with serving(archive.folder) as (site, *_):
        for path in (f"?q={quote('台风')}", f"api/recordings/{played}/clip?start=4&end=5"):
            fetch(site + path)
        return {name: timed(fetch, site + path) for name, path in paths.items()}


def measure(archive, work):
    """The archive must hold the demo corpus. It loses two recordings."""
    longest = max(archive.recordings(), key=lambda recording: recording.duration)
    with tempfile.TemporaryDirectory(dir=work) as scratch:
        return commands(archive, longest, Path(scratch)) | requests(archive, longest)


@click.command()
@data_argument
@click.option("--hours", default=100, help="Of the large, simulated archive.")
@work_option
def main(data, hours, work):
    """DATA holds archive/ and text/, from which the large archive is simulated."""
    simulation = Simulation(data, work)
    with tempfile.TemporaryDirectory(dir=work) as scratch:
        small = indexed(demo.AUDIO, Path(scratch, "small"), work)
        small.close()
        large = Archive(shutil.copytree(small.folder, Path(scratch, "large")))
        for hour in range(hours):
            simulation.add_hour(large, hour)
        merging.update(large.database)
        columns = measure(small, work), measure(large, work)
    rows = [[name, *(f"{column[name]:,.0f}" for column in columns)] for name in columns[0]]
    table("Milliseconds", ["", "demo corpus", f"{hours} hours, simulated"], rows)


if __name__ == "__main__":
    main()
