"""The published Whisper models, and how one of our models runs an encoder of theirs."""

import hashlib
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from sdr.common.arrays import Floats

ENCODER_VERSION = 1  # raise these when a graph changes what it computes
DECODER_VERSION = 2
DECODER_SEATS = 4  # windows that one run of the decoder can serve
WEIGHTS = "model.safetensors"
HEAD_WIDTH = 64  # of an attention head
# A row a block: NaN for a feed-forward neuron that runs, else the constant that replaces it.
RESTING = "resting"
# For each block, the longest piece of a window, in its own frames, within which frames attend.
SPANS = "spans"
UPDATE_PARTS = ("down", "up", "shift")  # a layer adds `up @ down @ x + shift` to its output


@dataclass(frozen=True)
class Whisper:
    """A published model at a pinned revision. Blocks are counted from 1."""

    name: str
    repository: str
    revision: str
    digest: str  # the SHA-256 of its WEIGHTS
    width: int
    mel_bins: int
    decoder_blocks: int
    attends_nearby: bool  # whether its decoder keeps its place with only the audio nearby
    languages: int
    pool_after: int  # the earliest block after which pooling costs little on real speech
    taps: tuple[int, ...]  # the encoder's blocks that a head hears; the last is its output
    float_blocks: tuple[int, ...]  # their last layer meets activations too large for int8

    def seat_inputs(self, seat: int) -> list[str]:
        """The names of what the decoder's graph takes for one window."""
        blocks = range(self.decoder_blocks)
        names = [f"{kind}{block}" for block in blocks for kind in ("keys", "values")]
        names += [f"audio_{kind}{block}" for kind in ("keys", "values") for block in blocks]
        return [f"{name}.{seat}" for name in (*names, "text_mask", "audio_mask")]

    def decoder_file_name(self, part: str) -> str:
        return f"decoder-{self.name}-{part}-{self.revision[:7]}-{DECODER_VERSION}.onnx"


SMALL = Whisper(
    "small",
    "openai/whisper-small",
    "973afd24965f72e36ca33b3055d56a652f456b4d",
    "1d7734884874f1a1513ed9aa760a4f8e97aaa02fd6d93a3a85d27b2ae9ca596b",
    width=768,
    mel_bins=80,
    decoder_blocks=12,
    attends_nearby=True,
    languages=99,
    pool_after=4,
    taps=(9, 12),
    float_blocks=(7,),
)
TURBO = Whisper(
    "turbo",
    "openai/whisper-large-v3-turbo",
    "41f01f3fe87f28c78e2fbf8b568835947dd65ed9",
    "542566a422ae4f3fd23f1ba11add198fca01bbf82e66e6a2857b3f608b1eb9d1",
    width=1280,
    mel_bins=128,
    decoder_blocks=4,
    attends_nearby=False,
    languages=100,
    pool_after=16,
    taps=(24, 32),
    float_blocks=(21,),
)
WHISPERS = {whisper.name: whisper for whisper in (SMALL, TURBO)}


@dataclass(frozen=True)
class EncoderSpec:
    whisper: Whisper
    pool_after: int = 4  # frames are averaged in pairs after this block, halving the work above it
    int8: bool = True
    # A model's own changes to the published network: RESTING, SPANS and low-rank updates.
    changes: dict[str, Floats] = field(default_factory=dict, repr=False, compare=False)
    beside: "EncoderSpec | None" = None  # a second encoder, whose features come first

    @property
    def parts(self) -> list["EncoderSpec"]:
        return [*(self.beside.parts if self.beside else []), self]

    @property
    def suits_decoder(self) -> bool:
        """Whether its output is still what Whisper's decoder expects, which tuning spoils."""
        return self.changes.keys() <= {RESTING}

    def span(self, block: int) -> int | None:
        return int(self.changes[SPANS][block - 1]) if SPANS in self.changes else None

    def update(self, layer: str) -> list[Floats]:
        """The layer's UPDATE_PARTS, or nothing if it was not tuned."""
        names = (f"{layer}.{part}" for part in UPDATE_PARTS)
        return [self.changes[name].astype(np.float32) for name in names if name in self.changes]

    @cached_property
    def file_name(self) -> str:
        """The converted encoder's. Users' folders hold these names, so the text never changes."""
        whisper = self.whisper
        described = (
            f"{ENCODER_VERSION}EncoderSpec(name={whisper.name!r}, "
            f"repository={whisper.repository!r}, revision={whisper.revision!r}, "
            f"mel_bins={whisper.mel_bins}, pool_after={self.pool_after}, "
            f"taps={whisper.taps}, float_blocks={whisper.float_blocks})"
        )
        digest = hashlib.sha256(described.encode())
        for name in sorted(self.changes):
            digest.update(self.changes[name].tobytes())
        return f"encoder-{digest.hexdigest()[:12]}{'' if self.int8 else '-float'}.onnx"
