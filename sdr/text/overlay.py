"""Lays a script over what the machine heard, wherever the audio bears it out."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import LCSseq

from sdr.common.arrays import Floats, Ints
from sdr.lattice.network import EMPTY, Network, Source
from sdr.mandarin.pieces import TextPiece
from sdr.text.align import UNPLACED, align, spoken_syllables
from sdr.text.excerpts import Excerpt, find_excerpts
from sdr.text.mixing import OPENING_MARKS, AlignedText, Trust, mix
from sdr.text.script import Script
from sdr.text.tokens import Token, characters
from sdr.text.transcription import Track
from sdr.text.wording import LABEL, PARAGRAPH_END, PLAIN, Wording

TRUST = {
    Source.SCRIPT: Trust(written=0.97, omitted=0.9),
    Source.RECOGNIZER: Trust(written=0.4, omitted=0.3),
}
# A script is this recording's if so much of it, or of the speech, agrees.
LEAST_MATCH, LEAST_WEAK_MATCH = 0.15, 0.7
WEAK_EVIDENCE = 40.0  # in all; a stock phrase or two in another's text come to less
# A script is the machine's own output if it repeats even the characters that were unsure.
UNSURE, LEAST_UNSURE, COPIED = 0.6, 5, 0.98  # a confidence, how many such, and a share of all
FEW_WORDS = 12  # tokens that a script leaves out within a turn, and that are still that speaker's


class Overlay(NamedTuple):
    tracks: list[Track]
    matched: float  # the share of the script that the audio bears out
    covered: float  # and the share of the speech that it accounts for
    source: Source  # whose text it was taken for


def overlay(tracks: Sequence[Track], script: Script) -> Overlay:
    """The tracks with the script mixed in. If it matches nothing, they are as they were."""
    wording = Wording.of(script)
    found = [find_excerpts(track.network, wording) for track in tracks]
    used, covered, heard = np.zeros(len(wording.pieces), bool), 0, 0
    for track, excerpts in zip(tracks, found, strict=True):
        spoken = track.network.sets["said"] < EMPTY
        heard += spoken.sum()
        for excerpt in excerpts:
            used[excerpt.first_piece : excerpt.end_piece] = True
            covered += spoken[excerpt.first_set : excerpt.end_set].sum()
    meant = used[wording.owners][~wording.optional]
    shares = float(meant.sum() / max(len(meant), 1)), float(covered / max(heard, 1))
    evidence = sum(excerpt.evidence for excerpts in found for excerpt in excerpts)
    if max(shares) < (LEAST_WEAK_MATCH if evidence < WEAK_EVIDENCE else LEAST_MATCH):
        return Overlay(list(tracks), 0.0, 0.0, script.source)
    source = Source.RECOGNIZER if _is_copy(tracks, found, wording) else script.source
    speakers = list(_speakers(script, wording, used))
    mixed = [
        _with_excerpts(track, excerpts, wording, speakers, source)
        for track, excerpts in zip(tracks, found, strict=True)
    ]
    return Overlay(mixed, *shares, source)


def _is_copy(tracks: Sequence[Track], found: list[list[Excerpt]], wording: Wording) -> bool:
    """Whether the script is what `sdr transcribe` wrote, which must not make its errors certain."""
    same, heard, unsure = 0, 0, 0
    for track, excerpts in zip(tracks, found, strict=True):
        for excerpt in excerpts:
            sets = track.network.sets[excerpt.first_set : excerpt.end_set]
            sets = sets[sets["said"] < EMPTY]
            pieces = wording.pieces[excerpt.first_piece : excerpt.end_piece]
            text = "".join(piece.spoken for piece in pieces)
            same += LCSseq.similarity(characters(sets), text)
            heard += max(len(sets), len(text))
            unsure += int((sets["confidence"] < UNSURE).sum())
    return unsure >= LEAST_UNSURE and same >= COPIED * heard and heard - same <= unsure / 10


def _speakers(script: Script, wording: Wording, used: np.ndarray) -> Iterator[str]:
    """Each paragraph's. A label that is mostly spoken, such as `注意：`, names nobody."""
    spoken = set(wording.paragraphs[used & (wording.roles == LABEL)].tolist())
    votes: dict[str, int] = {}
    for number, paragraph in enumerate(script.paragraphs):
        votes[paragraph.label] = votes.get(paragraph.label, 0) + (1 if number in spoken else -1)
    speaker = ""
    for paragraph in script.paragraphs:
        if paragraph.speaker is not None and votes[paragraph.label] <= 0:
            speaker = paragraph.speaker
        yield speaker


