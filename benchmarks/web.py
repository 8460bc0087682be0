"""The web server: a page against a bare search, the first sound, and 16 clients during indexing."""

import shutil
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPException
from pathlib import Path
from urllib.parse import quote

import av
import click
import numpy as np

from benchmarks.common import (
    collection,
    data_argument,
    judged,
    spread,
    table,
    timed,
    work_option,
)
from benchmarks.processes import SDR, fetch, serving
from indexer import Archive
from sdr.audio.stream import mono_frame, read_audio
from sdr.common.time import SAMPLE_RATE

CLIENTS = 16
LONG_FORMATS = {"mp3": "libmp3lame", "mp2": "mp2", "ts": "mp2", "wma": "wmav2"}


def under_load(site, queries, seconds):
    end = time.monotonic() + seconds

    def client(number):
        rng, times, errors = np.random.default_rng(number), [], 0
        while time.monotonic() < end:
            query, recording = quote(rng.choice(queries)), rng.integers(1, 300)
            paths = [
                f"?q={query}",
                f"api/search?q={query}",
                f"api/recordings/{recording}/clip?end=5",
            ]
            try:
                times.append(timed(fetch, site + rng.choice(paths, p=[0.6, 0.3, 0.1])))
            except (OSError, HTTPException):
                errors += 1
        return times, errors

    with ThreadPoolExecutor(CLIENTS) as pool:
        times, errors = zip(*pool.map(client, range(CLIENTS)), strict=True)
    return np.concatenate(times), sum(errors)


def write_long(path, speech):
    """Silence with speech at 2:30:00; the MP3's bit rate varies, and it has no seek table."""
    options = {"abr": "1"} if path.suffix == ".mp3" else {}
    with av.open(str(path), "w", options={"write_xing": "0"} if options else {}) as container:
        stream = container.add_stream(
            LONG_FORMATS[path.suffix[1:]], SAMPLE_RATE, options, layout="mono"
        )
        stream.bit_rate = 32_000
        for block in [np.zeros(SAMPLE_RATE * 600)] * 15 + [speech]:
            container.mux(stream.encode(mono_frame(block)))
        container.mux(stream.encode())


@click.command()
@data_argument
@click.option("--seconds", default=20)
@click.option(
    "--long", "endings", multiple=True, default=["mp3"], type=click.Choice(list(LONG_FORMATS))
)
@work_option
def main(data, seconds, endings, work):
    """DATA holds archive/."""
    folder = data / "archive"
    queries = list(judged(folder / "queries.tsv", folder / "qrels.txt")[0].values())
    real = collection(data, "archive", "clean", work)
    real.close()
    with tempfile.TemporaryDirectory() as scratch:
        archive = Archive(shutil.copytree(real.folder, Path(scratch, "archive")))
        archive.search(queries[0])
        with serving(archive.folder) as (site, *_):
            fetch(f"{site}?q=de")
            pairs = [
                (timed(archive.search, q), timed(fetch, f"{site}?q={quote(q)}")) for q in queries
            ]
            rows = list(
                zip(
                    ("bare search, ms", "results page, ms"),
                    map(spread, np.transpose(pairs)),
                    strict=True,
                )
            )
            quick = np.mean([page <= 2 * bare + 10 for bare, page in pairs])
            rows.append(("pages within twice the bare search and 10 ms", f"{quick:.0%}"))
            for ending in endings:
                write_long(
                    path := Path(scratch, f"long-{ending}.{ending}"),
                    read_audio(folder / "clean/d000.opus"),
                )
                archive.add(path)
                number = max(recording.id for recording in archive.recordings())
                clips = [f"{site}api/recordings/{number}/clip?start={8980 + n}" for n in range(20)]
                rows.append(
                    (
                        f"30 s clip in the third hour of {ending}, ms",
                        spread([timed(fetch, c) for c in clips]),
                    )
                )
            before = len(archive.recordings())
            with subprocess.Popen(
                [*SDR, "index", folder / "radio", "--archive", archive.folder]
            ) as writer:
                times, errors = under_load(site, queries, seconds)
                writer.kill()
        rows += [
            (f"{CLIENTS} clients during `index`: requests a second", f"{len(times) / seconds:.0f}"),
            ("their time, ms", spread(times)),
            ("their errors", errors),
            ("recordings indexed meanwhile", len(archive.recordings()) - before),
        ]
    table("Times are median / 95th percentile", ["", ""], rows)


if __name__ == "__main__":
    main()
