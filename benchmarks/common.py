"""What the benchmarks share."""

import time
from pathlib import Path

import click
import numpy as np

from indexer import Archive, Recipe
from indexer.evaluation import trec
from sdr.common.tables import read_file

CONDITIONS = ("clean", "radio")

data_argument = click.argument("data", type=click.Path(True, False, path_type=Path))
work_option = click.option("--work", type=Path, default="work", help="For caches and archives.")


def timed(function, *arguments):
    """In milliseconds."""
    began = time.perf_counter()
    function(*arguments)
    return 1000 * (time.perf_counter() - began)


def spread(times):
    return "{:.1f} / {:.1f}".format(*np.percentile(times, [50, 95]))


def indexed(audio, folder, work, **options):
    """An archive of the current model, which reuses what earlier runs decoded."""
    archive = Archive(folder)
    archive.add(audio, Recipe(feature_cache=work / "features", **options), redo=True, progress=True)
    return archive


def collection(data, name, condition, work, model="default"):
    """The archive of DATA's `field` or `archive` that all the benchmarks share."""
    folder = work / f"{name}-{condition}-{Path(model).name}"
    return indexed(data / name / condition, folder, work, model=model)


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
