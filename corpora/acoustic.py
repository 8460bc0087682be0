"""Trains the acoustic head by forward-backward (CTC) on cached features."""

import hashlib
import sys
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from rapidfuzz.distance.Levenshtein import distance as edit_distance
from torch import Tensor, nn
from torch.nn import functional
from torch.optim import Optimizer
from tqdm import tqdm

from corpora.features import STEP, Example
from sdr.common.arrays import Floats
from sdr.common.files import written_whole
from sdr.mandarin.syllables import BASES, FINAL_OF, FINALS, INITIAL_OF, INITIALS, NAMES, TONES

WIDTH, HIDDEN, BLOCKS, TAPS = 320, 512, 3, 7
BLANK = len(BASES)
WINDOWS_A_STEP = 4
DROPOUT = 0.1


class Regime(NamedTuple):
    rate: float
    upper_share: float  # of the rate, for the layers above the first
    weight_decay: float
    feature_dropout: float


FRESH = Regime(2e-3, 1, 0.1, 0.15)
CONTINUED = Regime(7e-4, 1, 0.1, 0.15)
WIDENED = Regime(1e-3, 0.15, 0.3, 0.3)  # gentle, so as to keep what it has learned
KNOWN_DROPOUT = 0.35  # how often a widened head must do without the features that it knows


