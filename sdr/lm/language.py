"""A language model whose words can be spoken."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from sdr.common.arrays import Ints
from sdr.common.files import written_whole
from sdr.lm.lexicon import LONGEST_UNIT, Lexicon, pack
from sdr.lm.ngram import NgramModel
from sdr.mandarin.syllables import unspell


@dataclass(frozen=True)
class Language:
    ngram: NgramModel
    keys: Ints  # each word's syllables, packed

    @cached_property
    def lexicon(self) -> Lexicon:
        return Lexicon.of(self.keys)

    @cached_property
    def characters(self) -> Ints:
        """A row of code points for each word, padded with zeros."""
        texts = np.array(self.ngram.words, f"U{LONGEST_UNIT}")
        return texts.view(np.uint32).reshape(-1, LONGEST_UNIT)

    @classmethod
    def of_pinyin(cls, ngram: NgramModel) -> "Language":
        """The language of a model with words like `bei3jing1`. Its other words are never heard."""
        spellings = map(unspell, ngram.words)
        return cls(ngram, pack(s if len(s) <= LONGEST_UNIT else () for s in spellings))

    def save(self, path: Path) -> None:
        steps = np.diff(self.keys, prepend=0)
        with written_whole(path) as partial, partial.open("wb") as file:
            np.savez_compressed(file, allow_pickle=False, keys=steps, **self.ngram.arrays())

    @classmethod
    def load(cls, path: Path) -> "Language":
        ngram = NgramModel.load(path)
        with np.load(path) as arrays:
            keys = arrays["keys"].cumsum(dtype=np.int64)
        if len(keys) != len(ngram.words) or keys.min() < 0:
            raise ValueError("its spellings do not match its words")
        return cls(ngram, keys)
