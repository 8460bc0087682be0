"""Fine-tunes a model's encoder, by low-rank updates, together with its head. It resumes."""

import math
import zlib
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from tqdm import tqdm

from corpora.acoustic import Checkpoint, TrainableHead, ctc_loss, learning_share, set_up_torch
from corpora.corpus import Utterance, hold_out, read_corpus
from corpora.low_rank import TrainableEncoder
from corpora.windows import WindowMaker, read_sounds, shuffled, typical_window
from sdr.acoustic.head import CLIP
from sdr.acoustic.mel import log_mel
from sdr.acoustic.spec import SPANS, EncoderSpec
from sdr.common.arrays import Floats
from sdr.common.errors import SdrError
from sdr.common.runtime import usable_cores
from sdr.model import Model, write_acoustic

ROUND = 16  # sentences; a checkpoint follows each round
SYLLABLES_A_STEP = 150
ENCODER_RATE, HEAD_RATE = 0.008, 1e-4
HARSH_SHARE = 0.75
# Frames attend within pieces of a window. Blocks take turns, so that their cuts fall apart.
SPANS_BEFORE_POOLING, SPANS_AFTER_POOLING = (200, 170), (360, 240)


class Tuned(nn.Module):
    def __init__(self, spec: EncoderSpec, weights: dict[str, Floats]) -> None:
        super().__init__()
        self.encoder, self.head = TrainableEncoder(spec), TrainableHead.of(weights)
        self.centre, self.spread = (torch.tensor(weights[name]) for name in ("centre", "spread"))

    def forward(self, samples: Floats) -> tuple[Tensor, Tensor]:
        features = self.encoder(
            torch.from_numpy(log_mel(samples, self.encoder.spec.whisper.mel_bins))
        )
        return self.head(((features - self.centre) / self.spread).clamp(-CLIP, CLIP))


def _attending_nearby(spec: EncoderSpec) -> EncoderSpec:
    spans = [
        (SPANS_BEFORE_POOLING if block < spec.pool_after else SPANS_AFTER_POOLING)[block % 2]
        for block in range(max(spec.whisper.taps))
    ]
    return replace(spec, changes=spec.changes | {SPANS: np.array(spans, np.float32)})


def _round(
    tuned: Tuned,
    optimiser: torch.optim.Optimizer,
    maker: WindowMaker,
    sentences: list[Utterance],
    seed: int,
) -> float:
    """Learns from the sentences, and returns the loss a syllable that they had."""
    rng = np.random.default_rng([seed, 1])
    torch.manual_seed(seed)
    halves = sentences[: ROUND // 2], sentences[ROUND // 2 :]
    windows = [w for half in halves for w in maker.windows(half, rng, rng.random() < HARSH_SHARE)]
    total, waiting = 0.0, 0
    for place, (samples, said) in enumerate(windows, 1):
        bases, tones = tuned(samples)
        loss = ctc_loss(bases, tones, torch.tensor(said, dtype=torch.long))
        (loss / SYLLABLES_A_STEP).backward()
        total, waiting = total + loss.item(), waiting + len(said)
        if waiting >= SYLLABLES_A_STEP or place == len(windows):
            optimiser.step()
            optimiser.zero_grad()
            waiting = 0
    return total / sum(len(each.syllables) for each in sentences)


def tune_model(
    table: Path,
    out: Path,
    model: str,
    noise: Path | None,
    passes: float,
    pool_after: int | None,
    nearby: bool,
    keep: float,
    work: Path,
    jobs: int | None,
    encoding: str,
) -> None:
    base = Model.named(model)
    spec = base.encoder if pool_after is None else replace(base.encoder, pool_after=pool_after)
    if spec.beside:
        raise SdrError(f"{model} has two encoders, and only a model with one can be tuned.")
    if spec.pool_after >= min(spec.whisper.taps):
        raise SdrError(f"--pool-after must be below {min(spec.whisper.taps)} for this model.")
    spec = _attending_nearby(spec) if nearby else spec
    training, _ = hold_out(read_corpus(table, encoding))
    seed = zlib.crc32(base.weights["output.bias"].tobytes())  # a second tuning hears new noises
    rng = np.random.default_rng(seed)
    order = [each for _ in range(int(passes) + 1) for each in shuffled(training, rng)]
    starts = range(0, math.ceil(passes * len(training)), ROUND)

    sounds = read_sounds(training, noise)
    set_up_torch(jobs or usable_cores())
    tuned, maker = Tuned(spec, base.weights), WindowMaker(sounds)
    with torch.no_grad():
        tuned(typical_window(sounds))
        initial = [parameter.clone() for parameter in tuned.parameters()]
    rates = {tuned.encoder: ENCODER_RATE, tuned.head: HEAD_RATE}
    optimiser = torch.optim.Adam(
        [{"params": part.parameters()} for part in rates], betas=(0.9, 0.98)
    )
    speech = [(each.path, each.path.stat().st_size, each.syllables) for each in training]
    noises = [len(each) for each in sounds.noises + sounds.rooms]
    run = base.identity, spec.file_name, passes, speech, noises
    checkpoint = Checkpoint(work, run, tuned, optimiser)
    for number in (progress := tqdm(range(checkpoint.resume(), len(starts)), "Tuning")):
        for group, rate in zip(optimiser.param_groups, rates.values(), strict=True):
            group["lr"] = rate * learning_share((number + 0.5) / len(starts))
        sentences = order[starts[number] : starts[number] + ROUND]
        progress.set_postfix(loss=_round(tuned, optimiser, maker, sentences, seed + number))
        checkpoint.save(number + 1)

    for parameter, before in zip(tuned.parameters(), initial, strict=True):
        parameter.data.lerp_(before, 1 - keep)
    base.copy_to(out)
    spec = replace(spec, changes=tuned.encoder.changes())
    write_acoustic(out, spec, base.weights | tuned.head.arrays())
