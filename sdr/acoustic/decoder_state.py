"""The decoder at work on one window, with the keys and values of what it has heard and read.

A run's time goes on bringing those and the weights from memory. So one run reads several prefixes,
as a tree under a mask (Miao et al., 2024), and may attend only to the audio near its place.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from sdr.acoustic.decoder import Decoder, Request
from sdr.acoustic.spec import HEAD_WIDTH
from sdr.common.arrays import Floats
from sdr.common.batching import Task
from sdr.common.time import FRAME_RATE, Frames

LEAST_MANDARIN = 0.1  # the chance that a window is in Mandarin; noisy Mandarin is seldom under 0.6
HIDDEN = np.float32(-1e9)  # added to the score of what may not be attended to
PIECE: Frames = 2 * FRAME_RATE  # of audio
BEHIND, AHEAD = 1, 2  # pieces
SPARE_SLOTS = 12


class Prefix(NamedTuple):
    """Tokens for the decoder to go on from."""

    tokens: tuple[int, ...]
    since: Frames = 0  # the audio before this is hidden from it

    def then(self, *tokens: int) -> "Prefix":
        return Prefix(self.tokens + tokens, self.since)

    @property
    def shorter(self) -> "Prefix":
        return Prefix(self.tokens[:-1], self.since)


class _Audio:
    """The pieces that are attended to. Their order is nothing to attention, so they take turns."""

    def __init__(self, decoder: Decoder, output: Floats) -> None:
        self.memory, self.output, whisper = decoder.memory, output, decoder.whisper
        self.reach = (BEHIND + 1 + AHEAD) * PIECE if whisper.attends_nearby else len(output)
        size, heads = min(len(output), self.reach + PIECE), whisper.width // HEAD_WIDTH
        self.keys = np.zeros((whisper.decoder_blocks, heads, size, HEAD_WIDTH), np.float32)
        self.values = np.zeros((whisper.decoder_blocks, heads, HEAD_WIDTH, size), np.float32)
        self.frames = np.full(size, -1)  # the one in each slot

    def move_to(self, frame: Frames) -> None:
        """The last piece always stays, since the decoder rests its attention on the silence."""
        size, count = len(self.frames), len(self.output)
        first = min(max(frame // PIECE - BEHIND, 0) * PIECE, count - size)
        near = np.arange(first, first + size - min(PIECE, size))
        wanted = np.r_[np.roll(near, first), count - size + len(near) : count]
        for start in range(0, size, PIECE):
            piece = slice(start, start + PIECE)
            if (self.frames[piece] != wanted[piece]).any():
                keys, values = self.memory.run(None, {"output": self.output[wanted[piece]]})
                self.keys[:, :, piece], self.values[..., piece] = keys, values
        self.frames = wanted


class DecoderState:
    """Its tasks yield what `Decoder.run` is to serve."""

    def __init__(self, decoder: Decoder, features: Floats) -> None:
        """The last columns of `features` are the output of the encoder's last block."""
        self.vocabulary, whisper = decoder.vocabulary, decoder.whisper
        self._audio = _Audio(decoder, features[:, -whisper.width :])
        self.logits: dict[Prefix, Floats] = {}  # of the token after each prefix that was read
        self._slots: dict[Prefix, int] = {}  # where each one's last token is in `_past`
        self._sees = np.zeros((0, 0), bool)  # by slot, the slots that it attends to
        heads = whisper.width // HEAD_WIDTH
        self._past = np.zeros((2 * whisper.decoder_blocks, heads, 0, HEAD_WIDTH), np.float32)

    def hears_another_language(self) -> Task[bool]:
        """By Whisper's own guess all through, which must be a sure one, since noise misleads it."""
        start = Prefix((self.vocabulary.number("startoftranscript"),))
        for frame in range(0, len(self._audio.output), self._audio.reach):
            self._slots.clear()
            yield from self.read([start], frame + BEHIND * PIECE)
            chances = np.exp(self.logits[start] - self.logits[start].max())
            total = chances[self.vocabulary.languages].sum()
            if chances[self.vocabulary.number("zh")] >= LEAST_MANDARIN * total:
                return False
        return True

    def read(self, prefixes: Iterable[Prefix], frame: Frames) -> Task[None]:
        """Adds these, and their own prefixes, to `logits`. One at least must be new.

        `frame` is where they have come to. The keys and values of all other tokens are dropped.
        """
        needed = _with_shorter(prefixes)
        new = [each for each in needed if each not in self._slots]
        self._slots = {each: self._slots[each] for each in needed if each in self._slots}
        if (missing := len(needed) - len(self._sees)) > 0:
            more = 0, missing + SPARE_SLOTS
            self._past = np.pad(self._past, ((0, 0), (0, 0), more, (0, 0)))
            self._sees = np.pad(self._sees, more)
        slots = sorted({*range(len(self._sees))} - {*self._slots.values()})[: len(new)]
        for each, slot in zip(new, slots, strict=True):
            self._sees[slot] = len(each.tokens) > 1 and self._sees[self._slots[each.shorter]]
            self._sees[slot, slot], self._slots[each] = True, slot
        sees = self._sees[slots]
        among_new = sees[:, slots]
        sees[:, slots] = False
        self._audio.move_to(frame)
        audio = self._audio
        text_mask = HIDDEN * ~np.c_[sees, among_new]
        audio_mask = HIDDEN * (audio.frames[:, None] < [each.since for each in new])
        logits, self._past[:, :, slots] = yield Request(
            np.array([each.tokens[-1] for each in new], np.int64),
            np.array([len(each.tokens) - 1 for each in new], np.int64),
            [*self._past, *audio.keys, *audio.values, text_mask, audio_mask],
        )
        self.logits.update(zip(new, logits.copy(), strict=True))  # not a view of the whole run


def _with_shorter(prefixes: Iterable[Prefix]) -> list[Prefix]:
    """Each of them and of their own prefixes once, with the shorter before the longer."""
    found: dict[Prefix, None] = {}
    for prefix in prefixes:
        chain = []
        while prefix.tokens and prefix not in found:
            chain.append(prefix)
            prefix = prefix.shorter
        found.update(dict.fromkeys(reversed(chain)))
    return list(found)
