"""The time of each command, route and Python call that does not decode audio, on given archives."""

import shutil
import tempfile
from pathlib import Path
from urllib.parse import quote

import click
import numpy as np

from benchmarks.common import table, timed
from benchmarks.processes import SDR, fetch, serving, whole_process
from indexer import Archive

QUERY = "经济发展"
GRAMMAR = "#JSGF V1.0;\ngrammar g; public <a> = 百分之 (一 | 二 | 三 | 四 | 五 | 十 | 点)+;"


def first_and_later(function, *arguments):
    first, *later = (timed(function, *arguments) for _ in range(4))
    return f"{first:,.0f} / {np.median(later):,.0f}"


def measure(folder, scratch):
    archive = Archive(shutil.copytree(folder, scratch / "archive"))
    longest, query = max(archive.recordings(), key=lambda r: r.duration), quote(QUERY)
    (scratch / "g.gram").write_text(GRAMMAR, "utf-8")
    middle = round(longest.duration / 2)
    commands = {
        "search": ["search", QUERY],
        "search, filtered": ["search", QUERY, "date:2024"],
        "search --grammar": ["search", "--grammar", scratch / "g.gram"],
        "search --like": ["search", "--like", longest.name, 0, 5],
        "status": ["status"],
        "catalogue --set": ["catalogue", longest.name, "--set", "notes=timed"],
    }
    times = {
        f"`sdr {name}`": first_and_later(whole_process, *SDR, *words, "--archive", archive.folder)
        for name, words in commands.items()
    }
    own = f"recordings/{longest.id}"
    routes = {
        "/": "",
        "/?q=": f"?q={query}",
        "/?q=de": "?q=de",
        "/recordings/ID?q=de": f"{own}?q=de",
        "/archive": "archive",
        "/api/search": f"api/search?q={query}",
        "/api/search.csv": f"api/search.csv?q={query}",
        "/api/recordings": "api/recordings",
        "/api/…/transcript.srt": f"api/{own}/transcript.srt",
    }
    if longest.audio:
        routes |= {
            f"/api/…/{name}": f"api/{own}/{name}?start={middle}" for name in ("clip", "waveform")
        }
    with serving(archive.folder) as (site, *_):
        times |= {
            f"`GET {name}`": first_and_later(fetch, site + path) for name, path in routes.items()
        }
    calls = {"search": [QUERY], "status": [], "network": [longest.name]}
    return times | {
        f"`Archive.{name}`": first_and_later(getattr(archive, name), *arguments)
        for name, arguments in calls.items()
    }


@click.command()
@click.argument("archives", nargs=-1, required=True, type=Path)
def main(archives):
    """Each of ARCHIVES is copied first."""
    columns = []
    for folder in archives:
        with tempfile.TemporaryDirectory() as scratch:
            columns.append(measure(folder, Path(scratch)))
    names = dict.fromkeys(name for column in columns for name in column)
    rows = [[name, *(column.get(name, "") for column in columns)] for name in names]
    table("Milliseconds, first / later", ["", *(folder.name for folder in archives)], rows)


if __name__ == "__main__":
    main()
