"""What the network and the transcript say about each occurrence, for its confidence."""

from typing import NamedTuple

import numpy as np

from indexer.index.passage_arrays import PassageArrays, Steps
from indexer.query.pattern import Pattern
from indexer.query.terms import Plan
from indexer.search.matching import count_within
from indexer.search.word_costs import (
    LONGEST_WORD,
    UNLISTED,
    cheapest,
    cheapest_around,
    is_name,
    word_costs,
    word_table,
)
from sdr.common.arrays import Ints
from sdr.common.compiled import compiled
from sdr.common.time import FRAME_RATE
from sdr.lattice.network import EMPTY, Source

FITTING = 0.25  # the weight from which a syllable is one that the query asks for
NEIGHBOURS = LONGEST_WORD - 1  # characters on each side, which could share a word with a match
SCRIPT, PERSON = int(Source.SCRIPT), int(Source.PERSON)
# Characters that stand for one spoken word, as variant and usual form.
SAME_WORDS = tuple((ord(a), ord(b)) for a, b in ("两二", "幺一", "她他", "它他"))

EVIDENCE = np.dtype(
    [
        ("count", "f8"),  # expected
        ("syllables", "f8"),
        ("shortest", "i8"),  # syllables, in the term's shortest reading
        ("certainty", "f8"),  # of its passage
        ("said", "f8"),  # the share of its syllables that the transcript has
        ("sure", "f8"),  # the transcript's mean confidence there
        ("pause", "f8"),  # the longest time between the starts of two of its syllables, in seconds
        ("duration", "f8"),  # in seconds
        ("punctuated", "?"),  # whether the transcript has a mark inside it
        ("first_pass", "?"),  # whether no other text has been mixed in
        ("given", "?"),  # whether all of it is from a script or a person
        ("listed", "?"),  # whether the transcript's characters are one word of the dictionary
        ("name", "?"),  # and whether that is a name
        ("oddness", "f8"),  # their cost a character, if they are few enough to be a word
        ("straddle", "f8"),  # the cost of not cutting through a word at either end
        # The rest are for terms that were typed in characters.
        ("spelled", "?"),
        ("tones", "f8"),  # the share of its count that is left with the dictionary's tones
        ("written", "f8"),  # the share of its characters that the transcript has
        ("guessed", "f8"),  # and the first pass's
        ("rarity", "f8"),  # the cost of the term as a word
        ("rivalry", "f8"),  # how much more the sentence costs with it than as it was written
    ]
)


class _Terms(NamedTuple):
    nodes: Ints  # a row a term: its first and last
    spellings: Ints  # a row of code points each, padded with zeros
    first_spelling: Ints  # one more than there are terms


def gather(plan: Plan, arrays: PassageArrays, found: np.ndarray) -> np.ndarray:
    """A row of EVIDENCE for each OCCURRENCE."""
    texts = np.array([text for span in plan.spans for text in span.spellings] + [" "])
    terms = _Terms(
        plan.nodes,
        texts.view(np.uint32).reshape(len(texts), -1).astype(np.int64),
        np.cumsum([0, *(len(span.spellings) for span in plan.spans)]),
    )
    lengths = np.array([(len(term.bases), term.shortest) for term in plan.terms])[found["term"]]
    evidence = np.zeros(len(found), EVIDENCE)
    evidence["count"], evidence["certainty"] = found["count"], arrays.certainty[found["row"]]
    evidence["syllables"], evidence["shortest"] = lengths.T
    starts, ends = arrays.frames(found["first"], found["last"])
    evidence["duration"] = (ends - starts) / FRAME_RATE
    reach = arrays.bounds[:, [0, 2]]
    reach[:, 1] = np.minimum(reach[:, 1], arrays.bounds[:, 1] + plan.run_on)
    sets, table = arrays.stored_sets, word_table()
    _of_sounds(evidence, found, terms, arrays.steps, sets, arrays.origins, plan.pattern, plan.toned)
    _of_characters(evidence, found, terms, sets, reach, table)
    return evidence


@compiled
def _fits(pattern: Pattern, low: int, high: int, syllable: int) -> bool:
    for edge in range(len(pattern.source)):
        own = pattern.source[edge] >= low and pattern.target[edge] <= high
        if own and pattern.weights[min(syllable, EMPTY), edge] >= FITTING:
            return True
    return False