class Block(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.taps = nn.Parameter(torch.randn(TAPS, WIDTH) * 0.1)
        self.up, self.down = nn.Linear(WIDTH, HIDDEN), nn.Linear(HIDDEN, WIDTH)

    def forward(self, x: Tensor) -> Tensor:
        # As a channels-last image, the one layout in which PyTorch's depthwise kernel is quick.
        image = _normalise(x)[None, None].permute(0, 3, 1, 2)
        kernel = self.taps.T[:, None, None]
        x = x + functional.conv2d(image, kernel, padding=(0, TAPS // 2), groups=WIDTH)[0, :, 0].T
        return x + _dropout(self.down(self.up(_normalise(x)).relu()), DROPOUT * self.training)


class TrainableHead(nn.Module):
    """A syllable's weights are its own plus its initial's and its final's, so rare ones learn."""

    def __init__(self, features: int) -> None:
        super().__init__()
        self.project, self.known = nn.Linear(features, WIDTH), 0
        self.regime = FRESH
        self.blocks = nn.Sequential(*(Block() for _ in range(BLOCKS)))
        self.own = nn.Parameter(torch.randn(BLANK + 1 + TONES, WIDTH) * 0.01)
        self.initials = nn.Parameter(torch.randn(len(INITIALS), WIDTH) * 0.03)
        self.finals = nn.Parameter(torch.randn(len(FINALS), WIDTH) * 0.03)
        self.bias = nn.Parameter(torch.zeros(BLANK + 1 + TONES))
        self.bias.data[BLANK] = 7

    @classmethod
    def of(cls, weights: dict[str, Floats]) -> "TrainableHead":
        """A head with the weights that `arrays` gave."""
        head, given = cls(len(weights["centre"])), {k: torch.tensor(v) for k, v in weights.items()}
        given |= {"own": given["output.weight"], "bias": given["output.bias"]}
        head.load_state_dict({k: given.get(k, 0 * v) for k, v in head.state_dict().items()})
        return head

    def widen(self, features: int) -> None:
        """Makes room for more features after those that it knows, without changing its output."""
        self.known = self.project.in_features
        wider = functional.pad(self.project.weight.data, (0, features - self.known))
        self.project.weight, self.project.in_features = nn.Parameter(wider), features

    def masked(self, example: Example) -> Tensor:
        features, dropout = torch.from_numpy(example.features).float(), self.regime.feature_dropout
        kept = torch.rand(features.shape[1]) >= dropout
        if self.known and torch.rand(()) < KNOWN_DROPOUT:
            kept[: self.known] = False
        features *= kept * (STEP / (1 - dropout))
        features[torch.rand(len(features)) < 0.04] = 0
        return features

    def output_weights(self) -> Tensor:
        shared = self.initials[torch.tensor(INITIAL_OF)] + self.finals[torch.tensor(FINAL_OF)]
        return self.own + functional.pad(shared, (0, 0, 0, 1 + TONES))

    def forward(self, features: Tensor) -> tuple[Tensor, Tensor]:
        """Log probabilities of the bases with the blank last, and of the tones."""
        x = self.blocks(_dropout(self.project(features).float(), DROPOUT * self.training))
        scores = functional.linear(_normalise(x), self.output_weights(), self.bias).float()
        return scores[:, :-TONES].log_softmax(1), scores[:, -TONES:].log_softmax(1)

    def arrays(self) -> dict[str, Floats]:
        """The weights that `sdr.acoustic.head.Head` runs."""
        weights = {k: v for k, v in self.state_dict().items() if "." in k}
        weights |= {"output.weight": self.output_weights(), "output.bias": self.bias}
        return {name: array.detach().numpy().astype(np.float16) for name, array in weights.items()}


def _normalise(x: Tensor) -> Tensor:
    return functional.layer_norm(x, (WIDTH,))


def _dropout(x: Tensor, share: float) -> Tensor:
    return x * ((torch.rand(x.shape) >= share) / (1 - share)) if share else x


def ctc_loss(bases: Tensor, tones: Tensor, syllables: Tensor) -> Tensor:
    """The CTC loss, taken over only the syllables that occur, which is many times quicker."""
    present, targets = syllables.long().unique(return_inverse=True)
    scores = torch.cat(
        [bases[:, BLANK:], bases[:, present // TONES] + tones[:, present % TONES]], 1
    )
    lengths = torch.tensor(len(scores)), torch.tensor(len(targets))
    loss = functional.ctc_loss(scores, targets + 1, *lengths, reduction="sum", zero_infinity=True)
    # PyTorch's gradient adds exp(scores), which only a softmax over these columns would cancel.
    excess = scores.exp().sum()
    return loss - (excess - excess.detach()) * (loss > 0)


def greedy_error(head: TrainableHead, examples: list[Example]) -> float:
    """Toneless syllable error with no language model."""
    errors = 0
    with torch.no_grad():
        for example in examples:
            bases, _ = head.eval()(torch.from_numpy(example.features) * STEP)
            path = bases.argmax(1).unique_consecutive().numpy()
            errors += edit_distance(
                path[path != BLANK].tolist(), (example.syllables // TONES).tolist()
            )
    return errors / max(sum(len(example.syllables) for example in examples), 1)


def log_prior(examples: list[Example]) -> Floats:
    counts = np.bincount(np.concatenate([e.syllables for e in examples]), minlength=len(NAMES))
    smoothed = counts + 0.1 * np.repeat(counts.reshape(-1, TONES).mean(1), TONES) + 5
    return np.log(smoothed / smoothed.sum()).astype(np.float32)


def set_up_torch(jobs: int) -> None:
    torch.manual_seed(0)
    torch.set_num_threads(jobs)
    torch.set_flush_denormal(True)


def learning_share(progress: float) -> float:
    """The share of the highest learning rate: a quick rise, a plateau, and a long fall."""
    return min(progress / 0.03, 1, (1.01 - progress) / 0.7)


class Checkpoint:
    """The state of one run, which `identity` tells from others."""

    def __init__(self, work: Path, identity: object, *parts: nn.Module | Optimizer) -> None:
        work.mkdir(parents=True, exist_ok=True)
        self.path = work / f"{hashlib.sha256(repr(identity).encode()).hexdigest()[:12]}.pt"
        self.parts = parts

    def resume(self) -> int:
        """How many rounds were done."""
        if not self.path.exists():
            return 0
        done, states = torch.load(self.path, weights_only=True)
        for part, state in zip(self.parts, states, strict=True):
            part.load_state_dict(state)
        return done

    def save(self, done: int) -> None:
        with written_whole(self.path) as partial:
            torch.save((done, [part.state_dict() for part in self.parts]), partial)


def train_head(
    head: TrainableHead,
    examples: list[Example],
    held_out: dict[str, list[Example]],
    epochs: int,
    work: Path,
) -> None:
    """Trains the head in place, from the last finished epoch of the same run."""
    steps = -(-len(examples) // WINDOWS_A_STEP)
    rate, upper_share, decay, _ = head.regime
    upper = [each for name, each in head.named_parameters() if not name.startswith("project")]
    groups = [
        {"params": head.project.parameters(), "share": 1},
        {"params": upper, "share": upper_share},
    ]
    optimiser = torch.optim.AdamW(groups, betas=(0.9, 0.98), weight_decay=decay, fused=True)
    data = [each.features[0, :8].tobytes() for each in examples]
    run = head, head.own.sum().item(), head.regime, epochs, data
    checkpoint = Checkpoint(work, run, head, optimiser)
    half_precision = bool(torch.cpu.get_capabilities().get("avx512_bf16"))  # twice as quick there
    for epoch in range(checkpoint.resume(), epochs):
        torch.manual_seed(epoch)
        head.train()
        batches = torch.randperm(len(examples)).split(WINDOWS_A_STEP)
        for step, batch in enumerate(tqdm(batches, f"Epoch {epoch + 1}", mininterval=5)):
            progress = (epoch * steps + step + 1) / (epochs * steps)
            for group in optimiser.param_groups:
                group["lr"] = rate * group["share"] * learning_share(progress)
            optimiser.zero_grad()
            for example in (examples[number] for number in batch):
                with torch.autocast("cpu", enabled=half_precision):
                    bases, tones = head(head.masked(example))
                (ctc_loss(bases, tones, torch.from_numpy(example.syllables)) / 300).backward()
            nn.utils.clip_grad_norm_(head.parameters(), 1.0)
            optimiser.step()
        checkpoint.save(epoch + 1)
        errors = [f"{name} {greedy_error(head, held):.1%}" for name, held in held_out.items()]
        print(f"Held-out syllable error: {', '.join(errors)}", file=sys.stderr)
