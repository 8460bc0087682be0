"""Tokens and tracks that say exactly what a test wants, with no model."""

import numpy as np

from sdr.lattice.network import ARC, CROSSING, SET, Network
from sdr.mandarin.pieces import read_pieces
from sdr.text.tokens import tokens
from sdr.text.transcription import Track

PACE = 6  # frames a syllable
PAUSE = 25  # frames for each full stop


def heard_track(text, sure=1.0):
    """A track in which the machine heard `text`. A full stop is a pause, and is not written."""
    rows, frame = [], 0
    for piece in read_pieces(text):
        frame += PAUSE * (piece.written == "。")
        for character, syllable in zip(piece.spoken, piece.syllables, strict=True):
            rows.append((frame, frame + PACE, syllable, ord(character)))
            frame += PACE
    sets, arcs = np.zeros(len(rows), SET), np.zeros(len(rows), ARC)
    columns = np.array(rows, np.int64).reshape(-1, 4).T
    sets["start"], sets["end"], sets["said"], sets["character"] = columns
    sets["path"], sets["guess"], sets["size"] = sets["said"], sets["character"], 1
    sets["confidence"], arcs["syllable"], arcs["posterior"] = sure, sets["said"], 1
    return Track(Network(sets, arcs, np.zeros(0, CROSSING)), tokens(sets), frame / 25, 1.0)
