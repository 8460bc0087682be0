"""The tables of the syllable-fragment paper, for any collection."""

from collections import Counter
from pathlib import Path

import click

from benchmarks.common import indexed, judged, table, work_option
from indexer.evaluation.recognition_error import error_rates, read_transcripts
from indexer.index.passage_arrays import kept_lattices
from indexer.store import passages, recordings
from sdr import Settings
from sdr.common.tables import read_file
from sdr.lm.fragments import by_length
from sdr.model import UNITS, Model


def sizes(archive):
    """Nodes and arcs of a mean recording."""
    totals = Counter()
    with archive.database.reading() as db:
        numbers = recordings.names(db)
        for number in numbers:
            network = passages.joined_network(db, number)
            totals.update(
                network_nodes=len(network) + 1,
                network_arcs=len(network.arcs) + len(network.crossings),
            )
            for lattice in kept_lattices(db, number):
                totals.update(lattice_nodes=len(lattice.times), lattice_arcs=len(lattice.source))
    return [
        f"{totals[f'{form}_{part}'] / len(numbers):,.0f}"
        for form in ("lattice", "network")
        for part in ("nodes", "arcs")
    ]


def accuracy(archive, truth, kind):
    with archive.database.reading() as db:
        rates = error_rates(db, truth)[kind]
    return f"{100 - 100 * rates['tonal']:.1f} / {100 - 100 * rates['toneless']:.1f}"


@click.command()
@click.argument("folders", nargs=-1, required=True, type=Path)
@click.option("--transcripts", required=True, type=Path)
@click.option("--queries", required=True, type=Path)
@click.option("--qrels", required=True, type=Path)
@click.option("--model", default="fast")
@work_option
def main(folders, transcripts, queries, qrels, model, work):
    """Each of FOLDERS is the same recordings in one condition."""
    truth = read_transcripts(read_file(transcripts), str(transcripts))
    accuracies, complexities, retrieval = [], [], []
    for folder in folders:
        name = folder.name
        archive = indexed(folder, work / f"{name}-lattices", work, model=model, keep_lattices=True)
        plain = indexed(
            folder,
            work / f"{name}-syllables",
            work,
            model=model,
            settings=Settings(fragments=False),
        )
        guesses = (plain, "one_best"), (archive, "one_best"), (archive, "network_one_best")
        accuracies.append([name, *(accuracy(each, truth, kind) for each, kind in guesses)])
        complexities.append([name, *sizes(archive)])
        for ranking in ("paper", "default"):
            result = archive.evaluate(*judged(queries, qrels), ranking)
            forms = archive.compare(result, ranking).values()
            p_values = " / ".join(f"{form['p_value']:.4f}" for form in forms if form["p_value"])
            retrieval.append([name, ranking, *(form["map"] for form in forms), p_values])
    lengths = by_length(Model.named(model).language(UNITS).keys)
    table("Fragments by length", ["syllables", *lengths], [["fragments", *lengths.values()]])
    table(
        "Syllable accuracy in %, tonal / toneless",
        ["", "one-best, no fragments", "one-best", "network one-best"],
        accuracies,
    )
    table(
        "Size of a mean recording",
        ["", "lattice nodes", "lattice arcs", "network nodes", "network arcs"],
        complexities,
    )
    table(
        "MAP",
        ["", "ranking", "one-best", "lattice", "network", "p: one-best / lattice against network"],
        retrieval,
    )


if __name__ == "__main__":
    main()
