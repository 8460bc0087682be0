"""Writes an adapted model folder, with only the parts that proved to help."""

from collections.abc import Sequence
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from corpora.corpus import read_corpus
from corpora.text import read_texts
from corpora.topic import adapt_topic
from sdr import Recognizer
from sdr.common.errors import needs_extra
from sdr.common.output import write_output
from sdr.common.tables import read_file
from sdr.model import NAMES, Model, write_acoustic, write_language

if TYPE_CHECKING:
    from corpora.speaker import SpeakerResult

LEAST_GAIN = 0.01  # of the held-back figure
LEAST_TAUGHT_GAIN = 0.1  # against a teacher, since learning its errors passes for a gain too


class Check(NamedTuple):
    what: str
    before: float
    after: float
    helps: bool


def _check(what: str, before: float, after: float, least: float = LEAST_GAIN) -> Check:
    return Check(what, before, after, after < (1 - least) * before)


def _speaker(
    model: str, teacher: str, audio: Sequence[Path], table: Path | None, encoding: str
) -> "SpeakerResult":
    with needs_extra("train", "Adapting to audio"):
        from corpora import speaker
    files = [
        file for path in audio for file in (sorted(path.iterdir()) if path.is_dir() else [path])
    ]
    given = speaker.with_text(read_corpus(table, encoding) if table else [])
    stretches = chain(given, speaker.without_text(Recognizer(teacher), files) if files else [])
    return speaker.adapt_head(Model.named(model), list(islice(stretches, speaker.MOST_STRETCHES)))


def adapt_model(
    audio: Sequence[Path],
    table: Path | None,
    texts: Sequence[Path],
    names: Path | None,
    model: str,
    teacher: str,
    out: Path,
    encoding: str,
) -> list[Check]:
    base, checks, languages, weights = Model.named(model), [], {}, None
    listed = read_file(names, encoding).split() if names else []
    if texts or names:
        text = read_texts(texts, encoding, names=listed)
        result = adapt_topic(base, text)
        what = (
            "held-back text" if result.held_back else "its own input (too short to hold any back)"
        )
        checks.append(_check(f"Perplexity of {what}", result.before, result.after))
        languages = result.languages if checks[-1].helps else {}
    if audio or table:
        heard = _speaker(model, teacher, audio, table, encoding)
        least = LEAST_TAUGHT_GAIN if audio else LEAST_GAIN
        checks.append(
            _check("Syllable error of held-back speech", heard.before, heard.after, least)
        )
        weights = heard.weights if checks[-1].helps else None
    if languages or weights:
        base.copy_to(out)
        for name, language in languages.items():
            write_language(out, name, language)
        if languages and listed:
            known = dict.fromkeys(base.names + listed)
            write_output((f"{name}\n" for name in known), out / NAMES)
        if weights:
            write_acoustic(out, base.encoder, weights)
    return checks
