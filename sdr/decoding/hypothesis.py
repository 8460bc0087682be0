"""One text that the second pass may be writing, and the scores of the tokens that may come next."""

import copy
import math
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Prefix as CommonPrefix

from sdr.acoustic.decoder_state import Prefix
from sdr.acoustic.vocabulary import Vocabulary
from sdr.common.arrays import Floats
from sdr.common.time import Frames
from sdr.decoding.guess import LONGEST_PAUSE, Guess
from sdr.decoding.prefix_scores import PrefixScorer
from sdr.decoding.token_sounds import Sounds, sounds_of

# Scores are in natural log.
HEARD_WEIGHT = 0.3  # of the prefix score, beside the decoder's
STRAYING_WEIGHT = 0.02  # and what is added to that for each unit of it that was lately lost
FORGETTING = 0.7  # of that loss, at each word
DISAGREEMENT = 1.0  # the cost of another character than one that the first pass is sure of
CHARACTER_BONUS = 0.7  # without it, a text would gain by leaving out what it finds hard
MOST_END_COST = 8.0  # in prefix score; whatever is left unsaid is decoded afresh
MOST_CANDIDATES, CANDIDATE_BEAM = 24, 8.0
PAUSE_WEIGHT = 0.02  # for punctuation: a frame of pause, times the characters since the last mark
LONGEST_CLAUSE = 30  # characters
CHARACTER_BYTES = 3
END = Sounds("", (), b"", ())


class Guide(NamedTuple):
    """What all of a window's hypotheses are scored by, beside the decoder."""

    vocabulary: Vocabulary
    scorer: PrefixScorer
    guess: Guess
    frames: list[Frames]  # where each set begins in the decoder's audio, and the last one ends


class Candidate(NamedTuple):
    token: int
    sounds: Sounds
    state: Floats  # of the prefix scorer, after the characters that it completes
    fit: float  # the prefix score, counting an unfinished character too
    chance: float  # by the decoder alone
    score: float


class Hypothesis:
    def __init__(self, guide: Guide, prefix: Prefix, first_set: int) -> None:
        """An empty text for the sets from `first_set` on."""
        self.guide, self.prefix = guide, prefix
        self.end = guide.vocabulary.number("endoftext")
        self.last = Candidate(self.end, END, guide.scorer.start(first_set), 0.0, 1.0, 0.0)
        self.before: Hypothesis | None = None
        self.score, self.tail = 0.0, ""  # its last two characters
        self.reached = first_set  # the first set that it does not account for
        self.strayed = 0.0  # prefix score lost over the last few words
        self._marks, self._clause = 2, 0  # marks in a row, so that none begins it; characters since

    def extended(self, chosen: Candidate) -> "Hypothesis":
        longer, sounds, count = copy.copy(self), chosen.sounds, len(chosen.sounds.text)
        longer.before, longer.last, longer.prefix = self, chosen, self.prefix.then(chosen.token)
        longer.tail, longer.reached = (self.tail + sounds.text)[-2:], int(chosen.state.argmax())
        if sounds.is_mark:
            longer._marks, longer._clause = self._marks + count, 0
        else:
            longer._marks, longer._clause = 0, self._clause + count
            longer.strayed *= FORGETTING if count else 1
            syllables = max(sum(map(bool, sounds.readings)), min(count, 1))
            longer.score += chosen.score + CHARACTER_BONUS * syllables
        longer.strayed += max(self.last.fit - chosen.fit, 0)
        return longer

    @property
    def _place(self) -> int:
        """The next character of the guess."""
        return self.guide.guess.place_of(self.reached)

    def draft(self, most: int) -> list[int]:
        """The tokens with which the first pass would go on."""
        place, rest = self._place, self.last.sounds.rest
        data = self.guide.guess.characters[place : place + 4 * most].encode()
        encode = self.guide.vocabulary.encode
        return encode(data[len(rest) :], most) if data.startswith(rest) else []

    def rivals(self, logits: Floats) -> list[Candidate]:
        """The candidates for the next token, best first: either all marks, or none.

        A mark costs no prefix score, so it would win wherever the decoder's word does not fit.
        Whether one comes next is therefore settled first, by the decoder and the pause.
        """
        vocabulary, _, guess, _ = self.guide
        place, logits = self._place, logits[: self.end + 1]
        logits = vocabulary.simplified(logits - logits.max())
        likely = np.flatnonzero(logits > -CANDIDATE_BEAM)
        likely = likely[np.argsort(-logits[likely])[:MOST_CANDIDATES]]
        always = [*self.draft(1), *vocabulary.encode(b","), self.end]
        tokens = list(dict.fromkeys(likely.tolist() + always))
        rest = self.last.sounds.rest
        marks, words = dict[int, tuple[Sounds, float]](), dict[int, tuple[Sounds, float]]()
        for token, logit in zip(tokens, logits[tokens].tolist(), strict=True):
            if token == self.end:
                words |= {} if rest else {token: (END, logit)}
            elif sounds := sounds_of(rest + vocabulary.texts[token]):
                (marks if sounds.is_mark else words)[token] = sounds, logit
        of_marks, of_words = (sum(math.exp(n) for _, n in c.values()) for c in (marks, words))
        pause = min(guess.pauses[place], LONGEST_PAUSE)
        of_marks *= math.exp(PAUSE_WEIGHT * pause * min(self._clause, LONGEST_CLAUSE))
        chosen = marks if not words or (of_marks > of_words and self._marks < 2) else words
        total = math.log(sum(math.exp(logit) for _, logit in chosen.values()) + 1e-300)
        rivals = [self._candidate(t, sounds, n - total) for t, (sounds, n) in chosen.items()]
        return sorted(rivals, key=lambda each: -each.score)

    def _candidate(self, token: int, sounds: Sounds, logit: float) -> Candidate:
        last, scorer = self.last, self.guide.scorer
        weight = HEARD_WEIGHT + STRAYING_WEIGHT * self.strayed
        if sounds is END:
            fit = scorer.at_end(last.state)
            cost = weight * min(last.fit - fit, MOST_END_COST)
            return Candidate(token, END, last.state, fit, math.exp(logit), logit - cost)
        state, fit = scorer.after(last.state, sounds)
        cost = 0 if sounds.is_mark else self._disagreement(sounds.text.encode() + sounds.rest)
        score = logit + weight * (fit - last.fit) - cost
        return Candidate(token, sounds, state, fit, math.exp(logit), score)

    def _disagreement(self, data: bytes) -> float:
        guess, place = self.guide.guess, self._place
        guessed = guess.characters[place : place + len(data)].encode()
        agreed = CommonPrefix.similarity(data, guessed)
        if agreed in (len(data), len(guessed)):
            return 0.0
        return DISAGREEMENT * guess.confidence[place + agreed // CHARACTER_BYTES] ** 2