@compiled
def _of_sounds(
    evidence: np.ndarray,
    found: np.ndarray,
    terms: _Terms,
    steps: Steps,
    sets: np.ndarray,
    origins: Ints,
    pattern: Pattern,
    toned: Pattern,
) -> None:
    for place in range(len(found)):
        own, first, last = evidence[place], found[place]["first"], found[place]["last"]
        term = found[place]["term"]
        low, high = terms.nodes[term]
        spoken = said = given = began = 0
        own["first_pass"] = True
        for step in range(first, last + 1):
            each = sets[step]
            given += each["source"] == SCRIPT or each["source"] == PERSON
            own["first_pass"] &= each["source"] == 0
            if each["said"] < EMPTY:
                start = origins[step] + each["start"]
                if spoken:
                    own["pause"] = max(own["pause"], (start - began) / FRAME_RATE)
                    own["punctuated"] |= each["opens"] > 0
                said += _fits(pattern, low, high, each["said"])
                own["sure"] += each["confidence"] / 255
                spoken, began = spoken + 1, start
        # Other readings may be shorter than the likeliest, and those of a grammar much longer.
        size = own["syllables"] = max(own["shortest"], min(own["syllables"], spoken), said)
        own["said"] = said / max(size, spoken)
        own["sure"] /= max(spoken, 1)
        own["given"] = given > last - first
        own["spelled"] = terms.first_spelling[term + 1] > terms.first_spelling[term]
        if own["spelled"]:
            toneless = max(count_within(steps, first, last, pattern, low, high), 1e-300)
            own["tones"] = count_within(steps, first, last, toned, low, high) / toneless


@compiled
def _usual(character: int) -> int:
    for variant, usual in SAME_WORDS:
        if character == variant:
            return usual
    return character


@compiled
def _shared(text: Ints, spelling: Ints) -> float:
    """The length of their longest common subsequence, as a share of the longer."""
    lengths = np.zeros(len(spelling) + 1, np.int64)
    for character in text:
        diagonal = 0
        for place in range(len(spelling)):
            longer = diagonal + (_usual(character) == _usual(spelling[place]))
            diagonal = lengths[place + 1]
            lengths[place + 1] = max(longer, diagonal, lengths[place])
    return lengths[-1] / max(len(text), len(spelling))


@compiled
def _in_context(sets: np.ndarray, first: int, last: int, reach: Ints) -> tuple[Ints, Ints, Ints]:
    """The transcript's characters before, in and after some steps, within their clause."""
    before, after = np.zeros(NEIGHBOURS, np.int64), np.zeros(NEIGHBOURS, np.int64)
    inside, size = np.zeros(last + 1 - first, np.int64), 0
    for step in range(first, last + 1):
        inside[size] = sets[step]["character"]
        size += sets[step]["said"] < EMPTY
    step, free = first, NEIGHBOURS
    while free and step > reach[0] and not sets[step]["opens"]:
        step -= 1
        before[free - 1] = sets[step]["character"]
        free -= sets[step]["said"] < EMPTY
    step, taken = last + 1, 0
    while taken < NEIGHBOURS and step < reach[1] and not sets[step]["opens"]:
        after[taken] = sets[step]["character"]
        taken += sets[step]["said"] < EMPTY
        step += 1
    return before[free:], inside[:size], after[:taken]


@compiled
def _of_characters(
    evidence: np.ndarray,
    found: np.ndarray,
    terms: _Terms,
    sets: np.ndarray,
    reach: Ints,
    table: Ints,
) -> None:
    for place in range(len(found)):
        own, first, last = evidence[place], found[place]["first"], found[place]["last"]
        term = found[place]["term"]
        before, text, after = _in_context(sets, first, last, reach[found[place]["row"]])
        spelling = text[:0]
        if own["spelled"]:
            guesses = sets[first : last + 1]
            guess = np.array([np.int64(each["guess"]) for each in guesses if each["guess"] > 255])
            for row in terms.spellings[terms.first_spelling[term] : terms.first_spelling[term + 1]]:
                typed = row[: np.count_nonzero(row)]
                own["guessed"] = max(own["guessed"], _shared(guess, typed))
                share = _shared(text, typed)
                if share > own["written"] or not len(spelling):
                    own["written"], spelling = share, typed
        own["rarity"] = UNLISTED
        if max(len(text), own["syllables"]) > LONGEST_WORD or not len(text):
            continue
        start, end = len(before), len(before) + len(text)
        costs = word_costs(table, np.concatenate((before, text, after)))
        as_written = cheapest(costs, 0, len(costs))
        own["listed"] = costs[start, len(text)] < UNLISTED
        own["name"] = is_name(table, text)
        alone = cheapest(costs, start, end)
        own["oddness"] = alone / len(text)
        own["straddle"] = cheapest_around(costs, start, end, alone) - as_written
        if own["spelled"]:
            costs = word_costs(table, np.concatenate((before, spelling, after)))
            end = start + len(spelling)
            own["rarity"] = min(cheapest(costs, start, end), UNLISTED)
            own["rivalry"] = cheapest_around(costs, start, end, own["rarity"]) - as_written
