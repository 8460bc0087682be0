"""Search speed, build time, size and MAP as a simulated archive grows around the real one."""

import os
import shutil
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor, wait
from functools import partial
from pathlib import Path
from unittest.mock import patch
from urllib.parse import quote

import click
import numpy as np

from benchmarks.common import data_argument, judged, spread, table, timed, work_option
from benchmarks.processes import SDR, fetch, private_megabytes, serving, whole_process
from benchmarks.simulation import Simulation
from benchmarks.text_search import Fts5, Whoosh
from indexer import Archive
from indexer.evaluation.measures import measure
from indexer.index import merging
from indexer.store import passages
from indexer.store.passage_coding import STORED_SET
from sdr.common.time import seconds
from sdr.lattice.network import EMPTY
from sdr.mandarin.syllables import BASES, TONES

PEERS = {"FTS5": Fts5, "Whoosh": Whoosh}
MIXED = "all but filters"
FILES_AN_HOUR, UNCHANGED_FILES = 143, 10_000
COMMON = ["shi", "de", "yi shi", "zhong guo", "wo men de", "yi"]
FILTERS = ["programme:show7", "date:2024-01-02", "programme:show3 date:2024"]


def milliseconds(search, queries):
    """Median and 95th percentile, after one query to warm up."""
    search(queries[-1])
    return spread([timed(search, query) for query in queries])


