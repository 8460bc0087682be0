"""Simulated archives: real and generated text, spoken in the sets that real speech gave."""

import shutil
from unittest.mock import patch

import numba
import numpy as np

from benchmarks.common import CONDITIONS, collection
from benchmarks.truth import AlignedArchive, read_utterances
from corpora.text import read_texts
from indexer import Archive
from indexer.index import merging
from indexer.store import token_coding, tracks
from indexer.store.recordings import Recording
from indexer.store.shards import POSTINGS_EVERY
from sdr.common.time import FRAME_RATE
from sdr.lattice.lattice import ranges
from sdr.lattice.network import CROSSING, EMPTY, Network
from sdr.lm.lexicon import BREAK, unpack
from sdr.lm.ngram import ROOT, advance
from sdr.mandarin.syllables import BASES, TONES
from sdr.model import WORDS, Model
from sdr.text.transcription import Track

BLOCK, BLOCKS_AN_HOUR = 100, 144  # syllables of running text; four syllables a second


class Confusions:
    """A real archive's sets, filed under the toneless syllable that was truly said."""

    def __init__(self, archive, truth):
        aligned = AlignedArchive(archive, truth)
        bounds, numbers = (
            aligned.arrays.bounds,
            list(dict.fromkeys(aligned.arrays.recordings.tolist())),
        )
        self.network = Network.join([archive.network(number) for number in numbers])
        self.true_syllables = np.full(len(self.network), EMPTY)  # for sets that stand for none
        self.true_characters = np.zeros(len(self.network), int)
        owners = np.repeat(aligned.arrays.recordings, bounds[:, 1] - bounds[:, 0])
        steps = ranges(bounds[:, 0], bounds[:, 1] - bounds[:, 0])
        for number in numbers:
            own, text = (owners == number) & aligned.paired[steps], aligned.texts[number]
            self.true_syllables[own] = text.syllables[aligned.places[steps[own]]]
            self.true_characters[own] = code_points(text.characters)[aligned.places[steps[own]]]
        bases = self.true_syllables // TONES
        self.order, self.counts = np.argsort(bases), np.bincount(bases, minlength=len(BASES) + 1)
        self.starts, self.offsets = self.counts.cumsum() - self.counts, self.network.offsets
        self.spurious = self.counts[-1] / self.counts[:-1].sum()

    def network_of(self, syllables, characters, rng):
        """Each set is as right or wrong about the tone and the character as it really was."""
        extra = np.flatnonzero(rng.random(len(syllables)) < self.spurious)
        syllables, characters = np.insert(syllables, extra, EMPTY), np.insert(characters, extra, 0)
        known = self.counts[syllables // TONES] > 0  # one that the real speech never has is lost
        syllables, characters = syllables[known], characters[known]
        bases = syllables // TONES
        chosen = self.order[self.starts[bases] + rng.integers(self.counts[bases])]
        sets = self.network.sets[chosen]
        sets["start"] = np.arange(len(sets)) * 3600 * FRAME_RATE // len(sets)
        sets["end"], sets["opens"] = sets["start"] + 5, False
        arcs = self.network.arcs[ranges(self.offsets[chosen], sets["size"])]
        tones = np.array([self.true_syllables[chosen], syllables]) % TONES
        arcs["syllable"] = _swapped(arcs["syllable"], *np.repeat(tones, sets["size"], 1))
        for name in ("said", "path"):
            sets[name] = _swapped(sets[name], *tones)
        for name in ("character", "guess"):
            sets[name] = np.where(
                sets[name] == self.true_characters[chosen], characters, sets[name]
            )
        return Network(sets, arcs, np.zeros(0, CROSSING))


def _swapped(syllables, one, other):
    """With two tones exchanged."""
    tones = syllables % TONES
    change = (other - one) * ((tones == one).astype(int) - (tones == other))
    return syllables + change * (syllables < EMPTY)


def code_points(text):
    return np.frombuffer(text.encode("utf-32-le"), "<u4").clip(max=0xFFFD)


@numba.njit
def _walk(trie, running, chances):
    """`running` sums the n-grams' probabilities. What a history leaves over goes to its suffix."""
    words, state = np.empty(len(chances), np.int64), ROOT
    for place, chance in enumerate(chances):
        node = state
        while True:
            first, end = trie.children[node], trie.children[node + 1]
            listed = running[end - 1] - running[first - 1]
            if chance < listed or node == ROOT:
                break
            node, chance = trie.suffix[node], (chance - listed) / (1 - listed)
        drawn = np.searchsorted(running[first : end - 1], running[first - 1] + chance)
        words[place] = trie.word[first + drawn]
        state = np.int64(advance(trie, state, words[place])[1])
    return words


def generated_text(words):
    """Characters and syllables drawn from the bundled word model."""
    language = Model.named().language(WORDS)
    trie, chances = language.ngram.trie, np.random.default_rng(0).random(words)
    drawn = _walk(trie, np.exp(trie.log_probability.astype(float)).cumsum(), chances)
    drawn = drawn[language.keys[drawn] > 0]
    syllables = unpack(language.keys).astype(np.int16)[drawn]
    return "".join(np.array(language.ngram.words, object)[drawn]), syllables[syllables >= 0]


class Simulation:
    """Hour n is always the same: blocks of text drawn at random, clean if n is even, else radio."""

    def __init__(self, data, work):
        folder, text = data / "archive", read_texts(sorted((data / "text").iterdir()))
        truth = read_utterances(folder / "utterances.tsv")[0]
        self.real = [collection(data, "archive", name, work) for name in CONDITIONS]
        self.confusions = [Confusions(archive, truth) for archive in self.real]
        written, syllables = text.tokens[text.tokens != BREAK], text.syllables()[0]
        characters, generated = generated_text(len(written))
        self.characters = "".join(text.words[token][0] for token in written.tolist()) + characters
        self.syllables = np.r_[syllables[syllables != BREAK], generated].astype(int)

    def planted(self, folder):
        """A new archive that holds the real radio recordings."""
        self.real[1].close()
        return Archive(shutil.copytree(self.real[1].folder, folder))

    def blocks(self, hour):
        return np.random.default_rng(hour).integers(
            len(self.syllables) // BLOCK, size=BLOCKS_AN_HOUR
        )

    def add_hour(self, archive, hour):
        firsts = self.blocks(hour) * BLOCK
        said = self.syllables[ranges(firsts, np.full(BLOCKS_AN_HOUR, BLOCK))]
        written = code_points("".join(self.characters[n : n + BLOCK] for n in firsts.tolist()))
        rng = np.random.default_rng([hour, 1])
        network = self.confusions[hour % 2].network_of(said, written, rng)
        date = str(np.datetime64("2024-01-01") + hour // 24)
        facts = (b"", b"", 0, 0, "", "simulated", "{}", 3600, 3600, 1, 0, "[]")
        recording = Recording(
            0, f"simulated{hour}", *facts, programme=f"show{hour % 24}", date=date
        )
        # The transcript is the one that the sets imply, whose stored form is empty.
        with archive.database.writing() as db, patch.object(token_coding, "encode", lambda *_: b""):
            tracks.save(db, recording, [Track(network, [], 3600, 1)])
        merging.update(archive.database, POSTINGS_EVERY)

    def relevant(self, queries, hours):
        """For each query, the simulated recordings whose text holds its characters."""
        blocks, qrels = np.array([self.blocks(hour) for hour in range(hours)]), {}
        for key, query in queries.items():
            holds, place = np.zeros(len(self.characters) // BLOCK + 1, bool), -1
            while (place := self.characters.find(query, place + 1)) >= 0:
                holds[place // BLOCK] |= place % BLOCK + len(query) <= BLOCK
            qrels[key] = {f"simulated{hour}": 1 for hour in np.flatnonzero(holds[blocks].any(1))}
        return qrels
