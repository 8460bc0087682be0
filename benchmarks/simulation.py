"""Simulated archives: real and generated text, spoken in the sets that real speech gave."""

import shutil
from difflib import SequenceMatcher

import numba
import numpy as np

from benchmarks.common import CONDITIONS, indexed
from corpora.text import read_texts
from indexer import Archive
from indexer.evaluation.recognition_error import read_transcripts
from indexer.index import merging
from indexer.ingest.batch import POSTINGS_EVERY
from indexer.store import tracks
from indexer.store.recordings import Recording
from sdr.common.tables import read_file
from sdr.common.time import FRAME_RATE
from sdr.lattice.lattice import ranges
from sdr.lattice.network import CROSSING, EMPTY, Network
from sdr.lm.lexicon import BREAK, unpack
from sdr.lm.ngram import ROOT, advance
from sdr.mandarin.hanzi import read_text
from sdr.mandarin.syllables import BASES, TONES
from sdr.model import WORDS, Model
from sdr.text.tokens import tokens
from sdr.text.transcription import Track

BLOCK, BLOCKS_AN_HOUR = 100, 144  # syllables of running text; four syllables a second


class Confusions:
    """A real archive's sets, filed under the syllable that was truly said."""

    def __init__(self, archive, truth):
        networks = {name: archive.network(name) for name in truth}
        self.network, owners = Network.join(list(networks.values())), []
        for name, network in networks.items():
            spoken, true = (
                np.flatnonzero(network.sets["said"] != EMPTY),
                np.array(read_text(truth[name])) // TONES,
            )
            owner = np.full(len(network), len(BASES))  # sets that stand for no syllable
            matcher = SequenceMatcher(
                None, (network.sets["said"][spoken] // TONES).tolist(), true.tolist(), False
            )
            for _, a, b, c, d in matcher.get_opcodes():
                size = min(b - a, d - c)
                owner[spoken[a : a + size]] = true[c : c + size]
            owners.append(owner)
        owner = np.concatenate(owners)
        self.order, self.counts = np.argsort(owner), np.bincount(owner, minlength=len(BASES) + 1)
        self.starts, self.offsets = self.counts.cumsum() - self.counts, self.network.offsets
        self.spurious = self.counts[-1] / self.counts[:-1].sum()

    def network_of(self, syllables, rng):
        extra = np.flatnonzero(rng.random(len(syllables)) < self.spurious)
        bases = np.insert(syllables // TONES, extra, len(BASES))
        bases = bases[self.counts[bases] > 0]  # a syllable that the real speech never has is lost
        chosen = self.order[self.starts[bases] + rng.integers(self.counts[bases])]
        sets = self.network.sets[chosen]
        sets["start"] = np.arange(len(sets)) * 3600 * FRAME_RATE // len(sets)
        sets["end"] = sets["start"] + 5
        arcs = self.network.arcs[ranges(self.offsets[chosen], sets["size"])]
        return Network(sets, arcs, np.zeros(0, CROSSING))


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
        truth = read_transcripts(read_file(folder / "utterances.tsv"), "")
        self.real = [indexed(folder / name, work / name, work) for name in CONDITIONS]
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
        said = self.syllables[ranges(self.blocks(hour) * BLOCK, np.full(BLOCKS_AN_HOUR, BLOCK))]
        network = self.confusions[hour % 2].network_of(said, np.random.default_rng([hour, 1]))
        date = str(np.datetime64("2024-01-01") + hour // 24)
        facts = (b"", b"", 0, 0, "", "simulated", "{}", 3600, 3600, 1, 0, "[]")
        recording = Recording(
            0, f"simulated{hour}", *facts, programme=f"show{hour % 24}", date=date
        )
        with archive.database.writing() as db:
            tracks.save(db, recording, [Track(network, tokens(network.sets), 3600, 1)])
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