def _with_excerpts(
    track: Track, excerpts: list[Excerpt], wording: Wording, speakers: list[str], source: Source
) -> Track:
    cuts = [cut for excerpt in excerpts for cut in (excerpt.first_set, excerpt.end_set)]
    parts = track.network.split([0, *cuts, len(track.network)])
    written = []
    for number, excerpt in enumerate(excerpts):
        part, pieces = parts[2 * number + 1], _punctuated(excerpt, wording)
        places = align(part, pieces)
        sure = 1.0 if source == Source.SCRIPT else _agreement(part, pieces, places, TRUST[source])
        speaker = speakers[wording.paragraphs[excerpt.first_piece]]
        text = AlignedText(pieces, places, source, sure, speaker=speaker)
        parts[2 * number + 1], tokens = mix(part, text, TRUST[source])
        if not tokens[-1].closing and wording.pieces[excerpt.end_piece].written.isspace():
            tokens[-1] = tokens[-1]._replace(closing=" ")
        written.append(tokens)
    for before, part in zip(written, parts[3::2], strict=False):
        part.sets["opens"][0] |= bool(before[-1].closing.strip())
    return replace(track, network=Network.join(parts), tokens=_merged(track, excerpts, written))


def _punctuated(excerpt: Excerpt, wording: Wording) -> list[TextPiece]:
    """Its pieces with the marks before and after them, but not the asides among those."""
    pieces, first, end = wording.pieces, excerpt.first_piece, excerpt.end_piece
    while first and pieces[first - 1].written in OPENING_MARKS.strip():
        first -= 1
    closing, role = [], wording.roles[end - 1]
    for place in range(end, len(pieces)):
        piece = pieces[place]
        if wording.roles[place] not in (role, PLAIN):
            continue
        if piece is PARAGRAPH_END or piece.is_word or piece.written in OPENING_MARKS:
            break
        closing.append(piece)
    return [*pieces[first:end], *closing]


def _agreement(part: Network, pieces: list[TextPiece], places: Ints, trust: Trust) -> Floats:
    """Each piece's confidence: the trust, and more as far as we heard the same characters."""
    ours, confidence = characters(part.sets), np.ones(len(pieces))
    sure = part.sets["confidence"].tolist()
    spoken = (
        (number, piece.spoken[n : n + 1])
        for number, piece in enumerate(pieces)
        for n in range(len(spoken_syllables(piece)))
    )
    for (number, character), place in zip(spoken, places.tolist(), strict=True):
        agreed = place != UNPLACED and ours[place] == character
        own = trust.written + (1 - trust.written) * (sure[place] if agreed else 0)
        confidence[number] = min(confidence[number], own)
    return confidence


def _merged(track: Track, excerpts: list[Excerpt], written: list[list[Token]]) -> list[Token]:
    """The excerpts' tokens, and between them the machine's, with the speaker of those around."""
    starts = track.network.sets["start"]
    openings = [starts[excerpt.first_set] for excerpt in excerpts]
    between: list[list[Token]] = [[] for _ in range(len(excerpts) + 1)]
    for token in track.tokens:
        gap = bisect_right(openings, token.start_frame)
        if not gap or token.start_frame > starts[excerpts[gap - 1].end_set - 1]:
            between[gap].append(token)
    tokens = between[0]
    for number, own in enumerate(written):
        heard, following = between[number + 1], written[number + 1 : number + 2]
        within = following and following[0][0].speaker == own[0].speaker and len(heard) <= FEW_WORDS
        tokens += own + [t._replace(speaker=own[0].speaker) if within else t for t in heard]
    return tokens
