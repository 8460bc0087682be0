"""The second pass's text so far, and the scores of the tokens that may come next."""

from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Prefix

from sdr.acoustic.vocabulary import Vocabulary
from sdr.common.arrays import Floats, Ints
from sdr.common.time import Frames
from sdr.decoding.prefix_scores import PrefixScorer
from sdr.decoding.token_sounds import Sounds, sounds_of
from sdr.lattice.network import EMPTY, NO_CHARACTER, Network

# Scores are in natural log.
HEARD_WEIGHT = 0.3  # of the prefix score, beside the decoder's
STRAYING_WEIGHT = 0.02  # and what is added to that for each unit of it that was lately lost
FORGETTING = 0.7  # of that loss, at each word
DISAGREEMENT = 1.0  # the cost of another character than one that the first pass is sure of
MOST_END_COST = 8.0  # in prefix score; whatever is left unsaid is decoded afresh
MOST_CANDIDATES, CANDIDATE_BEAM = 24, 8.0
DRAFT_PAUSE: Frames = 3  # between sets, from which the draft has a comma
LONGEST_PAUSE: Frames = 6  # a longer one makes punctuation no likelier
PAUSE_WEIGHT = 0.02  # for punctuation: a frame of pause, times the characters since the last mark
LONGEST_CLAUSE = 30  # characters
CHARACTER_BYTES = 3
END = Sounds("", (), b"", ())


class Guess(NamedTuple):
    """The first pass's transcript. A row a character."""

    sets: Ints
    characters: str
    confidence: list[float]
    pauses: list[Frames]  # before each, and after the last

    @classmethod
    def of(cls, network: Network) -> "Guess":
        written = (network.sets["said"] != EMPTY) & (network.sets["character"] != NO_CHARACTER)
        sets = network.sets[written]
        pauses = np.r_[0, sets["start"][1:] - sets["end"][:-1], LONGEST_PAUSE]
        characters = "".join(map(chr, sets["character"].tolist()))
        return cls(
            np.flatnonzero(written), characters, sets["confidence"].tolist(), pauses.tolist()
        )


class Candidate(NamedTuple):
    token: int
    sounds: Sounds
    state: Floats  # of the prefix scorer, after the characters that it completes
    fit: float  # the prefix score, counting an unfinished character too
    score: float


class Hypothesis:
    def __init__(self, vocabulary: Vocabulary, network: Network) -> None:
        self.vocabulary, self.sets = vocabulary, len(network)
        self.scorer, self.guess = PrefixScorer(network), Guess.of(network)
        self.end = vocabulary.number("endoftext")
        self.last = Candidate(self.end, END, self.scorer.start, 0.0, 0.0)
        self.reached = 0  # how many sets the text accounts for
        self.strayed = 0.0  # prefix score lost over the last few words
        self._place = 0  # the next character of the guess
        self._marks, self._clause = 2, 0  # marks in a row, so that none begins it; characters since

    def extend(self, chosen: Candidate) -> None:
        sounds, count = chosen.sounds, len(chosen.sounds.text)
        if sounds.is_mark:
            self._marks, self._clause = self._marks + count, 0
        else:
            self._marks, self._clause = 0, self._clause + count
            self.strayed *= FORGETTING if count else 1
        self.strayed += max(self.last.fit - chosen.fit, 0)
        self.last, self.reached = chosen, int(chosen.state.argmax())
        self._place = int(np.searchsorted(self.guess.sets, self.reached))

    def draft(self, most: int, commas: bool = True) -> list[int]:
        """The tokens with which the first pass would go on."""
        rest, (_, characters, _, pauses) = self.last.sounds.rest, self.guess
        places = range(self._place, min(self._place + 2 * most, len(characters)))
        text = "".join("," * (commas and pauses[n] >= DRAFT_PAUSE) + characters[n] for n in places)
        data = (text.removeprefix(",") if self._marks or rest else text).encode()
        return self.vocabulary.encode(data[len(rest) :], most) if data.startswith(rest) else []

    def rivals(self, logits: Floats) -> list[Candidate]:
        """The candidates for the next token, best first: either all marks, or none.

        A mark costs no prefix score, so it would win wherever the decoder's word does not fit.
        Whether one comes next is therefore settled first, by the decoder and the pause.
        """
        logits = self.vocabulary.simplified(logits[: self.end + 1] - logits[: self.end + 1].max())
        likely = np.flatnonzero(logits > -CANDIDATE_BEAM)
        likely = likely[np.argsort(-logits[likely])[:MOST_CANDIDATES]]
        always = [*self.draft(1, commas=False), *self.vocabulary.encode(b","), self.end]
        tokens = dict.fromkeys(likely.tolist() + always)
        marks, words = list[Candidate](), list[Candidate]()
        for each in filter(None, (self._candidate(t, float(logits[t])) for t in tokens)):
            (marks if each.sounds.is_mark and each.sounds is not END else words).append(each)
        of_marks, of_words = (np.exp(logits[[c.token for c in cs]]).sum() for cs in (marks, words))
        pause = min(self.guess.pauses[self._place], LONGEST_PAUSE)
        of_marks *= np.exp(PAUSE_WEIGHT * pause * min(self._clause, LONGEST_CLAUSE))
        chosen = marks if not words or (of_marks > of_words and self._marks < 2) else words
        return sorted(chosen, key=lambda each: -each.score)

    def _candidate(self, token: int, logit: float) -> Candidate | None:
        last, weight = self.last, HEARD_WEIGHT + STRAYING_WEIGHT * self.strayed
        if token == self.end:
            fit = self.scorer.at_end(last.state)
            score = logit - weight * min(last.fit - fit, MOST_END_COST)
            return None if last.sounds.rest else Candidate(token, END, last.state, fit, score)
        data = last.sounds.rest + self.vocabulary.texts[token]
        if not (sounds := sounds_of(data)):
            return None
        state, fit = self.scorer.after(last.state, sounds)
        cost = 0 if sounds.is_mark else self._disagreement(data)
        return Candidate(token, sounds, state, fit, logit + weight * (fit - last.fit) - cost)

    def _disagreement(self, data: bytes) -> float:
        guessed = self.guess.characters[self._place : self._place + len(data)].encode()
        agreed = Prefix.similarity(data, guessed)
        if agreed in (len(data), len(guessed)):
            return 0.0
        return DISAGREEMENT * self.guess.confidence[self._place + agreed // CHARACTER_BYTES] ** 2
