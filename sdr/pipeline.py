"""One window of speech through a model: encoder, head, and the passes of decoding."""

import threading
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sdr.acoustic.decoder import Decoder, Request
from sdr.acoustic.decoder_state import DecoderState
from sdr.acoustic.encoder import Encoder
from sdr.audio.speech import Window
from sdr.common.arrays import Floats, Ints
from sdr.common.batching import Task, finish
from sdr.common.time import FRAME_RATE, Frames, Seconds, seconds
from sdr.decoding.first_pass import FirstPass
from sdr.decoding.names import plausible_names
from sdr.decoding.second_pass import search
from sdr.decoding.segments import Segments, find_segments
from sdr.decoding.settings import Settings
from sdr.lattice.chain import pack_lattice
from sdr.lattice.network import EMPTY, Network
from sdr.mandarin.syllables import TONES
from sdr.model import SYLLABLES, UNITS, WORDS, Model
from sdr.text.decoded import decoded_text
from sdr.text.mixing import Trust, mix
from sdr.text.respelling import respelled
from sdr.text.tokens import Token, tokens

LONG_WINDOW: Frames = 10 * FRAME_RATE  # from which the head does as well with no silence after it
SURELY_MANDARIN = 0.8  # the head's mean top posterior, from which the language is not checked
DECODER_TRUST = Trust(written=0.75, omitted=0.45)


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
        self._loading_encoder, self._loading_decoder = threading.Lock(), threading.Lock()
        self._loading_languages = threading.Lock()

    @cached_property
    def _encoder(self) -> Encoder:
        return Encoder(self.model.encoder, *self._encoder_options)

    @cached_property
    def _decoder(self) -> Decoder:
        return Decoder(self.model.encoder.whisper, self._encoder_options[0])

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

    @property
    def decoder(self) -> Decoder:
        with self._loading_decoder:
            return self._decoder

    def load(self) -> None:
        """Fetches and loads Whisper's networks now."""
        _ = self.encoder, self.model.has_second_pass and self.decoder

    def segments(self, window: Window) -> Segments:
        return self._segments(window, self._features(window))

    def hear(self, window: Window) -> Heard:
        return finish(self.hearing(window), self.serve)

    def serve(self, requests: Sequence[Request]) -> list[tuple[Floats, Floats]]:
        """Answers the requests of several tasks from `hearing`."""
        return self.decoder.run(requests)

    def hearing(self, window: Window, keep_lattice: bool = False) -> Task[Heard]:
        features = self._features(window)
        speech = seconds(len(window.frames[window.own]))
        segments = self._segments(window, features)
        count = len(segments.empty)
        if not count:
            return Heard(Network.join([]), [], None, speech, 0.0, 0.0)
        network, lattice = self.first_pass(segments)
        sure = (segments.syllables.reshape(count, -1, TONES) @ np.ones(TONES, "f4")).max(1).sum()
        packed = pack_lattice(lattice) if keep_lattice else None
        syllables = float((1 - segments.empty).sum())
        heard = Heard(network, tokens(network.sets), packed, speech, syllables, float(sure))
        if not (self.model.has_second_pass and heard.tokens):
            return heard
        # The decoder would write down the context that belongs to the neighbouring windows.
        features = features[np.r_[window.own, len(window.frames) : len(features)]]
        decoder = DecoderState(self.decoder, features)
        return (yield from self._second_pass(heard, segments, decoder, window.frames[window.own]))

    def _features(self, window: Window) -> Floats:
        if self.model.has_second_pass or len(window.frames) < LONG_WINDOW:
            return self.encoder.with_silence(window.samples)
        return self.encoder(window.samples)

    def _segments(self, window: Window, features: Floats) -> Segments:
        emissions = self.model.head(features[: len(window.frames)])
        return find_segments(emissions, window.frames, window.own)

    def _second_pass(
        self, heard: Heard, segments: Segments, decoder: DecoderState, frames: Ints
    ) -> Task[Heard]:
        network, unsure = heard.network, heard.sure < SURELY_MANDARIN * heard.syllables
        if unsure and (yield from decoder.hears_another_language()):
            network.sets["said"] = EMPTY
            return heard._replace(tokens=[], sure=0.0)
        names = plausible_names(self.model.names, network)
        steps = yield from search(decoder, network, frames, names)
        own = segments.syllables[np.searchsorted(segments.frames[:, 0], network.sets["start"])]
        text = decoded_text(steps, network, own, self.model.head.log_prior)
        network, written = mix(
            network, respelled(text, self.first_pass.words, names), DECODER_TRUST
        )
        return heard._replace(network=network, tokens=written)
