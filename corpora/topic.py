"""Adapts the language models to a topic: new fragments and words, and an interpolated model."""

from dataclasses import dataclass

import numpy as np

from corpora.text import Text, keys_of, without_breaks
from sdr.common.arrays import Floats, Ints
from sdr.lattice.network import spell_key
from sdr.lm.fragments import mine_fragments
from sdr.lm.interpolation import interpolate, log_probabilities, widened
from sdr.lm.kneser_ney import estimate
from sdr.lm.language import Language
from sdr.lm.lexicon import BREAK, Lexicon, maximum_match
from sdr.lm.ngram import END, START, NgramModel
from sdr.model import UNITS, WORDS, Model

NEW_FRAGMENTS = 300
SHARES = (0.05, 0.1, 0.2, 0.35, 0.5)  # at most half, so that other speech is still understood
HELD_BACK = 5  # one document in this many


@dataclass(frozen=True)
class TopicResult:
    languages: dict[str, Language]
    before: float  # perplexity of the held-back text, a syllable
    after: float
    held_back: bool  # or else, for names alone, the perplexities are of the input itself


def _estimated(tokens: Ints, documents: Ints, base: NgramModel) -> NgramModel:
    """A model of the tokens over the words of `base`, whose own sentence marks stay unused."""
    prior = np.exp(base.levels[0].log_probability)
    return estimate(tokens, documents, base.words, (1, 1), prior, 0.2)


def _mixed(base: NgramModel, tokens: Ints, documents: Ints, share: float) -> NgramModel:
    topic = _estimated(tokens, documents, base)
    return interpolate(widened(base, [f"{START}topic", f"{END}topic"]), topic, share)


def _probabilities(model: NgramModel, tokens: Ints) -> Floats:
    padded = np.r_[tokens[:1], tokens[:1], tokens]
    return np.exp(log_probabilities(model, np.lib.stride_tricks.sliding_window_view(padded, 3)))


def _units(text: Text, keys: Ints) -> tuple[Ints, Ints]:
    stream, documents = text.syllables()
    units, places = maximum_match(stream, *Lexicon.of(keys))
    return without_breaks(units.astype(np.int64), np.searchsorted(places, documents))


def _new_keys(text: Text, known: Ints) -> Ints:
    tokens = text.tokens[
        np.r_[text.documents, len(text.tokens)][len(text.documents) - text.names] :
    ]
    named = keys_of(text.words[token] for token in tokens[tokens != BREAK])
    return np.setdiff1d(np.r_[mine_fragments(*text.syllables(), count=NEW_FRAGMENTS), named], known)


def _widened_units(units: Language, text: Text) -> Language:
    new = _new_keys(text, units.keys)
    return Language(widened(units.ngram, [spell_key(key) for key in new]), np.r_[units.keys, new])


def _check(units: Language, text: Text) -> tuple[float, float, float]:
    """The best share, and the perplexities, on documents that are held back."""
    numbers = np.arange(len(text.documents))
    back = (numbers % HELD_BACK == 0) & (numbers < len(numbers) - text.names)
    learning, held = text.part(~back), text.part(back)
    wider = _widened_units(units, learning)
    topic = _estimated(*_units(learning, wider.keys), wider.ngram)
    tokens, syllables = _units(held, wider.keys)[0], (held.syllables()[0] != BREAK).sum()
    general, own = (_probabilities(model, tokens) for model in (wider.ngram, topic))
    after, share = min((-np.log((1 - s) * general + s * own).sum(), s) for s in SHARES)
    before = -np.log(_probabilities(units.ngram, _units(held, units.keys)[0])).sum()
    return share, float(np.exp(before / syllables)), float(np.exp(after / syllables))


def adapt_topic(model: Model, text: Text) -> TopicResult:
    held_back = len(text.documents) - text.names > 1
    units, words = model.language(UNITS), model.language(WORDS)
    share, before, after = _check(units, text) if held_back else (SHARES[0], 0, 0)
    wider = _widened_units(units, text)
    mixed = _mixed(wider.ngram, *_units(text, wider.keys), share)
    if not held_back:
        size = (text.syllables()[0] != BREAK).sum()
        pairs = (units.ngram, units.keys), (mixed, wider.keys)
        before, after = (
            np.exp(-np.log(_probabilities(m, _units(text, k)[0])).sum() / size) for m, k in pairs
        )
    numbers = {
        word: n for n, word in enumerate(zip(words.ngram.words, words.keys.tolist(), strict=True))
    }
    spelled = list(zip((word for word, _ in text.words), keys_of(text.words).tolist(), strict=True))
    new = [word for word in spelled if word not in numbers]
    numbers |= {word: n for n, word in enumerate(new, len(words.keys))}
    tokens = np.array([numbers[word] for word in spelled] + [BREAK])[text.tokens]
    base = widened(words.ngram, [word for word, _ in new])
    word_keys = np.r_[words.keys, np.array([key for _, key in new], np.int64), 0, 0]
    languages = {
        UNITS: Language(mixed, np.r_[wider.keys, 0, 0]),
        WORDS: Language(_mixed(base, *without_breaks(tokens, text.documents), share), word_keys),
    }
    return TopicResult(languages, float(before), float(after), held_back)
