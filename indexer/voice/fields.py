"""One field of a spoken form, and the values that an answer to it may mean."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from indexer.query.acceptor import Acceptor
from indexer.store import catalogue
from indexer.voice.dates import MissingYearError
from sdr.common.errors import SdrError
from sdr.grammar.graph import Graph, graph_of
from sdr.grammar.rules import Choice
from sdr.lattice.network import Network
from sdr.mandarin.words import cut_words
from sdr.text.tokens import tokens

# A value's misfit is how far its log score falls below that of the likeliest syllables. In clear
# speech another tone costs 3, a syllable left over 6, and an unlike syllable 8 to 11.
# These are the most that is allowed, beside the doubt (minus the log score) of those syllables.
ONE_VALUE, PER_LOG_VALUES = 8.0, 0.8  # for a list
STRICT = 5.5  # where each syllable matters, as in a date
NEW_WORDS = 2.8  # for a known value, if what was heard also makes sense as a new one
# Where a directory will settle it, noisy speech gets more room: so much for each nat of doubt
# beyond what clear speech has in a syllable.
PER_NOISE, CLEAR_DOUBT = 12.0, 0.6
MOST_ALTERNATIVES = 500

ValueScores = dict[str, float]  # possible values with their log scores, from the best's 0 down


def one_of(values: list[str]) -> Graph:
    return graph_of(Choice.of(*values))


@dataclass(frozen=True)
class Field:
    keywords: list[str]
    graph: Graph | None  # None for free text, which the n-gram models write
    meaning: Callable[[str], str] = str  # the value that a path's words stand for
    most_misfit: float | None = None  # by default, as for a list
    is_open: bool = False  # whether a value outside the graph is written as heard

    @property
    def takes_any_text(self) -> bool:
        return self.graph is None or self.is_open

    @cached_property
    def _acceptor(self) -> Acceptor:
        return Acceptor(self.graph)

    def values(self, name: str, network: Network, rescored: bool = False) -> ValueScores:
        """What an answer may mean. If nothing fits, an error asks for it again.

        `rescored` says that a directory will choose among the values.
        """
        as_heard = "".join(token.text for token in tokens(network.sets))
        paths = [] if self.graph is None else self._acceptor.recognise(network)
        doubt = -float(np.log(network.dense().max(1)).sum())
        noise = max(doubt - CLEAR_DOUBT * len(as_heard), 0)
        misfit = self._allowed_misfit(as_heard, len(paths)) + doubt + PER_NOISE * noise * rescored
        least = -doubt - misfit
        scores: ValueScores = {}
        for score, words, _ in paths:
            if not scores and score < least:
                break
            try:
                value = catalogue.checked({name: self.meaning("".join(words))})[name]
            except MissingYearError:
                if not scores:
                    raise
            except SdrError:  # such as 30 February
                continue
            else:
                scores.setdefault(value, score)
        if scores:
            best, kept = max(scores.values()), list(scores.items())[:MOST_ALTERNATIVES]
            return {value: score - best for value, score in kept}
        if self.takes_any_text:
            return {as_heard: 0.0}
        raise SdrError(f"That was not heard as a {name}; say it again.")

    def _allowed_misfit(self, as_heard: str, values: int) -> float:
        if self.is_open and sum(len(word) == 1 for word in cut_words(as_heard)) < 2:
            return NEW_WORDS
        # The more values there are, the likelier it is that one fits by chance.
        return self.most_misfit or ONE_VALUE - PER_LOG_VALUES * math.log(max(values, 1))
