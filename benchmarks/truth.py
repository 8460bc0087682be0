"""What was truly said in an archive's recordings, lined up with its confusion sets."""

import csv
from itertools import accumulate

import numpy as np
from rapidfuzz.distance import Levenshtein

from indexer.index import passage_arrays
from indexer.search.evidence import SAME_WORDS
from indexer.store import recordings
from sdr.lattice.network import EMPTY
from sdr.mandarin.pieces import read_pieces
from sdr.mandarin.syllables import TONES
from sdr.mandarin.words import cut_words

LEEWAY = 2  # syllables between a match and the true words, since the alignment is rough
USUAL_FORMS = dict(SAME_WORDS)


def read_utterances(path):
    """Each document's text, and its first speaker, from a table like utterances.tsv."""
    texts, speakers = {}, {}
    with open(path, encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE):
            name = row.get("document") or row["recording"]
            texts[name] = texts.get(name, "") + row["hanzi"]
            speakers.setdefault(name, row.get("speaker", name))
    return texts, speakers


def fitting_half(speakers):
    """The documents of the speakers at even places among the sorted names."""
    half = set(sorted(set(speakers.values()))[::2])
    return {document for document, speaker in speakers.items() if speaker in half}


class TrueText:
    """A text as it is spoken, one character a syllable, and cut into clauses and words."""

    def __init__(self, text):
        pieces = read_pieces(text)
        self.syllables = np.array([s for piece in pieces for s in piece.syllables], int)
        clauses = "".join(piece.spoken or " " for piece in pieces).split()
        self.clauses = [cut_words(clause) for clause in clauses]
        self.characters, self.bases = "".join(clauses), (self.syllables // TONES).tolist()
        self.usual = self.characters.translate(USUAL_FORMS)
        self.cuts = {0, *accumulate(len(word) for clause in self.clauses for word in clause)}

    def is_words(self, start, end):
        """Whether a stretch is whole words, lies inside one, or is too long for that to matter."""
        whole = start in self.cuts and end in self.cuts
        return whole or end - start > 3 or self.cuts.isdisjoint(range(start + 1, end))

    def holds(self, near, characters, bases):
        """Whether about there the sound was said, and as words, and as those characters."""
        size, found = len(characters), [False] * 3
        for start in range(max(near - LEEWAY, 0), near + LEEWAY + 1):
            written = self.usual.startswith(characters.translate(USUAL_FORMS), start)
            if written or self.bases[start : start + size] == bases:
                words = self.is_words(start, start + size)
                found = max(found, [True, words, words and written])
        return found


class AlignedArchive:
    """The passages of the recordings that have a true text."""

    def __init__(self, archive, texts):
        with archive.database.reading() as db:
            names, every = recordings.names(db), passage_arrays.load_all(db)
        self.texts = {n: TrueText(texts[name]) for n, name in names.items() if name in texts}
        self.arrays = every.only(every.passages[np.isin(every.recordings, list(self.texts))])
        self.names = np.array([names[number] for number in self.arrays.recordings.tolist()])
        # For each step, the true syllable that it stands for or is near, and whether it is that.
        self.places = np.zeros(len(every.stored_sets), int)
        self.paired = np.zeros(len(every.stored_sets), bool)
        for number, text in self.texts.items():
            bounds = self.arrays.bounds[self.arrays.recordings == number]
            if len(bounds):
                self._align(np.concatenate([np.arange(*row[:2]) for row in bounds]), text)

    def _align(self, steps, text):
        said = self.arrays.stored_sets["said"][steps]
        spoken = steps[said < EMPTY]
        heard = (said[said < EMPTY] // TONES).tolist()
        for edit, first, end, low, _ in Levenshtein.opcodes(heard, text.bases):
            paired = self.paired[spoken[first:end]] = edit in ("equal", "replace")
            self.places[spoken[first:end]] = low + np.arange(end - first) * paired
        self.places[steps] = np.maximum.accumulate(self.places[steps])
