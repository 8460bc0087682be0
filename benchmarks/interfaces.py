"""The time of each command, route and Python call, on a small and on a large input."""

import io
import re
import shutil
import tempfile
from itertools import islice
from pathlib import Path
from urllib.parse import quote, unquote

import click
import numpy as np
from werkzeug.test import EnvironBuilder

from benchmarks.common import data_argument, indexed, table, timed, work_option
from benchmarks.processes import SDR, fetch, serving, whole_process
from benchmarks.simulation import Simulation
from corpora import demo
from corpora.collection import write_opus
from indexer.evaluation import trec
from indexer.index import merging
from sdr import Recognizer
from sdr.audio.stream import read_audio
from sdr.common.tables import read_file

QUERY = "经济发展"
GRAMMAR = "#JSGF V1.0;\ngrammar g; public <a> = 百分之 (一 | 二 | 三 | 四 | 五 | 十 | 点)+;"
ID = re.compile(r"(?<=recordings/)\d+")
SPOKEN = demo.AUDIO / "morning_20240506_0700.opus"


def twice(function, *arguments):
    """In milliseconds. An argument that is a function gets the number of the run."""
    runs = ([each(run) if callable(each) else each for each in arguments] for run in range(2))
    return " / ".join(f"{timed(function, *given):,.0f}" for given in runs)


def commands(archive, audio, text, scratch):
    names = [recording.name for recording in archive.recordings()]
    (scratch / "g.gram").write_text(GRAMMAR, "utf-8")
    judged = "--queries", demo.QUERIES, "--qrels", demo.QRELS
    ways = audio.parent, scratch / "moved", audio.parent
    on_archive = {
        "index, unchanged": [audio],
        "index --dry-run": [demo.AUDIO, "--redo", "--beam", 9],
        "search": [QUERY],
        "search, filtered": [QUERY, "date:2024"],
        "search --ranking": ["paper", QUERY],
        "search --grammar": [scratch / "g.gram"],
        "search --like": [audio.stem, 0, 3],
        "search --audio": [SPOKEN],
        "evaluate --save": judged,
        "qrels": [],
        "status": [],
        "catalogue": [audio.stem, "--set", "notes=timed"],
        "relocate": [ways.__getitem__, lambda n: ways[n + 1]],
        "remove": [lambda n: names[-1 - n]],
        "export --force": [scratch / "out.h5"],
    }
    words = {
        name: [*name.split(",")[0].split(), *rest, "--archive", archive.folder]
        for name, rest in on_archive.items()
    }
    words |= {
        "import": ["import", scratch / "out.h5", "--archive", scratch / "imported"],
        "index": ["index", audio, "--archive", lambda n: scratch / f"new{n}"],
        "transcribe": ["transcribe", audio],
        "fragments": ["fragments", text, "--force", "--out", scratch / "fragments"],
        "adapt --text": ["adapt", "--text", text, "--force", "--out", scratch / "topic"],
        "model fetch": ["model", "fetch", scratch / "fetched"],
        "model arpa": ["model", "arpa", lambda n: scratch / f"{n}.arpa"],
        "demo --no-serve": ["demo", "--no-serve", "--archive", scratch / "demo"],
    }
    return {f"`sdr {name}`": twice(whole_process, *SDR, *each) for name, each in words.items()}


def send(address, method, body):
    environ = EnvironBuilder(method=method, **body).get_environ()
    fetch(address, environ["wsgi.input"].read(), {"Content-Type": environ["CONTENT_TYPE"]}, method)


def routes(archive, audio):
    found = archive.recordings()
    own = f"recordings/{next(r.id for r in found if r.name == audio.stem)}"
    longest, query = f"recordings/{max(found, key=lambda r: r.duration).id}", quote(QUERY)
    pages = ["", f"?q={query}", "?q=de", f"{longest}?q=de", f"{own}/like?end=3", "archive"]
    calls = [f"search?q={query}", "search.csv?q=de", "status", "recordings", own, "qrels.txt"]
    calls += [f"{longest}/transcript.json", f"{own}/clip", f"{own}/waveform", "evaluation"]
    judgement = {"query": QUERY, "recording_id": found[0].id, "start": 1, "relevant": True}

    def upload(**files):
        return {"data": {name: (io.BytesIO(f.read_bytes()), f.name) for name, f in files.items()}}

    writes = {
        f"PATCH api/{own}": lambda _: {"json": {"notes": "timed"}},
        "POST api/judgements": lambda _: {"json": judgement},
        "POST api/evaluation": lambda _: upload(queries=demo.QUERIES, qrels=demo.QRELS),
        "POST api/voice": lambda _: upload(audio=SPOKEN),
        "POST api/form": lambda _: {"data": upload(audio=SPOKEN)["data"] | {"field": "title"}},
    }
    times = {}
    with serving(archive.folder) as (site, *_):
        for path in [*pages, *(f"api/{call}" for call in calls), "evaluation"]:
            times[f"GET /{path}"] = twice(fetch, site + path)
        for name, body in writes.items():
            method, path = name.split()
            times[f"{method} /{path}"] = twice(send, site + path, method, body)
    return {f"`{unquote(ID.sub('ID', name))}`": value for name, value in times.items()}


def python_calls(archive, audio):
    """The other methods are all that their commands do."""
    longest = max(archive.recordings(), key=lambda r: r.duration).name
    queries = dict(islice(trec.read_queries(read_file(demo.QUERIES), "").items(), 1))
    calls = {
        "add": [audio],
        "search": [QUERY],
        "evaluate": [queries, trec.read_qrels(read_file(demo.QRELS), "")],
        "recordings": [],
        "network": [longest],
        "status": [],
    }
    times = {
        f"`Archive.{name}`": twice(getattr(archive, name), *each) for name, each in calls.items()
    }
    return times | {"`Recognizer.transcribe`": twice(Recognizer().transcribe, audio)}


def measure(archive, audio, text, work):
    with tempfile.TemporaryDirectory(dir=work) as scratch:
        audio = Path(shutil.copy(audio, scratch))
        indexed([audio], archive.folder, work)
        times = commands(archive, audio, text, Path(scratch))
        return times | routes(archive, audio) | python_calls(archive, audio)


@click.command()
@data_argument
@click.option("--hours", default=100, help="Of the large, simulated archive.")
@work_option
def main(data, hours, work):
    """DATA holds archive/, broadcast/ and text/."""
    simulation = Simulation(data, work)
    with tempfile.TemporaryDirectory(dir=work) as name:
        scratch = Path(name)
        small, large = (indexed(demo.AUDIO, scratch / size, work) for size in ("small", "large"))
        for hour in range(hours):
            simulation.add_hour(large, hour)
        merging.update(large.database)
        news = np.concatenate([read_audio(f) for f in sorted(data.glob("broadcast/mandarin/*"))])
        for size, samples in {"brief": news[:160_000], "long": news}.items():
            write_opus(scratch / f"{size}.opus", samples)
        columns = [
            measure(small, scratch / "brief.opus", demo.ITEMS, work),
            measure(large, scratch / "long.opus", next(data.glob("text/reports*")), work),
        ]
    rows = [[name, *(column[name] for column in columns)] for name in columns[0]]
    table("Milliseconds, first / second", ["", "small", "large"], rows)


if __name__ == "__main__":
    main()