def one_best(archive):
    names = np.array(BASES)
    with archive.database.reading() as db:
        for row in passages.every(db):
            path = np.frombuffer(row.sets, STORED_SET)["path"]
            yield row.id, names[path[path < EMPTY] // TONES].tolist()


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
    with patch.object(merging, "SMALL_ARCHIVE", 1 << 40):
        return measurement(Archive(folder))


def likely_hits(archive, queries):
    """For each query, best first: the confidence of each counted hit, by recording and start."""
    every = (archive.all_hits(query).hits.matches for query in queries)
    rows = (matches[["recording", "start", "confidence"]].tolist() for matches in every)
    return [{(number, seconds(start)): sure for number, start, sure in own} for own in rows]


def completeness(archive, queries):
    """How totals, first pages and whole lists compare with those of scoring every passage."""
    truth = exhaustively(archive.folder, partial(likely_hits, queries=queries))
    same, omitted, errors = 0, [], []
    for query, found, true in zip(queries, likely_hits(archive, queries), truth, strict=True):
        page = archive.search(query)
        ten = [(hit.recording_id, hit.start) for hit in page if hit.counted]
        same_page = page.total_is_estimate or (page.total, ten) == (len(true), list(true)[:10])
        same += same_page and list(found) == list(true)
        omitted += [true[place] for place in true.keys() - found.keys()]
        errors += [abs(page.total / len(true) - 1)] if page.total_is_estimate else []
    hits, surest, worst = sum(map(len, truth)), max(omitted, default=0), max(errors, default=0)
    return {
        "queries whose total and lists equal exhaustive scoring": f"{same} of {len(queries)}",
        "likely hits omitted; the surest": f"{len(omitted)} of {hits:,}; {surest:.2f}",
        "totals estimated; the worst error": f"{len(errors)}; {worst:.0%}",
    }


def query_kinds(simulation, queries):
    starts = np.random.default_rng(0).integers(len(simulation.syllables) - 20, size=30)
    drawn = [[BASES[s // TONES] for s in simulation.syllables[n : n + 16]] for n in starts]
    kinds = {
        "words and names": list(queries.values())[::8],
        "commonest syllables": COMMON,
        "sentences": [" ".join(each) for each in drawn[:10]],
        "running text": [" ".join(each[: 2 + n % 3]) for n, each in enumerate(drawn[10:])],
    }
    mixed = [query for each in kinds.values() for query in each]
    filtered = [f"{query} {FILTERS[n % 3]}" for n, query in enumerate(mixed[::3])]
    return {MIXED: mixed, **kinds, "with filters": filtered}


def build(archive, simulation, hours):
    """Seconds taken, and the most private memory that it added."""
    began, before, peak = time.perf_counter(), private_megabytes("self"), 0
    with ThreadPoolExecutor(1) as pool:
        job = pool.submit(lambda: [simulation.add_hour(archive, hour) for hour in hours])
        while wait([job], 0.05).not_done:
            peak = max(peak, private_megabytes("self") - before)
    job.result()
    merging.update(archive.database)
    return time.perf_counter() - began, peak


def through_processes(archive, queries):
    commands = (
        (*SDR, "search", "bei jing", "--archive", archive.folder),
        (sys.executable, "-c", "import numpy"),
    )
    ours, numpy = np.median([[whole_process(*c).seconds for c in commands] for _ in range(5)], 0)
    with serving(archive.folder) as (site, pid, _):
        return {
            "`sdr search`, s / times `import numpy`": f"{ours:.2f} / {ours / numpy:.1f}",
            "results page, ms": milliseconds(lambda q: fetch(f"{site}?q={quote(q)}"), queries),
            "server's private MB": f"{private_megabytes(pid):.0f}",
        }


def export_and_import(archive):
    with tempfile.TemporaryDirectory(dir=archive.folder.parent) as scratch:
        file, rows = Path(scratch, "all.h5"), {}
        for verb, target in (("export", archive.folder), ("import", Path(scratch, "imported"))):
            cost = whole_process(*SDR, verb, file, "--archive", target)
            rows[f"{verb}, s / private MB"] = "{:.0f} / {:.0f}".format(*cost)
        return rows


def adding_an_hour(folder, files, work):
    """The encoder's output is cached, so that the archive's part is not lost beside it."""
    options = "--archive", folder, "--feature-cache", work / "features"
    return whole_process(*SDR, "index", *files, *options).seconds


def unchanged_files(audio, scratch):
    """Their bytes are wiped after the first run, so a second that read any would fail."""
    folder, command = scratch / "files", (*SDR, "index", "--archive", scratch / "unchanged")
    folder.mkdir()
    first = shutil.copy(audio, folder / "first.opus")
    whole_process(*command, folder)
    for number in range(1, UNCHANGED_FILES):
        os.link(first, folder / f"{number}.opus")
    whole_process(*command, folder)
    was = first.stat()
    first.write_bytes(bytes(was.st_size))
    os.utime(first, ns=(was.st_atime_ns, was.st_mtime_ns))
    return whole_process(*command, folder).seconds


@click.command()
@data_argument
@click.option("--hours", "sizes", multiple=True, default=[100, 1000])
@click.option("--peer", "peers", multiple=True, default=list(PEERS), type=click.Choice(list(PEERS)))
@click.option("--peers-at", default=1000, help="The size for peers, exports and adding.")
@click.option("--exhaustive-at", default=100, help="The size at which every passage is scored too.")
@work_option
def main(data, sizes, peers, peers_at, exhaustive_at, work):
    """DATA holds archive/ and text/. 10,000 hours need 20 GB of disk while it runs."""
    folder, scratch = data / "archive", work / "scale"
    simulation = Simulation(data, work)
    queries, planted = judged(folder / "queries.tsv", folder / "qrels.txt")
    hanzi = judged(folder / "queries-hanzi.tsv", folder / "qrels.txt")[0]
    kinds = query_kinds(simulation, queries)
    shutil.rmtree(scratch, ignore_errors=True)
    archive, built, building = simulation.planted(scratch / "archive"), 0, 0.0
    for hours in sorted(sizes):
        taken, megabytes = build(archive, simulation, range(built, hours))
        built, building = hours, building + taken
        rows = {
            "build, s / private MB added": f"{building:.0f} / {megabytes:.0f}",
            "MB an hour": f"{archive.status()['bytes'] / 1e6 / hours:.2f}",
        }
        for kind, each in kinds.items():
            rows[f"search, {kind}, ms"] = milliseconds(archive.search, each)
        uncounted = partial(archive.search, count=False)
        rows[f"search, {MIXED}, with no total, ms"] = milliseconds(uncounted, kinds[MIXED])
        rows |= through_processes(archive, kinds[MIXED][::2] + kinds["with filters"][::2])
        simulated = simulation.relevant(hanzi, hours)
        qrels = {key: planted[key] | simulated[key] for key in queries}
        top_ten = partial(top_ten_map, queries=queries, qrels=qrels)
        rows["MAP"] = archive.evaluate(queries, qrels).map
        rows["MAP of the ten hits"] = top_ten(archive)
        if hours == exhaustive_at:
            rows["the same, scoring every passage"] = exhaustively(archive.folder, top_ten)
            rows |= completeness(archive, [*hanzi.values(), *kinds[MIXED]])
        if hours == peers_at:
            rows |= export_and_import(archive)
            for name in peers:
                peer = PEERS[name](scratch / name, one_best(archive))
                rows[f"{name}, ms"] = milliseconds(
                    lambda q, p=peer: p.search(q.split(), 10), kinds[MIXED]
                )
            hour = sorted((folder / "clean").iterdir())[:FILES_AN_HOUR]
            times = [adding_an_hour(to, hour, work) for to in (archive.folder, scratch / "empty")]
            rows["adding an hour here / to an empty archive, s"] = "{:.1f} / {:.1f}".format(*times)
            archive.remove(map(str, hour))
        title = f"{hours:,} simulated hours; times are median / 95th percentile"
        table(title, ["", ""], rows.items())
    taken = unchanged_files(folder / "clean/d000.opus", scratch)
    print(f"\nA run over {UNCHANGED_FILES:,} unchanged files takes {taken:.1f} s.")
    shutil.rmtree(scratch)


if __name__ == "__main__":
    main()
