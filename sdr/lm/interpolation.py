"""Mixes two n-gram models into one back-off model."""

import numpy as np

from sdr.common.arrays import Floats, Ints
from sdr.lm.ngram import IMPOSSIBLE, Level, NgramModel


def widened(model: NgramModel, words: list[str]) -> NgramModel:
    """The model with more words, to which it gives no probability."""
    known, added = len(model.words), len(words)
    first = model.levels[0]
    unigrams = Level(
        np.zeros(known + added, np.int64),
        np.arange(known + added),
        np.r_[first.log_probability, np.full(added, IMPOSSIBLE)],
        np.r_[first.log_backoff, np.zeros(added)],
    )
    return NgramModel([*model.words, *words], [unigrams, *model.levels[1:]])


def _grams(model: NgramModel, order: int) -> Ints:
    """A row for each of its n-grams of one order."""
    grams = np.zeros((1, 0), np.int64)
    for level in model.levels[:order]:
        grams = np.c_[grams[level.history], level.word]
    return grams if order <= len(model.levels) else np.zeros((0, order), np.int64)


def _find(model: NgramModel, grams: Ints) -> Ints:
    """Each n-gram's place in its level, or -1."""
    places, size = grams[:, 0], len(model.words)
    for level, word in zip(model.levels[1:], grams.T[1:], strict=False):
        keys, wanted = np.r_[level.history * size + level.word, -1], places * size + word
        found = np.searchsorted(keys[:-1], wanted)
        places = np.where((keys[found] == wanted) & (places >= 0), found, -1)
    return places


def log_probabilities(model: NgramModel, grams: Ints) -> Floats:
    """The log probability of each row's last word, given the others."""
    grams = grams[:, -len(model.levels) :]
    order, places = grams.shape[1], _find(model, grams)
    listed = np.r_[model.levels[order - 1].log_probability, 0][places]
    if order == 1:
        return listed
    backoff = np.r_[model.levels[order - 2].log_backoff, 0][_find(model, grams[:, :-1])]
    return np.where(places >= 0, listed, backoff + log_probabilities(model, grams[:, 1:]))


def interpolate(base: NgramModel, topic: NgramModel, share: float) -> NgramModel:
    """A mixture of two models of the same words: exact for listed n-grams, else backed off."""
    mixed, size = NgramModel(base.words, []), len(base.words)
    for order in range(1, max(len(base.levels), len(topic.levels)) + 1):
        grams = np.r_[_grams(base, order), _grams(topic, order)]
        history = _find(mixed, grams[:, :-1]) if order > 1 else np.zeros(len(grams), np.int64)
        _, distinct = np.unique(history * size + grams[:, -1], return_index=True)
        grams, history = grams[distinct], history[distinct]
        first, second = (np.exp(log_probabilities(model, grams)) for model in (base, topic))
        probability = (1 - share) * first + share * second + np.exp(IMPOSSIBLE)
        if order > 1:
            backoff = mixed.levels[-1].log_backoff
            below = np.exp(log_probabilities(mixed, grams[:, 1:]))
            left, lower = (1 - np.bincount(history, p, len(backoff)) for p in (probability, below))
            backoff[:] = np.log(np.maximum(left, 1e-4) / np.maximum(lower, 1e-4))
        mixed.levels.append(Level(history, grams[:, -1], np.log(probability), np.zeros(len(grams))))
    return mixed
