"""Makes the collection that settings are tuned on, from the speakers that training holds out."""

from pathlib import Path

import click
import numpy as np

from corpora import augment
from corpora.collection import radio, write_judgements, write_opus, write_table
from corpora.corpus import hold_out, read_corpus
from corpora.text import cut_words
from corpora.windows import read_sounds
from sdr.audio.stream import read_audio
from sdr.common.time import SAMPLE_RATE
from sdr.mandarin.hanzi import HANZI_RUN

LONGEST = 28 * SAMPLE_RATE


@click.command()
@click.argument("table", type=Path)
@click.argument("noise", type=Path)
@click.argument("folder", type=Path)
def main(table: Path, noise: Path, folder: Path) -> None:
    """Write FOLDER/clean and FOLDER/radio, with queries, from a training TABLE and NOISE folder."""
    training, held = hold_out(read_corpus(table))
    sounds, rng = read_sounds(training, noise), np.random.default_rng(7)
    documents = [(np.zeros(0, np.float32), "")]
    for utterance in held:
        samples = augment.unit(read_audio(utterance.path))
        if len(documents[-1][0]) + len(samples) > LONGEST:
            documents.append((samples, utterance.text))
        else:
            documents[-1] = np.r_[documents[-1][0], samples], documents[-1][1] + utterance.text
    texts, queries = {}, {}
    for number, (samples, text) in enumerate(documents):
        name, background = f"h{number:03}", augment.background(len(samples), sounds, rng)
        texts[name] = text
        write_opus(folder / "clean" / f"{name}.opus", samples)
        write_opus(folder / "radio" / f"{name}.opus", radio(samples, background, 5))
        for clause in HANZI_RUN.findall(text):
            words = list(cut_words(clause))
            queries |= {word: "word" for word in words if len(word) > 1}
            pair = "".join(words[len(words) // 2 :][:2])
            queries |= {pair: "phrase"} if 3 <= len(pair) <= 6 and rng.random() < 0.5 else {}
    named = {f"{kind}{number:04}": text for number, (text, kind) in enumerate(queries.items())}
    write_judgements(folder, texts, named)
    write_table(folder / "transcripts.tsv", [("recording", "hanzi"), *texts.items()])


if __name__ == "__main__":
    main()
