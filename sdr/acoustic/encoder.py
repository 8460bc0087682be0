"""Whisper's encoder: fetched once, converted once, then run on ONNX Runtime."""

import hashlib
import os
import sys
import tempfile
import threading
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from sdr.acoustic.mel import log_mel
from sdr.common.arrays import Floats
from sdr.common.errors import SdrError
from sdr.common.runtime import cache_dir, open_session, provider_of

GRAPH_VERSION = 1  # raise it when encoder_graph.py changes what it computes
WEIGHTS = "model.safetensors"
CONNECT_TIMEOUT = 8  # seconds
# A row a block: NaN for a feed-forward neuron that runs, else the constant that replaces it.
RESTING = "resting"
# For each block, the longest piece of a window, in its own frames, within which frames attend.
SPANS = "spans"
UPDATE_PARTS = ("down", "up", "shift")  # a layer adds `up @ down @ x + shift` to its output


@dataclass(frozen=True)
class EncoderSpec:
    """Blocks are counted from 1."""

    name: str
    repository: str
    revision: str
    width: int
    mel_bins: int
    pool_after: int  # frames are averaged in pairs after this block, halving the work above it
    taps: tuple[int, ...]  # the blocks whose outputs the head hears
    float_blocks: tuple[int, ...]  # their last layer meets activations too large for int8
    int8: bool = True
    # A model's own changes to the published network: RESTING, SPANS and low-rank updates.
    changes: dict[str, Floats] = field(default_factory=dict, repr=False, compare=False)
    beside: "EncoderSpec | None" = None  # its features come first

    @property
    def parts(self) -> list["EncoderSpec"]:
        return [*(self.beside.parts if self.beside else []), self]

    def span(self, block: int) -> int | None:
        return int(self.changes[SPANS][block - 1]) if SPANS in self.changes else None

    def update(self, layer: str) -> list[Floats]:
        """Its UPDATE_PARTS, or nothing if it was not tuned."""
        names = (f"{layer}.{part}" for part in UPDATE_PARTS)
        return [self.changes[name].astype(np.float32) for name in names if name in self.changes]

    @cached_property
    def file_name(self) -> str:
        """The converted encoder's. Users' folders hold these names, so the text never changes."""
        described = (
            f"{GRAPH_VERSION}EncoderSpec(name={self.name!r}, repository={self.repository!r}, "
            f"revision={self.revision!r}, mel_bins={self.mel_bins}, pool_after={self.pool_after}, "
            f"taps={self.taps}, float_blocks={self.float_blocks})"
        )
        digest = hashlib.sha256(described.encode())
        for name in sorted(self.changes):
            digest.update(self.changes[name].tobytes())
        return f"encoder-{digest.hexdigest()[:12]}{'' if self.int8 else '-float'}.onnx"


SMALL = EncoderSpec(
    "small",
    "openai/whisper-small",
    "973afd24965f72e36ca33b3055d56a652f456b4d",
    width=768,
    mel_bins=80,
    pool_after=4,
    taps=(9, 12),
    float_blocks=(7,),
)
TURBO = EncoderSpec(
    "turbo",
    "openai/whisper-large-v3-turbo",
    "41f01f3fe87f28c78e2fbf8b568835947dd65ed9",
    width=1280,
    mel_bins=128,
    pool_after=4,
    taps=(24, 32),
    float_blocks=(21,),
)
ENCODERS = {spec.name: spec for spec in (SMALL, TURBO)}


class Encoder:
    def __init__(
        self,
        spec: EncoderSpec,
        folder: Path | None = None,
        device: str = "cpu",
        feature_cache: Path | None = None,
    ) -> None:
        # A GPU would hand int8 layers back to the CPU, and DirectML takes one call at a time.
        self.parts = [replace(p, int8=p.int8 and device == "cpu") for p in spec.parts]
        self._turn = nullcontext() if device == "cpu" else threading.Lock()
        self.feature_cache, provider = feature_cache, provider_of(device)
        self._sessions = {p: open_session(encoder_file(p, folder), provider) for p in self.parts}

    def __call__(self, samples: Floats) -> Floats:
        """Features, one row a frame, for up to 30 seconds of whole frames."""
        return np.hstack([self._cached(part, samples) for part in self.parts])

    def _cached(self, part: EncoderSpec, samples: Floats) -> Floats:
        if not self.feature_cache:
            return self._run(part, samples)
        key = hashlib.sha256(part.file_name.encode() + samples.tobytes()).hexdigest()
        path = self.feature_cache / f"{key[:32]}.npy"
        if not path.is_file():
            self.feature_cache.mkdir(parents=True, exist_ok=True)
            with tempfile.NamedTemporaryFile(dir=self.feature_cache, delete=False) as file:
                np.save(file, self._run(part, samples))
            os.replace(file.name, path)
        return np.load(path)

    def _run(self, part: EncoderSpec, samples: Floats) -> Floats:
        mel = log_mel(samples, part.mel_bins)
        with self._turn:
            return self._sessions[part].run(None, {"mel": mel[None]})[0][0]


def encoder_file(spec: EncoderSpec, folder: Path | None = None) -> Path:
    """The converted encoder. `folder` holds either that or Whisper's own weights."""
    folder = _chosen(folder)
    if folder and (folder / spec.file_name).is_file():
        return folder / spec.file_name
    target = cache_dir() / spec.file_name
    if not target.is_file():
        _convert(spec, weights_file(spec, folder), target)
    return target


def weights_file(spec: EncoderSpec, folder: Path | None = None) -> Path:
    folder = _chosen(folder)
    if folder and not (folder / WEIGHTS).is_file():
        raise SdrError(
            f"{folder} holds neither {spec.file_name} nor the {WEIGHTS} of {spec.repository}; "
            "fill it with `sdr model fetch`."
        )
    return folder / WEIGHTS if folder else _download(spec)


def _chosen(folder: Path | None) -> Path | None:
    named = folder or os.environ.get("SDR_ENCODER")
    return Path(named) if named else None


def _convert(spec: EncoderSpec, weights: Path, target: Path) -> None:
    from filelock import FileLock

    from sdr.acoustic.encoder_graph import build_encoder

    with FileLock(target.with_suffix(".lock")):
        if target.is_file():
            return
        print(f"Converting {spec.repository}, once.", file=sys.stderr)
        partial = target.with_suffix(".partial")
        partial.write_bytes(build_encoder(spec, weights).SerializeToString())
        partial.replace(target)


def _download(spec: EncoderSpec) -> Path:
    import huggingface_hub as hub

    cached = hub.try_to_load_from_cache(spec.repository, WEIGHTS, revision=spec.revision)
    if isinstance(cached, str):
        return Path(cached)
    try:
        # The download itself retries for a long time, so ask once, briefly, first.
        address = hub.hf_hub_url(spec.repository, WEIGHTS, revision=spec.revision)
        hub.get_hf_file_metadata(address, timeout=CONNECT_TIMEOUT)
        return Path(hub.hf_hub_download(spec.repository, WEIGHTS, revision=spec.revision))
    except Exception as error:  # each release of the client raises its own HTTP library's errors
        raise SdrError(
            f"Cannot download {spec.repository} from {hub.constants.ENDPOINT} "
            f"({type(error).__name__}): set HF_ENDPOINT to a mirror, or run `sdr model fetch DIR` "
            "on a connected PC and set SDR_ENCODER to a copy of DIR."
        ) from error
