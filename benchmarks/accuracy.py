"""MAP and error rates on a test collection, beside Whisper's transcripts."""

import json
import shutil
import tempfile
from pathlib import Path

import click

from benchmarks import whisper_peer
from benchmarks.common import (
    CONDITIONS,
    data_argument,
    indexed,
    judged,
    table,
    whole_process,
    work_option,
)
from benchmarks.text_search import Whoosh
from indexer import Archive, trec
from indexer.evaluation import DEPTH, Evaluation
from indexer.recognition_error import character_errors, error_rates, read_transcripts
from indexer.recordings import LEAST_SPEECH
from sdr import Settings
from sdr.pinyin import read_text
from sdr.syllables import BASES, NAMES, TONES
from sdr.tables import read_file, read_records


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


def ours(data, work, truth):
    folder, rows = data / "archive", {}
    pinyin, hanzi = (
        judged(folder / name, folder / "qrels.txt") for name in ("queries.tsv", "queries-hanzi.tsv")
    )
    for condition in CONDITIONS:
        archive = indexed(folder / condition, work / condition, work)
        unpruned = indexed(
            folder / condition, work / f"{condition}-unpruned", work, settings=Settings(prune=0)
        )
        archive.close()
        status, rates = archive.status(), errors(archive, truth)
        figures = {
            "MAP, pinyin queries": archive.evaluate(*pinyin).map,
            "MAP, hanzi queries": archive.evaluate(*hanzi).map,
            "MAP, whole sentences in hanzi": archive.evaluate(
                *sentence_queries(folder / "utterances.tsv", str)
            ).map,
            "MAP, whole sentences in pinyin": archive.evaluate(
                *sentence_queries(folder / "utterances.tsv", lambda text: " ".join(toneless(text)))
            ).map,
            "MAP, pinyin queries, `--prune 0`": unpruned.evaluate(*pinyin).map,
        }
        with tempfile.TemporaryDirectory() as scratch:
            shutil.copytree(archive.folder, scratch, dirs_exist_ok=True)
            mixed = indexed(data / "broadcast", scratch, work)
            figures["MAP, pinyin queries, with `broadcast` added"] = mixed.evaluate(*pinyin).map
            unclear = mixed.status()["unclear"]
        figures |= {
            f"{name} error": f"{rates[name]:.1%}" for name in ("toneless", "tonal", "hanzi")
        }
        figures["MB an hour"] = f"{status['bytes'] / 1e6 / status['hours']:.2f}"
        figures["flagged as hard to follow"] = f"{len(status['unclear'])} of {status['recordings']}"
        for name, figure in figures.items():
            rows.setdefault(name, [name]).append(figure)
    table("sdr", ["", *CONDITIONS], rows.values())
    for kind in sorted((data / "broadcast").iterdir()):
        spoken = [
            r
            for r in indexed(kind, work / kind.name, work).recordings()
            if r.speech >= LEAST_SPEECH
        ]
        flagged = sum(name.startswith(kind.name) for name in unclear)
        print(f"\nbroadcast/{kind.name}: {flagged} of {len(spoken)} with speech are flagged")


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


def beside_peer(data, work, truth, size, condition, every):
    folder = data / "archive"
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
    archive = indexed(audio, work / f"{condition}-{every}", work)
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
@click.option("--peer", "peers", multiple=True, help="A Whisper size, such as small.")
@click.option("--every", default=1, help="Compare with the peer on every nth recording.")
@click.option("--condition", "conditions", multiple=True, default=CONDITIONS, help="For the peer.")
@work_option
def main(data, peers, every, conditions, work):
    """DATA holds archive/ and broadcast/."""
    truth = read_transcripts(read_file(data / "archive/utterances.tsv"), "")
    ours(data, work, truth)
    for size in peers:
        for condition in conditions:
            beside_peer(data, work, truth, size, condition, every)


if __name__ == "__main__":
    main()
