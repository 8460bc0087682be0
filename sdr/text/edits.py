"""A person's changes to a stretch of a track: other words, or another speaker."""

from dataclasses import replace

import numpy as np

from sdr.common.arrays import Ints
from sdr.common.time import Frames
from sdr.lattice.network import ARC, CROSSING, EMPTY, NO_CHARACTER, SET, Network, Source
from sdr.mandarin.pieces import read_pieces
from sdr.text.align import align, spoken_syllables
from sdr.text.mixing import AlignedText, Trust, mix
from sdr.text.tokens import Token
from sdr.text.transcription import Track

TRUST = Trust(written=0.99, omitted=0.99)  # a person was listening, so the audio has no veto


def _within(starts: Ints, ends: Ints, start: Frames, end: Frames) -> slice:
    """The items whose middles lie in a stretch. Edges will not do, since neighbours overlap."""
    middles = np.maximum.accumulate(starts + ends)
    return slice(*np.searchsorted(middles, [2 * start, 2 * end]).tolist())


def tokens_within(tokens: list[Token], start: Frames, end: Frames) -> slice:
    times = np.array([token[:2] for token in tokens], np.int64).reshape(-1, 2)
    return _within(times[:, 0], times[:, 1], start, end)


def _around(network: Network, start: Frames, end: Frames) -> list[Network]:
    """The parts before, in and after a stretch."""
    within = _within(network.sets["start"], network.sets["end"], start, end)
    return network.split([0, within.start, within.stop, len(network)])


def with_speaker(track: Track, start: Frames, end: Frames, speaker: str) -> Track:
    tokens, within = list(track.tokens), tokens_within(track.tokens, start, end)
    tokens[within] = [token._replace(speaker=speaker) for token in tokens[within]]
    return replace(track, tokens=tokens)


def with_words(track: Track, heard: Network, start: Frames, end: Frames, text: str) -> Track:
    """`text` in place of the stretch's words.

    It is mixed into `heard`, the machine's own network, so that no earlier text shows through.
    """
    before, old, after = _around(track.network, start, end)
    part, pieces = _around(heard, start, end)[1], read_pieces(text)
    if len(part):
        places = align(part, pieces)
    else:
        places = np.arange(sum(len(spoken_syllables(piece)) for piece in pieces))
        part = _unheard(start, end, len(places))
    within = tokens_within(track.tokens, start, end)
    replaced = track.tokens[within]
    speaker = replaced[0].speaker if replaced else ""
    part, words = mix(part, AlignedText(pieces, places, Source.PERSON, speaker=speaker), TRUST)
    if words and replaced:
        part.sets["opens"][0] |= old.sets["opens"][:1].any()
        words[0] = words[0]._replace(opening=_space(replaced[0].opening) + words[0].opening)
        words[-1] = words[-1]._replace(closing=words[-1].closing or _space(replaced[-1].closing))
    tokens = [*track.tokens[: within.start], *words, *track.tokens[within.stop :]]
    return replace(track, network=Network.join([before, part, after]), tokens=tokens)


def _space(marks: str) -> str:
    """The space that parts a stretch from its neighbour, which the person never saw."""
    return " " * (" " in marks)


def _unheard(start: Frames, end: Frames, count: int) -> Network:
    """Empty sets that share out a stretch in which the machine heard nothing."""
    sets, edges = np.zeros(count, SET), np.linspace(start, end, count + 1).astype(int)
    sets["start"], sets["end"] = edges[:-1], np.maximum(edges[1:], edges[:-1] + 1)
    sets["size"], sets["path"], sets["guess"] = 1, EMPTY, NO_CHARACTER
    return Network(sets, np.array([(EMPTY, 1)] * count, ARC), np.zeros(0, CROSSING))
