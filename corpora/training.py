"""Builds a model folder from a corpus. Run again, it resumes."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from corpora.acoustic import CONTINUED, WIDENED, TrainableHead, log_prior, set_up_torch, train_head
from corpora.corpus import hold_out, read_corpus
from corpora.features import FeatureCache
from corpora.text import Text, read_texts, unit_language, word_language
from corpora.windows import read_sounds
from sdr.acoustic.encoder import Encoder
from sdr.acoustic.spec import WHISPERS, EncoderSpec, Whisper
from sdr.common.errors import SdrError
from sdr.common.runtime import usable_cores
from sdr.lm.fragments import mine_fragments
from sdr.model import SYLLABLES, UNITS, WORDS, Model, write_acoustic, write_language


def _write_languages(text: Text, out: Path) -> None:
    stream, documents = text.syllables()
    fragments = mine_fragments(stream, documents)
    write_language(out, UNITS, unit_language(stream, documents, fragments))
    write_language(out, SYLLABLES, unit_language(stream, documents, fragments[:0]))
    write_language(out, WORDS, word_language(text))


def _encoder(
    whisper: Whisper, pool_after: int | None, base: Model | None, extend: bool
) -> EncoderSpec:
    """Always Whisper's own network, whatever `base` did to it, so that the second pass can run."""
    beside = base.encoder if base and extend else None
    if base and not extend:
        whisper, beside = base.encoder.whisper, base.encoder.beside
    spec = EncoderSpec(whisper, whisper.pool_after if pool_after is None else pool_after)
    if spec.pool_after >= min(whisper.taps):
        raise SdrError(f"--pool-after must be below {min(whisper.taps)} for this model.")
    return replace(spec, beside=beside)


def train_model(
    table: Path,
    out: Path,
    texts: Sequence[Path],
    noise: Path | None,
    whisper: str,
    pool_after: int | None,
    start: str | None,
    extend: bool,
    copies: int,
    share: float,
    epochs: int,
    work: Path,
    jobs: int | None,
    encoding: str,
) -> None:
    """A head may go on from that of the model `start` or, to `extend` it, of the default model.

    The new model then keeps that one's language models too, unless there are texts.
    """
    training, held = hold_out(read_corpus(table, encoding))
    base, text = Model.named(start) if start or extend else None, None
    spec = _encoder(WHISPERS[whisper], pool_after, base, extend)
    if texts or not base:
        text = read_texts(texts, encoding, [u.text for u in training], omit=[u.text for u in held])

    sounds, jobs = read_sounds(training, noise), jobs or usable_cores()
    known = np.array([base.weights["centre"], base.weights["spread"]]) if base else None
    cache = FeatureCache(work, Encoder(spec), sounds, jobs, known)
    checks = {"mild": cache.examples(held[::2], 0, share), "harsh": cache.examples(held, 1, share)}
    examples = [each for copy in range(copies) for each in cache.examples(training, copy, share)]
    if not any(len(example.syllables) for example in examples):
        raise SdrError("Training needs recordings of under 28 seconds; cut them into sentences.")

    set_up_torch(jobs)
    if base:
        head, prior = TrainableHead.of(base.weights), base.weights["log_prior"]
        if extend:
            head.widen(len(cache.centre))
        head.regime = WIDENED if spec.beside else CONTINUED
    else:
        head, prior = TrainableHead(len(cache.centre)), log_prior(examples)
    train_head(head, examples, checks, epochs, work)

    (base or Model.named()).copy_to(out)
    if text:
        _write_languages(text, out)
    scaler = {"centre": cache.centre, "spread": cache.spread}
    write_acoustic(out, spec, head.arrays() | scaler | {"log_prior": prior})
