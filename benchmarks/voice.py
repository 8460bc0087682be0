"""Spoken queries, hints and forms, on real speech with simulated noise."""

from collections import Counter

import click
import numpy as np
from rapidfuzz.distance.Levenshtein import distance as edit_distance

from benchmarks.accuracy import toneless
from benchmarks.common import CONDITIONS, collection, data_argument, judged, table, work_option
from corpora import augment
from corpora.collection import radio
from indexer.evaluation.recognition_error import character_errors
from indexer.voice.fields import Field, one_of
from indexer.voice.forms import Draft, Form
from indexer.voice.spoken_query import as_query
from sdr import Recognizer, SdrError
from sdr.audio.stream import read_audio
from sdr.common.tables import read_file, read_rows
from sdr.decoding.hints import KINDS, perplexity
from sdr.lattice.network import EMPTY, Network
from sdr.listening import hear, understand
from sdr.mandarin.syllables import BASES, TONES

DECIBELS = 5  # of babble below the speech, through the radio channel
ROWS, FORMS, FIELDS = 1000, 120, ("title", "programme", "station")


class Speaker:
    """The recorded words, as the recognizer hears them."""

    def __init__(self, data, work):
        self.recognizer = Recognizer(feature_cache=work / "features")
        rows = read_rows(read_file(data / "words/words.tsv"), "")[1:]
        self.files = {word: data / "words" / file for _, (file, word) in rows}
        self.crowd = [read_audio(path) for path in sorted((data / "train/audio").iterdir())[::150]]

    def say(self, word, noisy, hint=""):
        samples = read_audio(self.files[word])
        if noisy:
            rng = np.random.default_rng(list(word.encode()))
            samples = radio(samples, augment.babble(len(samples), self.crowd, rng), DECIBELS)
        try:
            return understand(self.recognizer, hear(self.recognizer, samples), hint)
        except SdrError:  # no speech was heard
            return Network.join([])


def spoken_queries(speaker, data, work):
    folder, rows = data / "archive", []
    pinyin, qrels = judged(folder / "queries.tsv", folder / "qrels.txt")
    hanzi = judged(folder / "queries-hanzi.tsv", folder / "qrels.txt")[0]
    words = {key: word for key, word in hanzi.items() if word in speaker.files}
    sets = [{key: typed[key] for key in words} for typed in (pinyin, hanzi)]
    for noisy in (False, True):
        heard = {key: speaker.say(word, noisy) for key, word in words.items()}
        sets.append(
            {k: as_query(n) if (n.sets["said"] != EMPTY).any() else "" for k, n in heard.items()}
        )
    for condition in CONDITIONS:
        archive = collection(data, "archive", condition, work)
        rows.append([condition, *(archive.evaluate(queries, qrels).map for queries in sets)])
    table(
        f"MAP of {len(words)} queries",
        ["archive", "typed pinyin", "typed hanzi", "spoken", "spoken in noise"],
        rows,
    )
    return list(words.values())


def hints(speaker, words):
    said, rows = [base for word in words for base in toneless(word)], []
    for kind, write in {"none": lambda base: "", **KINDS}.items():
        wrong = 0
        for word in words:
            heard = speaker.say(word, True, " ".join(map(write, toneless(word)))).sets["said"]
            wrong += edit_distance([BASES[s // TONES] for s in heard if s != EMPTY], toneless(word))
        choices = (perplexity(kind), perplexity(kind, said)) if kind in KINDS else (len(BASES),) * 2
        rows.append([kind, *(f"{each:.1f}" for each in choices), f"{wrong / len(said):.1%}"])
    table("Hints, in noise", ["hint", "perplexity", "on these queries", "syllable error"], rows)


def forms(speaker):
    rng = np.random.default_rng(0)
    lists = np.array_split(
        rng.permutation([word for word in speaker.files if len(word) > 1]), len(FIELDS)
    )
    directory = [
        {name: str(rng.choice(each)) for name, each in zip(FIELDS, lists, strict=True)}
        for _ in range(ROWS)
    ]
    fields = {
        name: Field([name], one_of(sorted({row[name] for row in directory}))) for name in FIELDS
    }
    variants, totals = (
        {"fields alone": Form(fields, []), "rescored": Form(fields, directory)},
        Counter(),
    )
    for row in directory[:FORMS]:
        draft = Draft()
        for name in FIELDS:
            if len(network := speaker.say(row[name], True)):
                try:
                    variants["rescored"].hear(draft, network, name)
                except SdrError:
                    totals["asked"] += 1
        for variant, form in variants.items():
            entry = form.entry(draft)
            totals[variant, "right"] += entry == row
            for name in FIELDS:
                wrong, size = character_errors(entry.get(name, ""), row[name])
                totals[variant, "filled"] += max(1 - wrong / size, 0) / len(FIELDS)
    rows = [
        [v, *(f"{totals[v, what] / FORMS:.1%}" for what in ("right", "filled"))] for v in variants
    ]
    title = f"{FORMS} three-field forms in noise; {totals['asked']} fields were asked for again"
    table(title, ["", "forms right", "filling-in accuracy"], rows)


@click.command()
@data_argument
@work_option
def main(data, work):
    """DATA holds archive/, words/ and train/."""
    speaker = Speaker(data, work)
    hints(speaker, spoken_queries(speaker, data, work))
    forms(speaker)


if __name__ == "__main__":
    main()
