"""Builds a whole model folder from a corpus. Run again, it resumes."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from safetensors.numpy import save_file

from corpora.acoustic import log_prior, train_head
from corpora.corpus import hold_out, read_corpus
from corpora.features import FeatureCache, read_sounds, sample_windows
from corpora.pruning import pruned
from corpora.text import read_texts, unit_language, word_language
from sdr.encoder import ENCODERS, Encoder
from sdr.errors import SdrError
from sdr.fragments import mine_fragments
from sdr.model import HEAD, SYLLABLES, UNITS, WORDS, write_manifest
from sdr.runtime import usable_cores

ENCODER = "small"


def train_model(
    table: Path,
    out: Path,
    texts: Sequence[Path],
    noise: Path | None,
    copies: int,
    epochs: int,
    work: Path,
    jobs: int | None,
    encoding: str,
) -> None:
    training, held = hold_out(read_corpus(table, encoding))
    text = read_texts(texts, encoding, [u.text for u in training], omit=[u.text for u in held])
    stream, documents = text.syllables()
    fragments = mine_fragments(stream, documents)
    out.mkdir(parents=True, exist_ok=True)
    unit_language(stream, documents, fragments).save(out / f"{UNITS}.npz")
    unit_language(stream, documents, fragments[:0]).save(out / f"{SYLLABLES}.npz")
    word_language(text).save(out / f"{WORDS}.npz")

    sounds, jobs = read_sounds(training, noise), jobs or usable_cores()
    spec = pruned(ENCODERS[ENCODER], sample_windows(sounds), work)
    cache = FeatureCache(work, Encoder(spec), sounds, jobs)
    checks = {"mild": cache.examples(held[::2], 0), "harsh": cache.examples(held, 1)}
    examples = [example for copy in range(copies) for example in cache.examples(training, copy)]
    if not any(len(example.syllables) for example in examples):
        raise SdrError("Training needs recordings of under 28 seconds; cut them into sentences.")
    weights = train_head(examples, checks, epochs, work, jobs).arrays()
    weights |= {"centre": cache.centre, "spread": cache.spread, "log_prior": log_prior(examples)}
    save_file({**weights, "resting": np.asarray(spec.resting)}, out / HEAD)
    write_manifest(out, encoder=ENCODER)
