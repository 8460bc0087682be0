"""Read speech: MAP and error rates on the test archive."""

import click

from benchmarks.common import (
    CONDITIONS,
    collection,
    data_argument,
    indexed,
    judged,
    table,
    work_option,
)
from indexer import Archive
from indexer.evaluation.recognition_error import error_rates, read_transcripts
from indexer.store.recordings import LEAST_SPEECH
from sdr.commands import model_option
from sdr.common.tables import read_file, read_records
from sdr.mandarin.hanzi import read_text
from sdr.mandarin.syllables import BASES, NAMES, TONES


def toneless(text):
    return [BASES[syllable // TONES] for syllable in read_text(text)]


def sentence_queries(utterances, spell):
    columns = {"document": (), "hanzi": ()}
    rows = dict(read_records(read_file(utterances), "", columns, tuple(columns)))
    queries = {f"sentence{line}": spell(row["hanzi"]) for line, row in rows.items()}
    return queries, {f"sentence{line}": {row["document"]: 1} for line, row in rows.items()}


def errors(archive, truth):
    with archive.database.reading() as db:
        return error_rates(db, truth)


def ours(data, work, truth, model, conditions):
    folder, rows = data / "archive", {}
    sets = {
        "pinyin queries": judged(folder / "queries.tsv", folder / "qrels.txt"),
        "hanzi queries": judged(folder / "queries-hanzi.tsv", folder / "qrels.txt"),
        "whole sentences in hanzi": sentence_queries(folder / "utterances.tsv", str),
        "whole sentences in pinyin": sentence_queries(
            folder / "utterances.tsv", lambda text: " ".join(toneless(text))
        ),
    }
    for condition in conditions:
        archive = collection(data, "archive", condition, work, model)
        archive.close()
        status, rates = archive.status(), errors(archive, truth)
        figures = {f"MAP, {name}": archive.evaluate(*each).map for name, each in sets.items()}
        for name in ("toneless", "tonal", "hanzi"):
            figures[f"{name} error"] = f"{rates[name]:.1%}"
        figures["MB an hour"] = f"{status['bytes'] / 1e6 / status['hours']:.2f}"
        figures["flagged as hard to follow"] = f"{len(status['unclear'])} of {status['recordings']}"
        for name, figure in figures.items():
            rows.setdefault(name, [name]).append(figure)
    table(f"sdr, {model} model", ["", *conditions], rows.values())


def foreign_speech(data, work):
    """How many clips in other languages, and in Mandarin, are flagged and are given text."""
    archive = indexed(data / "broadcast", work / "broadcast", work)
    spoken = [each for each in archive.recordings() if each.speech >= LEAST_SPEECH]
    for kind in sorted(path.name for path in (data / "broadcast").iterdir()):
        own = [each for each in spoken if each.name.startswith(f"{kind}/")]
        written = sum(len(archive.transcript(each.name).tokens) for each in own)
        print(
            f"\nbroadcast/{kind}: {sum(each.unclear for each in own)} of {len(own)} with speech "
            f"are flagged; {60 * written / sum(each.speech for each in own):.0f} words a minute"
        )


def as_archive(texts, scratch):
    """Transcripts as one-path lattices, so that our own tolerant search can rank them."""
    for name, text in texts.items():
        syllables = read_text(text)
        lines = [f"I={n} t={n / 5}" for n in range(len(syllables) + 1)]
        lines += [f"J={n} S={n} E={n + 1} W={NAMES[s]}" for n, s in enumerate(syllables)]
        (scratch / f"{name}.slf").write_text("\n".join(lines))
    archive = Archive(scratch / "archive")
    archive.add(scratch)
    return archive


@click.command()
@data_argument
@model_option
@click.option("--condition", "conditions", multiple=True, default=CONDITIONS)
@work_option
def main(data, model, conditions, work):
    """DATA holds archive/ and broadcast/."""
    truth = read_transcripts(read_file(data / "archive/utterances.tsv"), "")
    ours(data, work, truth, model, conditions)
    if model == "default" and conditions == CONDITIONS:
        foreign_speech(data, work)


if __name__ == "__main__":
    main()
