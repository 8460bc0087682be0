"""One window of speech through a model: encoder, head, and the passes of decoding."""

import threading
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sdr.acoustic.encoder import Encoder
from sdr.audio.speech import Window
from sdr.common.time import Seconds, seconds
from sdr.decoding.first_pass import FirstPass
from sdr.decoding.segments import Segments, find_segments
from sdr.decoding.settings import Settings
from sdr.lattice.chain import pack_lattice
from sdr.lattice.network import Network
from sdr.mandarin.syllables import TONES
from sdr.model import SYLLABLES, UNITS, WORDS, Model
from sdr.text.tokens import Token, tokens


class Heard(NamedTuple):
    """What one window holds."""

    network: Network
    tokens: list[Token]
    lattice: bytes | None  # packed
    speech: Seconds
    syllables: float  # expected number
    sure: float  # and how many of them the head expects to have right


class Pipeline:
    """Threads may share one. Each part is loaded at its first use."""

    def __init__(
        self,
        model: Model,
        settings: Settings,
        folder: Path | None = None,
        device: str = "cpu",
        feature_cache: Path | None = None,
    ) -> None:
        self.model, self.settings = model, settings
        self._encoder_options = folder, device, feature_cache
        self._loading_encoder, self._loading_languages = threading.Lock(), threading.Lock()

    @cached_property
    def _encoder(self) -> Encoder:
        return Encoder(self.model.encoder, *self._encoder_options)

    @cached_property
    def _first_pass(self) -> FirstPass:
        units = self.model.language(UNITS if self.settings.fragments else SYLLABLES)
        words = self.model.language(WORDS)
        return FirstPass(units, words, self.model.head.log_prior, self.settings)

    @property
    def encoder(self) -> Encoder:
        with self._loading_encoder:
            return self._encoder

    @property
    def first_pass(self) -> FirstPass:
        with self._loading_languages:
            return self._first_pass

    def load(self) -> None:
        """Fetches and loads Whisper's networks now."""
        _ = self.encoder

    def segments(self, window: Window) -> Segments:
        emissions = self.model.head(self.encoder(window.samples))
        return find_segments(emissions, window.frames, window.own)

    def hear(self, window: Window, keep_lattice: bool = False) -> Heard:
        segments, speech = self.segments(window), seconds(len(window.frames[window.own]))
        count = len(segments.empty)
        if not count:
            return Heard(Network.join([]), [], None, speech, 0.0, 0.0)
        network, lattice = self.first_pass(segments)
        sure = (segments.syllables.reshape(count, -1, TONES) @ np.ones(TONES, "f4")).max(1).sum()
        packed = pack_lattice(lattice) if keep_lattice else None
        syllables = float((1 - segments.empty).sum())
        return Heard(network, tokens(network.sets), packed, speech, syllables, float(sure))
