"""MAP and error rates on a test collection, beside Whisper's transcripts."""

import json
import shutil
import tempfile
from pathlib import Path

import click

from benchmarks import whisper_peer
from benchmarks.common import CONDITIONS, data_argument, indexed, judged, table, work_option
from benchmarks.processes import whole_process
from benchmarks.text_search import Whoosh
from indexer import Archive
from indexer.evaluation import trec
from indexer.evaluation.recognition_error import character_errors, error_rates, read_transcripts
from indexer.evaluation.runs import DEPTH, Evaluation
from indexer.store.recordings import LEAST_SPEECH
from sdr import Settings
from sdr.commands import model_option
from sdr.common.tables import read_file, read_records
from sdr.mandarin.hanzi import read_text
from sdr.mandarin.syllables import BASES, NAMES, TONES
from sdr.model import Model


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


def folder_of(work, model, name):
    return work / (name if model == "default" else f"{Path(model).name}-{name}")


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
        archive = indexed(folder / condition, folder_of(work, model, condition), work, model=model)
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


def side_effects(data, work):
    """What pruning the networks, and sharing an archive with foreign speech, cost."""
    folder, rows = data / "archive", []
    pinyin = judged(folder / "queries.tsv", folder / "qrels.txt")
    for condition in CONDITIONS:
        audio, whole = folder / condition, Settings(prune=0)
        unpruned = indexed(audio, work / f"{condition}-unpruned", work, settings=whole)
        with tempfile.TemporaryDirectory() as scratch:
            shutil.copytree(work / condition, scratch, dirs_exist_ok=True)
            mixed = indexed(data / "broadcast", scratch, work)
            rows.append([condition, *(each.evaluate(*pinyin).map for each in (unpruned, mixed))])
            spoken = [r for r in mixed.recordings() if r.speech >= LEAST_SPEECH]
    table("MAP, pinyin queries", ["", "`--prune 0`", "with `broadcast` added"], rows)
    for kind in sorted(path.name for path in (data / "broadcast").iterdir()):
        flags = [r.unclear for r in spoken if r.name.startswith(f"{kind}/")]
        print(f"\nbroadcast/{kind}: {sum(flags)} of {len(flags)} with speech are flagged")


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


def beside_peer(data, work, truth, model, condition, every):
    folder, size = data / "archive", Model.named(model).encoder.name
    audio, out = (
        sorted((folder / condition).iterdir())[::every],
        work / f"{size}-{condition}-{every}.json",
    )
    if not out.exists():
        whole_process(*whisper_peer.command(size, "default", audio, out, work))
    texts = json.loads(out.read_text())
    queries, qrels = judged(folder / "queries.tsv", folder / "qrels.txt")
    qrels = {
        key: dict.fromkeys(found, 1)
        for key, docs in qrels.items()
        if (found := texts.keys() & docs)
    }
    truth = {name: truth[name] for name in texts}
    archive = indexed(audio, folder_of(work, model, f"{condition}-{every}"), work, model=model)
    rates = errors(archive, truth)
    rows = [
        [
            "sdr",
            archive.evaluate(queries, qrels).map,
            f"{rates['toneless']:.1%}",
            f"{rates['hanzi']:.1%}",
        ]
    ]
    with tempfile.TemporaryDirectory() as scratch:
        theirs = as_archive(texts, Path(scratch))
        wrong, total = map(
            sum, zip(*(character_errors(texts[n], truth[n]) for n in texts), strict=True)
        )
        rates = f"{errors(theirs, truth)['toneless']:.1%}", f"{wrong / total:.1%}"
        rows.append(
            [f"faster-whisper {size}, our search", theirs.evaluate(queries, qrels).map, *rates]
        )
        whoosh = Whoosh(
            Path(scratch, "whoosh"), ((name, toneless(text)) for name, text in texts.items())
        )
        run = {
            key: trec.ranked(whoosh.search(queries[key].split(), DEPTH, True), DEPTH)
            for key in qrels
        }
        rows.append(
            [f"faster-whisper {size}, Whoosh", Evaluation(queries, qrels, run, {}, []).map, *rates]
        )
    title = f"{condition}: {len(audio)} recordings, {len(qrels)} queries"
    table(title, ["", "MAP", "toneless error", "hanzi error"], rows)


@click.command()
@data_argument
@model_option
@click.option("--every", default=1, help="Compare with the peer on every nth recording; 0: none.")
@click.option("--condition", "conditions", multiple=True, default=CONDITIONS)
@work_option
def main(data, model, every, conditions, work):
    """DATA holds archive/ and broadcast/. The peer is the Whisper of the model's own size."""
    truth = read_transcripts(read_file(data / "archive/utterances.tsv"), "")
    ours(data, work, truth, model, conditions)
    if model == "default" and conditions == CONDITIONS:
        side_effects(data, work)
    for condition in conditions if every else ():
        beside_peer(data, work, truth, model, condition, every)


if __name__ == "__main__":
    main()
