"""Finds the encoder's feed-forward neurons that Mandarin speech hardly uses."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np

from sdr.acoustic.encoder_graph import build_encoder
from sdr.acoustic.mel import log_mel
from sdr.acoustic.spec import RESTING, EncoderSpec
from sdr.acoustic.weights import EncoderWeights
from sdr.common.arrays import Floats
from sdr.common.runtime import open_session

DROPPED_SHARE = 1 / 3
LANE = 32  # layers keep a multiple of this many neurons, which suits vector instructions


def pruned(spec: EncoderSpec, windows: Iterable[Floats], cache: Path) -> EncoderSpec:
    path = cache / f"resting-{Path(spec.file_name).stem}.npy"
    if not path.exists():
        cache.mkdir(parents=True, exist_ok=True)
        np.save(path, _resting_values(spec, windows))
    return replace(spec, changes={RESTING: np.load(path)})


def _resting_values(spec: EncoderSpec, windows: Iterable[Floats]) -> Floats:
    """A neuron's worth is the variance that it adds, as a share of its block's variance."""
    session = open_session(build_encoder(spec, probes=True).SerializeToString())
    means, shares = [], []
    for window in windows:
        probes = session.run(None, {"mel": log_mel(window, spec.whisper.mel_bins)[None]})[1:]
        blocks = [(x[0], neurons[0]) for x, neurons in zip(probes[::2], probes[1::2], strict=True)]
        means.append([neurons.mean(0) for _, neurons in blocks])
        shares.append([neurons.var(0) / _ordinary_variance(x) for x, neurons in blocks])
    worth, resting = np.mean(shares, 0), np.mean(means, 0).astype(np.float16)
    layers = EncoderWeights(spec)
    for block, row in enumerate(worth):
        row *= np.square(layers.linear(f"layers.{block}.fc2")[0]).sum(0)
    threshold = np.quantile(worth, DROPPED_SHARE)
    for row, values in zip(worth, resting, strict=True):
        kept = max(round((row > threshold).sum() / LANE), 1) * LANE
        values[np.argsort(-row)[:kept]] = np.nan
    return resting


def _ordinary_variance(frames: Floats) -> float:
    """Without the few frames in which Whisper parks huge activations."""
    lengths = np.linalg.norm(frames, axis=1)
    return float(frames[lengths < 3 * np.median(lengths)].var(0).sum())
