"""Builds a model folder from a corpus. Run again, it resumes."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from corpora.acoustic import TrainableHead, log_prior, set_up_torch, train_head
from corpora.corpus import hold_out, read_corpus
from corpora.features import FeatureCache
from corpora.pruning import pruned
from corpora.text import Text, read_texts, unit_language, word_language
from corpora.windows import read_sounds, sample_windows
from sdr.acoustic.encoder import Encoder
from sdr.acoustic.spec import WHISPERS, EncoderSpec
from sdr.common.errors import SdrError
from sdr.common.runtime import usable_cores
from sdr.lm.fragments import mine_fragments
from sdr.model import SYLLABLES, UNITS, WORDS, Model, write_acoustic


def _write_languages(text: Text, out: Path) -> None:
    stream, documents = text.syllables()
    fragments = mine_fragments(stream, documents)
    out.mkdir(parents=True, exist_ok=True)
    unit_language(stream, documents, fragments).save(out / f"{UNITS}.npz")
    unit_language(stream, documents, fragments[:0]).save(out / f"{SYLLABLES}.npz")
    word_language(text).save(out / f"{WORDS}.npz")


def train_model(
    table: Path,
    out: Path,
    texts: Sequence[Path],
    noise: Path | None,
    whisper: str,
    extend: bool,
    copies: int,
    share: float,
    epochs: int,
    work: Path,
    jobs: int | None,
    encoding: str,
) -> None:
    """With `extend`, the default model's head goes on learning with a second encoder.

    It then keeps the default's language models too, unless there are texts.
    """
    training, held = hold_out(read_corpus(table, encoding))
    base, text = Model.named() if extend else None, None
    if texts or not base:
        text = read_texts(texts, encoding, [u.text for u in training], omit=[u.text for u in held])

    sounds, jobs = read_sounds(training, noise), jobs or usable_cores()
    spec, known = pruned(EncoderSpec(WHISPERS[whisper]), sample_windows(sounds), work), None
    if base:
        spec = replace(spec, beside=base.encoder)
        known = np.array([base.weights["centre"], base.weights["spread"]])
    cache = FeatureCache(work, Encoder(spec), sounds, jobs, known)
    checks = {"mild": cache.examples(held[::2], 0, share), "harsh": cache.examples(held, 1, share)}
    examples = [each for copy in range(copies) for each in cache.examples(training, copy, share)]
    if not any(len(example.syllables) for example in examples):
        raise SdrError("Training needs recordings of under 28 seconds; cut them into sentences.")

    set_up_torch(jobs)
    if base:
        head, prior = TrainableHead.of(base.weights), base.weights["log_prior"]
        head.widen(len(cache.centre))
    else:
        head, prior = TrainableHead(len(cache.centre)), log_prior(examples)
    train_head(head, examples, checks, epochs, work)

    if text:
        _write_languages(text, out)
    scaler = {"centre": cache.centre, "spread": cache.spread}
    write_acoustic(out, spec, head.arrays() | scaler | {"log_prior": prior})
