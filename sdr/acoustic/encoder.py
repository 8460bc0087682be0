"""Whisper's encoder on ONNX Runtime."""

import hashlib
import threading
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

import numpy as np

from sdr.acoustic.fetching import converted
from sdr.acoustic.mel import log_mel
from sdr.acoustic.spec import EncoderSpec
from sdr.common.arrays import Floats
from sdr.common.files import written_whole
from sdr.common.runtime import open_session, provider_of
from sdr.common.time import FRAME_RATE, FRAME_SAMPLES, SAMPLE_RATE, Frames

# Whisper was trained with silence after the speech. Without it, the decoder stops early, and the
# head gets twice as many single words wrong. A tuned encoder has learned to do without.
SILENCE: Frames = 2 * FRAME_RATE
MOST_SAMPLES = 30 * SAMPLE_RATE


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

    def with_silence(self, samples: Floats) -> Floats:
        """The same, with further rows for the silence that Whisper expects."""
        silence = SILENCE * FRAME_SAMPLES * self.parts[-1].suits_decoder
        return self(np.pad(samples, (0, silence))[:MOST_SAMPLES])

    def _cached(self, part: EncoderSpec, samples: Floats) -> Floats:
        if not self.feature_cache:
            return self._run(part, samples)
        key = hashlib.sha256(part.file_name.encode() + samples.tobytes()).hexdigest()
        path = self.feature_cache / f"{key[:32]}.npy"
        if not path.is_file():
            self.feature_cache.mkdir(parents=True, exist_ok=True)
            with written_whole(path) as partial, partial.open("wb") as file:
                np.save(file, self._run(part, samples))
        return np.load(path)

    def _run(self, part: EncoderSpec, samples: Floats) -> Floats:
        mel = log_mel(samples, part.whisper.mel_bins)
        with self._turn:
            return self._sessions[part].run(None, {"mel": mel[None]})[0][0]


def encoder_file(spec: EncoderSpec, folder: Path | None = None) -> Path:
    """The converted encoder. `folder` holds either that or Whisper's own weights."""

    def build() -> bytes:
        from sdr.acoustic.encoder_graph import build_encoder

        return build_encoder(spec, folder).SerializeToString()

    return converted(spec.file_name, folder, build)
