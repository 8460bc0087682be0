"""Whether likely hits can be trusted: their precision, recall and calibration, and false alarms."""

from pathlib import Path

import click
import numpy as np

from benchmarks.common import (
    CONDITIONS,
    collection,
    data_argument,
    judged,
    table,
    work_option,
)
from benchmarks.truth import TrueText, fitting_half, read_utterances
from indexer.evaluation.measures import measure
from indexer.search.confidence import LIKELY

NAMES = Path(__file__).with_name("names.txt")
PRECISIONS = {"clean": 0.93, "radio": 0.85}
BINS = np.linspace(0, 1, 11)
SHOWN = 0.05  # calibration is judged from this confidence on; below it, it is trivially good


def scored(archive, queries):
    """By query and by recording's name: its score, and the confidence of its surest hit."""
    searcher, names = archive.searcher, {each.id: each.name for each in archive.recordings()}
    with archive.database.reading() as db:
        found = {
            key: searcher.recording_scores(db, searcher.parse(db, text), len(names))
            for key, text in queries.items()
        }
    return {key: {names[n]: each for n, each in own.items()} for key, own in found.items()}


def mean_average_precision(found, qrels, documents):
    relevant = {key: documents & qrels[key].keys() for key in found}
    rankings = {key: [name for name in found[key] if name in documents] for key in found}
    return float(np.mean([measure(rankings[k], relevant[k]).ap for k in found if relevant[k]]))


def detection(found, qrels, documents, precision):
    """By document: likely hits' precision and recall, the expected calibration error, and the
    recall of the lowest threshold that keeps a given precision."""
    pairs = [
        (own[name].confidence if name in own else 0, name in qrels[key])
        for key, own in found.items()
        for name in documents
    ]
    sure, right = np.array(pairs).T
    likely, shown = sure >= LIKELY, sure >= SHOWN
    gaps = np.bincount(np.digitize(sure[shown], BINS), (sure - right)[shown])
    figures = right[likely].mean(), likely[right > 0].mean(), abs(gaps).sum() / shown.sum()
    found_so_far = right[np.argsort(-sure)].cumsum()
    precise = found_so_far >= precision * np.arange(1, len(right) + 1)
    reached = found_so_far[precise].max(initial=0) / right.sum()
    return [*(f"{figure:.3f}" for figure in figures), f"{reached:.3f} at {precision}"]


def false_alarms(archive, texts):
    """The likely hits of the names that the texts lack, the hours searched, and how many names."""
    spoken = " ".join(TrueText(text).characters for text in texts.values())
    names = [name for name in NAMES.read_text("utf-8").split() if name not in spoken]
    hits = [f"{name}: {hit.match}" for name in names for hit in archive.all_hits(name)]
    return hits, sum(each.duration for each in archive.recordings()) / 3600, len(names)


def report_field(folder, archives):
    texts, speakers = read_utterances(folder / "utterances.tsv")
    parts = {"not fitted on": texts.keys() - fitting_half(speakers), "all": set(texts)}
    rows = []
    for condition, archive in archives.items():
        for name, file in (("hanzi", "queries-hanzi.tsv"), ("toneless", "queries.tsv")):
            queries, qrels = judged(folder / file, folder / "qrels.txt")
            found = scored(archive, queries)
            for part, documents in parts.items():
                mean = mean_average_precision(found, qrels, documents)
                likely = detection(found, qrels, documents, PRECISIONS[condition])
                rows.append([condition, name, part, mean, *likely])
    heading = ["", "queries", "speakers", "MAP", "precision", "recall", "calibration error"]
    heading.append("recall at a precision")
    table("Likely hits on real speech, by document", heading, rows)


def report_false_alarms(sets):
    """`sets` holds, by label, an archive and its table of utterances."""
    rows = []
    for label, (archive, utterances) in sets.items():
        hits, hours, names = false_alarms(archive, read_utterances(utterances)[0])
        rows.append([label, names, f"{hours:.2f}", f"{len(hits) / hours:.2f}", " ".join(hits)])
    heading = ["", "names", "hours", "likely hits an hour", "name: transcript"]
    table("Names and brands that were not said", heading, rows)


@click.command()
@data_argument
@click.option("--model", default="default")
@work_option
def main(data, model, work):
    """DATA holds field/ and archive/."""
    archives = {
        (name, condition): collection(data, name, condition, work, model)
        for name in ("field", "archive")
        for condition in CONDITIONS
    }
    report_field(data / "field", {each: archives["field", each] for each in CONDITIONS})
    report_false_alarms(
        {" ".join(key): (each, data / key[0] / "utterances.tsv") for key, each in archives.items()}
    )


if __name__ == "__main__":
    main()
