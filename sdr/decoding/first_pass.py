"""From a window's segments to its network: two searches, blended with what was heard."""

from dataclasses import replace

import numpy as np

from sdr.common.arrays import Floats, Ints
from sdr.common.time import nearest_frames
from sdr.decoding.beam_search import decode
from sdr.decoding.characters import write_characters
from sdr.decoding.segments import Segments
from sdr.decoding.settings import Settings
from sdr.lattice.confusion import Alignment, align, build_network, collapse, posterior_table
from sdr.lattice.lattice import Lattice
from sdr.lattice.network import EMPTY, Network
from sdr.lm.language import Language

# A set is this mixture. The head's own share restores what the beams pruned, and keeps names
# that no language model expects.
UNIT_SHARE, WORD_SHARE, HEARD_SHARE = 0.3, 0.45, 0.25
WORD_WEIGHT = 1.25  # times lm_weight, since the word model is the better one
SPELLING_WEIGHT = 0.8  # of the word model, when it only chooses characters
WORD_BEAM = 9.0


class FirstPass:
    """The HMM search: once through syllables and fragments, and once through words."""

    def __init__(
        self, units: Language, words: Language, log_prior: Floats, settings: Settings
    ) -> None:
        self.units, self.words, self.log_prior, self.settings = units, words, log_prior, settings
        for language in (self.units, self.words):
            _ = language.lexicon, language.ngram.trie  # built once, before threads share them

    def __call__(self, segments: Segments, prune: float | None = None) -> tuple[Network, Lattice]:
        weight, beam = self.settings.lm_weight, self.settings.beam
        lattice = decode(segments, self.units, self.log_prior, weight, beam)
        words = decode(
            segments, self.words, self.log_prior, weight * WORD_WEIGHT, min(beam, WORD_BEAM)
        )
        found = align(lattice)
        alignment = Alignment(_segment_of(found.times[:, 0], segments)[found.sets], segments.times)
        spoken = Alignment(_segment_of(words.pieces.times[:, 0], segments), segments.times)
        table = (
            UNIT_SHARE * posterior_table(lattice, alignment)
            + WORD_SHARE * posterior_table(words, spoken)
            + HEARD_SHARE * segments.syllables
        )
        network = build_network(table, lattice, alignment, prune or self.settings.prune)
        write_characters(network, replace(words, lm_weight=max(words.lm_weight, SPELLING_WEIGHT)))
        return network, lattice

    def of_lattice(self, lattice: Lattice) -> Network:
        """The network of a lattice from elsewhere, which is all that is known of its audio."""
        network = collapse(lattice, self.settings.prune)
        for part in network.split([*range(0, len(network), 500), len(network)]):
            table = part.dense()
            frames = np.c_[part.sets["start"], part.sets["end"]]
            segments = Segments(table[:, :EMPTY], table[:, EMPTY].astype(float), frames)
            words = decode(segments, self.words, self.log_prior, SPELLING_WEIGHT, WORD_BEAM)
            write_characters(part, words)
        return network


def _segment_of(starts: np.ndarray, segments: Segments) -> Ints:
    return np.searchsorted(segments.frames[:, 0], nearest_frames(starts), "right") - 1
