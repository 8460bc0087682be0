"""What a list of names gains, on the speakers that training holds out."""

import tempfile
from pathlib import Path

import click
import numpy as np

from benchmarks.common import data_argument, indexed, table, work_option
from corpora import augment
from corpora.adaptation import adapt_model
from corpora.collection import write_opus
from corpora.corpus import hold_out, read_corpus
from indexer.evaluation.recognition_error import character_errors
from sdr.audio.stream import read_audio
from sdr.mandarin.hanzi import spoken_form
from sdr.mandarin.words import cut_words, look_up

DOCUMENT = 4  # sentences
COMMON = 1000  # occurrences in the dictionary, from which nobody would list a name


def names_in(text):
    words = ((word, look_up(word)) for word in cut_words(spoken_form(text)) if len(word) > 1)
    return {w for w, listed in words if listed and listed.is_name and listed.occurrences < COMMON}


def figures(archive, truth, names):
    heard = {name: spoken_form(archive.transcript(name).text) for name in truth}
    written = [(name in truth[key], name in heard[key]) for key in truth for name in names]
    said, right = sum(true for true, _ in written), written.count((True, True))
    wrong, total = np.sum([character_errors(heard[key], truth[key]) for key in truth], 0)
    return f"{right} of {said}", written.count((False, True)), f"{wrong / total:.1%}"


@click.command()
@data_argument
@work_option
def main(data, work):
    """DATA holds train/. The list has every rare name in the held-out sentences."""
    held = [u for u in hold_out(read_corpus(data / "train/train.tsv"))[1] if names_in(u.text)]
    names, truth, rows = sorted({name for u in held for name in names_in(u.text)}), {}, []
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        for first in range(0, len(held), DOCUMENT):
            some = held[first : first + DOCUMENT]
            samples = np.concatenate([augment.unit(read_audio(each.path)) for each in some])
            write_opus(scratch / f"audio/h{first}.opus", samples)
            truth[f"h{first}"] = spoken_form(" ".join(each.text for each in some))
        (scratch / "names.txt").write_text("\n".join(names), "utf-8")
        for base in ("fast", "default"):
            adapt_model((), scratch / "names.txt", base, scratch / base, "utf-8")
            for label, model in ((base, base), (f"{base}, adapted", scratch / base)):
                archive = indexed(scratch / "audio", scratch / f"{label}.sdr", work, model=model)
                rows.append([label, *figures(archive, truth, names)])
    heading = ["", "names spelled right", "written where not said", "character error"]
    table(f"{len(held)} sentences with {len(names)} names", heading, rows)


if __name__ == "__main__":
    main()
