"""Search speed, build time, size and MAP as a simulated archive grows around the real one."""

import shutil
import sys
import time
from urllib.parse import quote

import click
import numpy as np

from benchmarks.common import (
    CONDITIONS,
    SDR,
    data_argument,
    fetch,
    indexed,
    judged,
    private_megabytes,
    serving,
    spread,
    table,
    timed,
    whole_process,
    work_option,
)
from benchmarks.simulation import Confusions, Simulation
from benchmarks.text_search import Fts5, Whoosh
from indexer import Archive, inverted
from indexer.measures import measure
from indexer.passages import STORED_SET
from indexer.recognition_error import read_transcripts
from sdr.network import EMPTY
from sdr.syllables import BASES, TONES
from sdr.tables import read_file

COMMON = ["shi", "de", "yi shi", "zhong guo", "wo men de", "yi"]
FILTERS = ["programme:show7", "date:2024-01-02", "programme:show3 date:2024"]


def milliseconds(search, queries):
    """Median and 95th percentile, after one query to warm up."""
    search(queries[-1])
    return spread([timed(search, query) for query in queries])


def one_best(archive):
    names = np.array(BASES)
    with archive.database.reading() as db:
        for number, sets in db.execute("SELECT id, sets FROM passages"):
            path = np.frombuffer(sets, STORED_SET)["path"]
            yield number, names[path[path < EMPTY] // TONES].tolist()


def top_ten_map(archive, queries, qrels):
    """Of the very searches that are timed, counting at most ten relevant recordings."""
    precisions = []
    for key, query in queries.items():
        ranking = list(dict.fromkeys(hit.recording for hit in archive.search(query)))
        precisions.append(
            measure(ranking, qrels[key]).ap * len(qrels[key]) / min(len(qrels[key]), 10)
        )
    return float(np.mean(precisions))


def exhaustively(folder, measurement):
    usual, inverted.SMALL_ARCHIVE = inverted.SMALL_ARCHIVE, 1 << 40
    try:
        return measurement(Archive(folder))
    finally:
        inverted.SMALL_ARCHIVE = usual


@click.command()
@data_argument
@click.option("--hours", "sizes", multiple=True, default=[100, 1000])
@click.option("--peers-at", default=1000, help="The size at which Whoosh and FTS5 are timed.")
@click.option("--exhaustive-at", default=100, help="The size at which every passage is scored too.")
@click.option("--export-at", default=1000, help="The size at which export and import are timed.")
@work_option
def main(data, sizes, peers_at, exhaustive_at, export_at, work):
    """DATA holds archive/ and text/. 10,000 hours need 15 GB of disk while it runs."""
    folder, scratch = data / "archive", work / "scale"
    truth = read_transcripts(read_file(folder / "utterances.tsv"), "")
    real = [indexed(folder / condition, work / condition, work) for condition in CONDITIONS]
    simulation = Simulation(
        sorted((data / "text").iterdir()), [Confusions(each, truth) for each in real]
    )
    queries, planted = judged(folder / "queries.tsv", folder / "qrels.txt")
    hanzi = judged(folder / "queries-hanzi.tsv", folder / "qrels.txt")[0]
    starts = np.random.default_rng(0).integers(len(simulation.syllables) - 20, size=30)
    drawn = [" ".join(BASES[s // TONES] for s in simulation.syllables[n : n + 16]) for n in starts]
    kinds = {
        "words and names": list(queries.values())[::8],
        "commonest syllables": COMMON,
        "sentences": drawn[:10],
        "stretches of running text": [
            " ".join(each.split()[: 2 + n % 3]) for n, each in enumerate(drawn[10:])
        ],
    }
    mixed = [query for each in kinds.values() for query in each]
    kinds["with filters"] = [f"{query} {FILTERS[n % 3]}" for n, query in enumerate(mixed[::3])]
    shutil.rmtree(scratch, ignore_errors=True)
    real[1].close()
    archive, built, building = Archive(shutil.copytree(real[1].folder, scratch / "archive")), 0, 0.0
    for hours in sorted(sizes):
        began = time.perf_counter()
        for hour in range(built, hours):
            simulation.add_hour(archive, hour)
        inverted.update(archive.database)
        built, building = hours, building + time.perf_counter() - began
        rows = {
            "build, s": f"{building:.0f}",
            "MB an hour": f"{archive.status()['bytes'] / 1e6 / hours:.2f}",
        }
        for kind, each in {"all but filters": mixed, **kinds}.items():
            rows[f"search, {kind}, ms"] = milliseconds(archive.search, each)
        if hours == peers_at:
            for peer in (
                Fts5(scratch / "fts5", one_best(archive)),
                Whoosh(scratch / "whoosh", one_best(archive)),
            ):
                rows[f"{type(peer).__name__}, ms"] = milliseconds(
                    lambda q, peer=peer: peer.search(q.split(), 10), mixed
                )
        commands = (
            (*SDR, "search", "bei jing", "--archive", archive.folder),
            (sys.executable, "-c", "import numpy"),
        )
        ours, numpy = (
            np.median([whole_process(*command).seconds for _ in range(7)]) for command in commands
        )
        rows["`sdr search`, s / times `import numpy`"] = f"{ours:.2f} / {ours / numpy:.1f}"
        with serving(archive.folder) as (site, pid):
            pages = milliseconds(
                lambda q: fetch(f"{site}?q={quote(q)}"), mixed + kinds["with filters"]
            )
            rows |= {
                "results page, ms": pages,
                "server's private MB": f"{private_megabytes(pid):.0f}",
            }
        simulated = simulation.relevant(hanzi, hours)
        qrels = {key: planted[key] | simulated[key] for key in queries}
        measurements = {
            "MAP": lambda a, r=qrels: a.evaluate(queries, r).map,
            "MAP of the top ten": lambda a, r=qrels: top_ten_map(a, queries, r),
        }
        for name, measurement in measurements.items():
            rows[name] = measurement(archive)
            if hours == exhaustive_at:
                rows[f"{name}, scoring every passage"] = exhaustively(archive.folder, measurement)
        if hours == export_at:
            for verb, target in (("export", archive.folder), ("import", scratch / "copy")):
                rows[f"{verb}, s / private MB"] = "{:.0f} / {:.0f}".format(
                    *whole_process(*SDR, verb, scratch / "out.h5", "--archive", target)
                )
        table(
            f"{hours:,} simulated hours; times are median / 95th percentile", ["", ""], rows.items()
        )
    shutil.rmtree(scratch)


if __name__ == "__main__":
    main()
