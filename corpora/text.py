"""Text into fragments and language models."""

import re
from array import array
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from tqdm import tqdm

from sdr.common.arrays import Ints
from sdr.common.errors import SdrError
from sdr.common.tables import read_file
from sdr.lm.fragments import SYLLABLE_KEYS
from sdr.lm.kneser_ney import estimate
from sdr.lm.language import Language
from sdr.lm.lexicon import BREAK, LONGEST_UNIT, Lexicon, maximum_match, pack, unpack
from sdr.mandarin import words as dictionary
from sdr.mandarin.hanzi import HANZI_RUN, character_readings, read_hanzi, spoken_form
from sdr.mandarin.syllables import spell

LARGE_TEXT = 2_000_000  # tokens; above this, n-grams seen once or twice are cut
WORD_LIST_SHARE = 0.4  # of the word model's unigram probability
RAREST_LISTED_WORD = 3  # jieba's count

Word = tuple[str, tuple[int | None, ...]]


@dataclass(frozen=True)
class Text:
    words: list[Word]
    tokens: Ints  # into `words`, with BREAK at punctuation
    documents: Ints  # where each begins in `tokens`
    names: int = 0  # the last so many documents are each a name, kept as one word

    def part(self, documents: Ints) -> "Text":
        """The text of those documents that are flagged."""
        sizes = np.diff(self.documents, append=len(self.tokens))
        starts, names = (
            np.r_[0, sizes[documents].cumsum()[:-1]],
            documents[len(sizes) - self.names :],
        )
        return Text(self.words, self.tokens[np.repeat(documents, sizes)], starts, int(names.sum()))

    def syllables(self) -> tuple[Ints, Ints]:
        """The stream of syllables and breaks, and where each document begins in it."""
        rows = np.r_[unpack(keys_of(self.words)), [[BREAK] * LONGEST_UNIT]].astype(np.int16)
        rows = rows[self.tokens]
        spoken = (rows >= 0) | (np.arange(LONGEST_UNIT) == 0)
        return rows[spoken], np.r_[0, spoken.sum(1).cumsum()][self.documents]


def keys_of(words: Iterable[Word]) -> Ints:
    return pack([s for s in reading if s is not None] for _, reading in words)


def _parts(word: str) -> list[str]:
    return [word[i : i + LONGEST_UNIT] for i in range(0, len(word), LONGEST_UNIT)]


def cut_words(clause: str) -> Iterator[str]:
    return (part for word in dictionary.cut_words(clause) for part in _parts(word))


def read_texts(
    paths: Iterable[Path],
    encoding: str = "utf-8",
    more: Iterable[str] = (),
    omit: Iterable[str] = (),
    names: Sequence[str] = (),
) -> Text:
    """The words of files with one document a line. A sentence counts once, unless in `omit`."""
    lines = [line for path in paths for line in read_file(path, encoding).split("\n")] + list(more)
    seen = {"".join(clauses) for text in omit for clauses in _sentences(text)}
    numbers: dict[str, int] = {}
    tokens, documents = array("i"), []
    for line in tqdm(lines, "Reading text", unit=" lines", mininterval=1):
        begin = len(tokens)
        for clauses in _sentences(line):
            if (sentence := "".join(clauses)) not in seen:
                seen.add(sentence)
                for clause in clauses:
                    tokens.extend(numbers.setdefault(w, len(numbers)) for w in cut_words(clause))
                    tokens.append(BREAK)
        if len(tokens) > begin:
            documents.append(begin)
    runs = [run for name in names for run in HANZI_RUN.findall(spoken_form(name))]
    for run in runs:
        documents.append(len(tokens))
        tokens.extend([*(numbers.setdefault(part, len(numbers)) for part in _parts(run)), BREAK])
    words = [(word, read_hanzi(word)) for word in numbers]
    stream = np.array(tokens, np.int32)
    stream[np.array([None in reading for _, reading in words] + [True])[stream]] = BREAK
    if (stream == BREAK).all():
        raise SdrError("The text holds no Chinese.")
    return Text(words, stream, np.array(documents), len(runs))


def _sentences(line: str) -> list[list[str]]:
    return [HANZI_RUN.findall(sentence) for sentence in re.split("[。!?]", spoken_form(line))]


def without_breaks(tokens: Ints, documents: Ints) -> tuple[Ints, Ints]:
    """Tokens and documents with no punctuation, which speech does not have."""
    spoken = tokens != BREAK
    return tokens[spoken], np.r_[0, spoken.cumsum()][documents]


def unit_language(stream: Ints, documents: Ints, fragments: Ints) -> Language:
    """A trigram model over every syllable and the given fragments."""
    keys = np.concatenate([SYLLABLE_KEYS, fragments])
    units, places = maximum_match(stream, *Lexicon.of(keys))
    names = [spell(row[row >= 0], "") for row in unpack(keys)]
    tokens, starts = without_breaks(units, np.searchsorted(places, documents))
    fewest = (1, 3) if len(tokens) > LARGE_TEXT else (1, 1)
    return Language.of_pinyin(estimate(tokens, starts, names, fewest))


def word_language(text: Text, rarest_listed: int = RAREST_LISTED_WORD) -> Language:
    """A trigram model over the text's words, jieba's word list and each reading of a character."""
    prior: dict[Word, float] = dict.fromkeys(text.words, 1.0)
    for line in dictionary.dictionary_file().read_text("utf-8").splitlines():
        word, count = line.split()[0], float(line.split()[1])
        usable = count >= rarest_listed and len(word) <= LONGEST_UNIT and HANZI_RUN.fullmatch(word)
        if usable and spoken_form(word) == word:
            prior[word, read_hanzi(word)] = count
    for (word, _), count in list(prior.items()):
        if len(word) == 1:
            for syllable in character_readings(word):
                prior.setdefault((word, (syllable,)), count / 30)
    words = [word for word in prior if None not in word[1]]
    keys = keys_of(words)
    order = np.argsort(keys, kind="stable")  # sorted spellings compress well
    numbers = {words[i]: place for place, i in enumerate(order)}
    renumbered = np.array([numbers.get(word, BREAK) for word in text.words] + [BREAK])[text.tokens]
    tokens, starts = without_breaks(renumbered, text.documents)
    ngram = estimate(
        tokens,
        starts,
        [word for word, _ in numbers],
        (1, 3) if len(tokens) > LARGE_TEXT else (1, 1),
        np.array([prior[word] for word in numbers]) ** 0.9,
        WORD_LIST_SHARE,
    )
    return Language(ngram, np.r_[keys[order], 0, 0])
