"""How well a growing text fits what the HMM heard.

This is the prefix score of hybrid CTC/attention decoding (Watanabe et al., 2017), with two
departures. It runs over confusion sets and not frames. And it keeps the best alignment only, with
each set's best arc scoring 0, so texts of different lengths compare and no bonus is needed.
"""

import numpy as np

from sdr.acoustic.confusions import UNHEARD, heard_as
from sdr.common.arrays import Floats, Ints
from sdr.common.compiled import compiled
from sdr.decoding.token_sounds import ANY_SYLLABLE, Sounds
from sdr.lattice.network import EMPTY, Network
from sdr.mandarin.syllables import TONES, unspell

OTHER_TONE = 0.15  # what is left of a syllable's score where another tone is sure
INSERTED, OMITTED = 1e-3, 5e-3  # chances of a syllable with no set, and of the reverse
FOREIGN = 0.1  # of a spoken set being part of a Latin word
DIGIT_SYLLABLES = 4  # at most, as in 百分之五; the 0 of 20 may have none
NUMERALS = unspell("ling2yi1er4liang3san1si4wu3liu4qi1ba1jiu3shi2bai3qian1wan4dian3fen1zhi1yao1")


class PrefixScorer:
    """A state is the best log score of the text so far ending at each boundary between sets."""

    def __init__(self, network: Network) -> None:
        table = network.dense()
        empty, toned = table[:, EMPTY], table[:, :EMPTY].reshape(len(table), -1, TONES)
        bases = toned @ np.ones(TONES, np.float32)
        best = np.maximum(bases.max(1), empty)
        self._bases = np.log(heard_as(bases) / best[:, None]).T
        self._toned, self._skipped = toned, np.log(np.minimum((empty + OMITTED) / best, 1))
        self._unsaid = np.r_[self._skipped[::-1].cumsum()[::-1], 0]
        self._foreign = np.log(FOREIGN * (1 - empty) + INSERTED)
        self._known = {ANY_SYLLABLE: self._bases.max(0)}

    def start(self, place: int) -> Floats:
        """The state of a text that begins at a set."""
        return np.where(np.arange(len(self._skipped) + 1) == place, 0, -np.inf)

    def _scores(self, readings: tuple[int, ...]) -> Floats:
        if readings not in self._known:
            self._known[readings] = _best_reading(self._bases, self._toned, np.array(readings))
        return self._known[readings]

    def after(self, state: Floats, sounds: Sounds) -> tuple[Floats, float]:
        """The state after a token's whole characters, and its score with an unfinished one too."""
        for character, readings in zip(sounds.text, sounds.readings, strict=True):
            if readings:
                state = _advance(state, self._scores(readings), self._skipped)
            elif character.isdigit():
                state = self._after_any(state, self._scores(NUMERALS), DIGIT_SYLLABLES)
        if letters := sum(c.isascii() and c.isalpha() for c in sounds.text):
            state = self._after_any(state, self._foreign, letters // 2 + 1)
        if not sounds.rest_readings:
            return state, float(state.max())
        return state, float(
            _advance(state, self._scores(sounds.rest_readings), self._skipped).max()
        )

    def _after_any(self, state: Floats, scores: Floats, most: int) -> Floats:
        """The state after up to `most` syllables."""
        best = state + np.log(FOREIGN)
        for _ in range(most):
            state = _advance(state, scores, self._skipped)
            best = np.maximum(best, state)
        return best

    def at_end(self, state: Floats) -> float:
        """The score of the text if it ends here."""
        return float((state + self._unsaid).max())


@compiled
def _best_reading(bases: Floats, toned: Floats, syllables: Ints) -> Floats:
    """For each set, the score of whichever of the syllables fits it best."""
    scores = np.full(len(toned), -np.inf)
    for syllable in syllables:
        base, tone = divmod(syllable, TONES)
        for place, heard in enumerate(toned[:, base]):
            if bases[base, place] > scores[place]:
                share = (heard[tone] + UNHEARD) / (heard.max() + UNHEARD)
                score = bases[base, place] + np.log(OTHER_TONE + (1 - OTHER_TONE) * share)
                scores[place] = max(scores[place], score)
    return scores


@compiled
def _advance(state: Floats, matched: Floats, skipped: Floats) -> Floats:
    after = state + np.log(INSERTED)
    reached = state[0]
    for place in range(len(matched)):
        after[place + 1] = max(after[place + 1], reached + matched[place])
        reached = max(state[place + 1], reached + skipped[place])
    return after
