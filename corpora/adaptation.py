"""Writes a model folder that is adapted to a topic and to names, if that proves to help."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from corpora.text import read_texts
from corpora.topic import adapt_topic
from sdr.common.output import write_output
from sdr.common.tables import read_file
from sdr.model import NAMES, Model, write_language

LEAST_GAIN = 0.01  # of the held-back perplexity


class Check(NamedTuple):
    what: str
    before: float
    after: float
    helps: bool


def adapt_model(
    texts: Sequence[Path], names: Path | None, model: str, out: Path, encoding: str
) -> Check:
    base, listed = Model.named(model), read_file(names, encoding).split() if names else []
    result = adapt_topic(base, read_texts(texts, encoding, names=listed))
    helps = result.after < (1 - LEAST_GAIN) * result.before
    if helps:
        base.copy_to(out)
        for name, language in result.languages.items():
            write_language(out, name, language)
        if listed:
            write_output((f"{name}\n" for name in dict.fromkeys(base.names + listed)), out / NAMES)
    what = "held-back text" if result.held_back else "its own input (too short to hold any back)"
    return Check(f"Perplexity of {what}", result.before, result.after, helps)
