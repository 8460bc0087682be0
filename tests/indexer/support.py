"""Planted inputs that the tests of the index and of search share."""

from dataclasses import replace

import numpy as np

from indexer.index import merging, passage_arrays
from indexer.store import tracks
from indexer.store.passage_coding import cut, restore
from indexer.store.passages import PassageRow
from indexer.store.recordings import Recording
from sdr.lattice.confusion import collapse
from sdr.lattice.network import ARC, CROSSING, EMPTY, SET, Network, Source
from sdr.mandarin.pieces import read_pieces
from sdr.mandarin.syllables import NAMES, NUMBERS, TONES, spell
from sdr.text.align import FOREIGN, spoken_syllables
from sdr.text.mixing import AlignedText, Trust, mix
from sdr.text.tokens import tokens
from sdr.text.transcription import Track
from tests.support import (
    lattices,
)

small = lattices().filter(
    lambda lattice: 0 < collapse(lattice).sets["size"].prod() < 3000 and len(collapse(lattice))
)


def stored_form(lattice):
    (passage,) = cut(collapse(lattice), [])
    return restore(passage), passage_arrays.of_passages([PassageRow(1, 1, 0, *passage)])


def chatter(seed, count):
    rng = np.random.default_rng(seed)
    return [NAMES[base * TONES] for base in rng.integers(60, 160, count)]


def spoken_track(text, pace=6, **facts):
    """A track that is sure of each syllable of spaced pinyin, and writes it, unsurely, as 字."""
    said = [NUMBERS[name] for name in text.split()]
    sets, arcs = np.zeros(len(said), SET), np.ones(len(said), ARC)
    sets["start"] = np.arange(len(said)) * pace
    sets["end"], sets["size"], sets["confidence"] = sets["start"] + 5, 1, 0.4
    sets["path"] = sets["said"] = arcs["syllable"] = said
    sets["character"] = sets["guess"] = ord("字")
    return Track(Network(sets, arcs, np.zeros(0, CROSSING)), tokens(sets), 9.0, 0.9, **facts)


def written_track(text, source=Source.SECOND_PASS, speaker="", pace=6):
    """A track that is sure of a text, with its punctuation, numbers and Latin words."""
    pieces = read_pieces(text)
    said = [s if s != FOREIGN else 0 for piece in pieces for s in spoken_syllables(piece)]
    heard = spoken_track(spell(said), pace).network
    aligned = AlignedText(pieces, np.arange(len(said)), source, speaker=speaker)
    return Track(*mix(heard, aligned, Trust(0.5, 0.5)), 9.0, 0.9)


def doubtful_track(text, rivals, rng):
    """Spaced pinyin, each syllable sharing its set with one of `rivals` and with the empty arc."""
    track = spoken_track(text)
    sets = track.network.sets
    choices = np.c_[
        sets["said"], rng.choice([NUMBERS[n] for n in rivals], len(sets)), [EMPTY] * len(sets)
    ]
    arcs = np.zeros(choices.size, ARC)
    arcs["syllable"] = choices.ravel()
    arcs["posterior"] = np.sort(rng.dirichlet([2, 0.4, 0.1], len(sets)))[:, ::-1].clip(1e-4).ravel()
    sets["size"] = 3
    return replace(track, network=replace(track.network, arcs=arcs))


def store_tracks(archive, name, *own):
    """Adds a recording of these tracks, and returns its id."""
    archive.database.create()
    recording = Recording(0, name, b"", b"", 0, 0, name, "", "{}", 9000, 9, 0.9, 0, "[]")
    with archive.database.writing() as db:
        number = tracks.save(db, recording, own)
    merging.update(archive.database)
    return number
