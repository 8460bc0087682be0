"""What `sdr adapt` gains from a station's audio alone. The station's channel is simulated."""

import tempfile
from pathlib import Path

import click
import numpy as np
from rapidfuzz.distance import Levenshtein

from benchmarks.common import data_argument, table
from corpora import augment
from corpora.adaptation import adapt_model
from corpora.collection import radio, write_opus
from corpora.corpus import by_speaker, hold_out, read_corpus
from sdr import Recognizer
from sdr.audio.stream import read_audio
from sdr.common.time import SAMPLE_RATE
from sdr.mandarin.syllables import TONES

ADAPTING = 20 * 60 * SAMPLE_RATE
DOCUMENT = 4  # sentences


def channel(speech, noise):
    """Always the same room, microphone and band, with the same kind of noise 10 dB down."""
    fixed = np.random.default_rng(1)
    coloured = augment.colour(augment.reverberate(speech, [], fixed), fixed, 6)
    return radio(
        coloured, augment.looped(noise, len(speech), np.random.default_rng(len(speech))), 10
    )


def error(model, documents):
    recognizer, wrong = Recognizer(model), 0
    for path, said in documents:
        heard = [
            s // TONES for token in recognizer.transcribe(path).tokens for s in token.syllables
        ]
        wrong += Levenshtein.distance(heard, said)
    return wrong / sum(len(said) for _, said in documents)


@click.command()
@data_argument
@click.option("--teacher", default="accurate")
def main(data, teacher):
    """DATA holds train/ and noise/. Some held-out speakers adapt it, and the rest measure it."""
    speakers = by_speaker(hold_out(read_corpus(data / "train/train.tsv"))[1]).values()
    noise, learning, testing, length = read_audio(data / "noise/train.opus"), [], [], 0
    for utterances in speakers:
        sounds = [(augment.unit(read_audio(each.path)), each.syllables) for each in utterances]
        (learning if length < ADAPTING else testing).extend(sounds)
        length += sum(len(samples) for samples, _ in sounds)
    with tempfile.TemporaryDirectory() as scratch:

        def written(name, sounds):
            for first in range(0, len(sounds), DOCUMENT):
                samples, said = zip(*sounds[first : first + DOCUMENT], strict=True)
                path = Path(scratch, name, f"{first}.opus")
                write_opus(path, channel(np.concatenate(samples), noise))
                yield path, (np.concatenate(said) // TONES).tolist()

        audio, out = [path for path, _ in written("learning", learning)], Path(scratch, "adapted")
        adapt_model(audio, None, (), None, "fast", teacher, out, "utf-8")
        documents = list(written("testing", testing))
        models = {"fast": "fast", "adapted": out} if out.exists() else {"fast, not adapted": "fast"}
        rows = [[name, f"{error(model, documents):.1%}"] for name, model in models.items()]
    table(f"{len(testing)} sentences of other speakers", ["", "toneless error"], rows)


if __name__ == "__main__":
    main()
