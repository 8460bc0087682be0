"""Topical queries beside BM25 over a peer's transcripts, and names asked for by their initials."""

import json
from collections import Counter, defaultdict
from pathlib import Path

import click
import numpy as np

from benchmarks.common import judged, table
from benchmarks.text_search import Fts5
from indexer import Archive
from indexer.evaluation.measures import measure, paired_p_value
from indexer.evaluation.recognition_error import read_transcripts
from indexer.query.topics import STOP_WORDS
from sdr.common.tables import read_file
from sdr.mandarin.hanzi import HANZI_RUN, read_text, spoken_form
from sdr.mandarin.syllables import NAMES
from sdr.mandarin.words import cut_words, look_up

FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)


def words(text):
    return [word for word in cut_words(spoken_form(text)) if word.isalnum()]


def words_and_parts(text):
    """As jieba cuts for search engines: long words also give their listed pairs. No stop words."""
    whole = [word for word in words(text) if word not in STOP_WORDS]
    pairs = (word[n : n + 2] for word in whole if len(word) > 2 for n in range(len(word) - 1))
    return whole + [pair for pair in pairs if look_up(pair)]


def bm25(texts, queries, cut):
    db = Fts5(Path(":memory:"), ((name, cut(text)) for name, text in texts.items())).db
    ranked = "SELECT name FROM passages WHERE passages MATCH ? ORDER BY rank"
    return {
        key: [name for (name,) in db.execute(ranked, [" OR ".join(f'"{w}"' for w in cut(query))])]
        for key, query in queries.items()
    }


def topical(archive, queries, qrels, peer, truth):
    def precisions(run):
        return [measure(run[key], qrels[key]).ap for key in queries]

    measures = archive.evaluate(queries, qrels).measures
    ours = [measures[key].ap for key in queries]
    rows = [["sdr", float(np.mean(ours)), ""]]
    for source, texts in (("the peer's", peer), ("the true", truth)):
        for cut in (words, words_and_parts):
            theirs = precisions(bm25(texts, queries, cut))
            name = f"BM25 over {source} {cut.__name__.replace('_', ' ')}"
            rows.append([name, float(np.mean(theirs)), paired_p_value(ours, theirs)])
    table(f"{len(queries)} topical queries", ["", "MAP", "p, against sdr"], rows)


def initials_of(word):
    return "".join(NAMES[syllable][0] for syllable in read_text(word))


def first_by_truth(truth):
    """For each run of initials, the true texts' whole word with them: a name, and the most said."""
    said = Counter(word for text in truth.values() for word in words(text))
    alike = defaultdict(list)
    for word, count in said.items():
        if HANZI_RUN.fullmatch(word):
            listed = look_up(word)
            alike[initials_of(word)].append((bool(listed and listed.is_name), count, word))
    return {initials: max(found)[-1] for initials, found in alike.items()}


def initials(archive, names, qrels, truth):
    best, tallies = first_by_truth(truth), defaultdict(list)
    for key, name in names.items():
        hits = archive.search(" ".join(initials_of(name)), 1).hits
        right = bool(hits) and hits[0].recording in qrels[key], best.get(initials_of(name)) == name
        tallies["all"].append(right)
        tallies["two syllables" if len(name) == 2 else "three or more"].append(right)
    rows = [
        [kind, len(found), *(f"{share:.0%}" for share in np.mean(found, 0))]
        for kind, found in sorted(tallies.items())
    ]
    table("The right name first, by its initials", ["names", "", "sdr", "true transcripts"], rows)


@click.command()
@click.argument("archive", type=FOLDER)
@click.argument("collection", type=FOLDER)
@click.option("--topics", type=FOLDER, help="Holds queries.tsv and qrels.txt.")
@click.option("--peer", type=FOLDER, help="Holds Whisper's NAME.json for each recording.")
def main(archive, collection, topics, peer):
    """ARCHIVE is an index of the audio of the test collection in the folder COLLECTION."""
    archive = Archive(archive)
    truth = read_transcripts(read_file(collection / "utterances.tsv"), "")
    if bool(topics) != bool(peer):
        raise click.UsageError("--topics and --peer go together.")
    if topics:
        texts = {name: json.loads(read_file(peer / f"{name}.json"))["text"] for name in truth}
        topical(archive, *judged(topics / "queries.tsv", topics / "qrels.txt"), texts, truth)
    queries, qrels = judged(collection / "queries-hanzi.tsv", collection / "qrels.txt")
    initials(archive, {k: q for k, q in queries.items() if k.startswith("name")}, qrels, truth)


if __name__ == "__main__":
    main()
