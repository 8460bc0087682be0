"""A back-off n-gram model as a trie in plain arrays."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sdr.common.arrays import Floats, Ints
from sdr.common.compiled import compiled
from sdr.lm.lexicon import bisect

START, END = "<s>", "</s>"
ROOT = 0
IMPOSSIBLE = -99 * np.log(10)  # ARPA's convention
STEP = 0.1  # natural-log precision of the packed form


class Level(NamedTuple):
    """The n-grams of one order, sorted by history and then by word."""

    history: Ints  # an n-gram of the level below
    word: Ints
    log_probability: Floats
    log_backoff: Floats


class Trie(NamedTuple):
    """Node 0 is the empty history, node 1 + w is word w, and longer n-grams follow in order."""

    word: Ints
    log_probability: Floats
    log_backoff: Floats
    children: Ints  # those of node n are children[n] to children[n + 1]
    suffix: Ints  # the longest shorter history that the model has


@dataclass(frozen=True)
class NgramModel:
    """A back-off n-gram model. All logarithms are natural."""

    words: list[str]
    levels: list[Level]

    @cached_property
    def trie(self) -> Trie:
        sizes = [1, *(len(level.word) for level in self.levels)]
        starts = np.cumsum([0, *sizes])
        parents = [level.history + start for level, start in zip(self.levels, starts, strict=False)]
        parent, word = np.concatenate([[0], *parents]), self._column("word", np.int32)
        children = np.r_[0, np.bincount(parent[1:], minlength=len(word)).cumsum()] + 1
        score, backoff = (self._column(name, np.float32) for name in Level._fields[2:])
        suffix = np.zeros(len(word), np.int32)
        trie = Trie(word, score, backoff, children.astype(np.int32), suffix)
        _link_suffixes(trie, parent)
        return trie

    def _column(self, name: str, dtype: type) -> np.ndarray:
        columns = [getattr(level, name) for level in self.levels]
        return np.concatenate([[0], *columns], dtype=dtype, casting="unsafe")

    def log_probability(self, sentence: list[str]) -> float:
        """The log probability of the words after the first."""
        numbers = {word: number for number, word in enumerate(self.words)}
        state, total = 1 + numbers[sentence[0]], 0.0
        for word in sentence[1:]:
            score, state = advance(self.trie, state, numbers[word])
            total += score
        return total

    def arrays(self) -> dict[str, np.ndarray]:
        """The packed form, which compresses to about three bytes an n-gram."""
        arrays = {"words": np.frombuffer("\n".join(self.words).encode(), np.uint8)}
        for order, level in enumerate(self.levels):
            steps = np.diff(level.history * len(self.words) + level.word, prepend=0)
            arrays[f"steps{order}"] = steps.astype("<i8").view(np.uint8).reshape(-1, 8).T.copy()
            scores = np.round(np.array([-level.log_probability, 2 - level.log_backoff]) / STEP)
            arrays[f"scores{order}"] = scores.clip(0, 255).astype(np.uint8)
        return arrays

    @classmethod
    def load(cls, path: Path) -> "NgramModel":
        with np.load(path) as arrays:
            words = arrays["words"].tobytes().decode().split("\n")
            levels, histories = list[Level](), 1
            while f"steps{len(levels)}" in arrays:
                steps = arrays[f"steps{len(levels)}"].T.copy().view("<i8").ravel()
                scores = arrays[f"scores{len(levels)}"] * np.float32(STEP)
                history, word = np.divmod(steps.cumsum(), len(words))
                # Compiled loops trust the trie, so a damaged one must stop here.
                ordered = (steps[1:] > 0).all() and ((history >= 0) & (history < histories)).all()
                if not ordered or scores.shape != (2, len(word)):
                    raise ValueError("its n-grams are out of order")
                levels.append(Level(history, word, -scores[0], 2 - scores[1]))
                histories = len(word)
        if not levels or len(levels[0].word) != len(words):
            raise ValueError("it lacks unigrams")
        return cls(words, levels)


@compiled
def _child(words: Ints, children: Ints, node: int, word: int) -> int:
    if node == ROOT:
        return 1 + word
    end = children[node + 1]
    low = bisect(words, children[node], end, word)
    return low if low < end and words[low] == word else -1


@compiled
def _link_suffixes(trie: Trie, parent: Ints) -> None:
    words, _, _, children, suffix = trie
    for node in range(children[1], len(words)):
        history = suffix[parent[node]]
        suffix[node] = _child(words, children, history, words[node])
        while suffix[node] < 0:
            history = suffix[history]
            suffix[node] = _child(words, children, history, words[node])


@compiled
def advance(trie: Trie, state: int, word: int) -> tuple[float, int]:
    """The word's log probability and the next state.

    A history that predicts nothing of its own is shortened at once and its back-off weight paid
    early, so that more paths meet.
    """
    words, log_probability, log_backoff, children, suffix = trie
    score, node = 0.0, _child(words, children, state, word)
    while node < 0:
        score += log_backoff[state]
        state = suffix[state]
        node = _child(words, children, state, word)
    score += log_probability[node]
    while node != ROOT and children[node] == children[node + 1]:
        score += log_backoff[node]
        node = suffix[node]
    return score, node
