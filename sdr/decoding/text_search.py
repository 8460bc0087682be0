"""A narrow beam search for the decoder's text.

Hypotheses compete when they account for the same sets. Whenever the decoder must run, each is
continued by the first pass's characters as a draft (Leviathan et al., 2023). Where the search would
have chosen those anyway, it needs no further run.
"""

from typing import NamedTuple

import numpy as np

from sdr.acoustic.decoder import MOST_TOKENS
from sdr.acoustic.decoder_state import DecoderState, Prefix
from sdr.common.arrays import Floats
from sdr.common.batching import Task
from sdr.decoding.hypothesis import END, Candidate, Hypothesis
from sdr.decoding.token_sounds import Sounds

WIDTH, BEAM = 2, 2.0  # hypotheses, and natural log; a wider search gains nothing
DRAFT_TOKENS, RIVAL_DRAFT_TOKENS = 5, 2
# Prefix score, in natural log, that was lost over the last few tokens.
FITTING, LOST = 4.0, 20.0
UNSAID = 12.0  # the prefix score that ending here would cost, from which the rest is decoded too


class Step(NamedTuple):
    """A token of the text, and then its rivals."""

    sounds: list[Sounds]
    posteriors: Floats
    chances: list[float]  # by the decoder alone


class Written(NamedTuple):
    steps: list[Step]
    reached: int  # the first set that they do not account for


class TextSearch:
    def __init__(self, start: Hypothesis, decoder: DecoderState) -> None:
        self.decoder, self.logits = decoder, decoder.logits
        self.waiting, self.leader = [start], start
        self.rivals: dict[Prefix, list[Candidate]] = {}
        self.lags: dict[Prefix, float] = {}  # how far behind the best of its continuations fell
        self.best = np.full(len(start.last.state), -np.inf)  # score, at each set or past it

    def run(self) -> Task[Written]:
        """The steps that fit the sound."""
        while self.waiting:
            for text in (front := self._next_front()):
                if text.prefix not in self.logits:
                    wanted = self._wanted([*front[front.index(text) :], *self.waiting])
                    yield from self.decoder.read(wanted, text.guide.frames[text.reached])
                rivals = self.rivals[text.prefix] = text.rivals(self.logits[text.prefix])
                if not rivals or rivals[0].sounds is not END:
                    self._extend(text, rivals)
                elif text is front[0] and all(each.score <= text.score for each in self.waiting):
                    whole = text.last.fit - rivals[0].fit < UNSAID
                    return Written(self._steps(text), len(self.best) - 1 if whole else text.reached)
        text = self.leader
        while text.before and (text.strayed >= FITTING or text.last.sounds.rest):
            text = text.before
        return Written(self._steps(text), text.reached)

    def _next_front(self) -> list[Hypothesis]:
        """Takes those that have come least far, and keeps the best, less any that end alike."""
        place = min(map(_progress, self.waiting))
        rivals = sorted((t for t in self.waiting if _progress(t) == place), key=lambda t: -t.score)
        self.waiting = [text for text in self.waiting if _progress(text) != place]
        kept: dict[tuple[str, bytes], Hypothesis] = {}
        for text in rivals:
            lag, ending = self.best[text.reached] - text.score, (text.tail, text.last.sounds.rest)
            if lag <= BEAM and len(kept) < WIDTH and ending not in kept:
                kept[ending] = text
            else:
                self._drop(text, lag)
        return list(kept.values())

    def _drop(self, text: Hypothesis | None, lag: float) -> None:
        while text and lag < self.lags.get(text.prefix, np.inf):
            self.lags[text.prefix], text = lag, text.before

    def _wanted(self, texts: list[Hypothesis]) -> list[Prefix]:
        leader = max(texts, key=lambda text: text.score)
        return [
            text.prefix.then(*text.draft(DRAFT_TOKENS if text is leader else RIVAL_DRAFT_TOKENS))
            if text.prefix not in self.logits and text.score >= self.best[text.reached] - BEAM
            else text.prefix
            for text in texts
        ]

    def _extend(self, text: Hypothesis, rivals: list[Candidate]) -> None:
        if text.score >= self.best[text.reached] - 1e-9:
            self.leader = text
        if text.strayed > LOST or len(text.prefix.tokens) >= MOST_TOKENS - DRAFT_TOKENS - 1:
            return
        words = [rival for rival in rivals if rival.sounds is not END]
        for rival in words[: 1 if words and words[0].sounds.is_mark else WIDTH]:
            if rival.score >= words[0].score - BEAM:
                self.waiting.append(text.extended(rival))
        self.best[:] = -np.inf
        for each in self.waiting:
            passed = self.best[: each.reached + 1]
            np.maximum(passed, each.score, out=passed)

    def _steps(self, text: Hypothesis) -> list[Step]:
        steps = []
        while before := text.before:
            rivals = self.rivals[before.prefix]
            others = [rival for rival in rivals if rival is not text.last]
            lags = [
                self.lags.get(before.prefix.then(rival.token), rivals[0].score - rival.score)
                for rival in others
            ]
            weights = np.exp(-np.maximum([0, *lags], 0))
            ordered = text.last, *others
            sounds, chances = [r.sounds for r in ordered], [r.chance for r in ordered]
            steps.append(Step(sounds, weights / weights.sum(), chances))
            text = before
        return steps[::-1]


def _progress(text: Hypothesis) -> tuple[int, int]:
    return text.reached, len(text.last.sounds.rest)
