"""Decides which parts of a script the audio bears out."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from sdr.lattice.network import EMPTY, Network
from sdr.text.align import FOREIGN
from sdr.text.following import doubt, follow
from sdr.text.wording import Wording

LEAST_SHARE = 0.5  # of a clause, for the part that was followed to count
STRONG_EVIDENCE = 15.0  # with which any part counts; natural log
SENTENCE_EVIDENCE, SYLLABLE_EVIDENCE = 7.0, 2.5  # that a sentence needs; or a short one, each
ASIDE_EVIDENCE = 2.0  # a syllable, for an aside to count as spoken
AGAINST = -1.0  # the evidence below which a syllable was not heard
CLEAR = 0.15  # the doubt below which two such in a row were not said; each further one adds as much
LEFT_OUT = 1.2  # the confidence, summed, of sets in a row that are a word the script leaves out
USUAL_LENGTH, LONGEST = 30, 200  # syllables in an excerpt


class Excerpt(NamedTuple):
    """Pieces of one paragraph, and the sets in which they were said. Both are ranges."""

    first_piece: int
    end_piece: int
    first_set: int
    end_set: int
    evidence: float  # the log likelihood ratio against chance


def find_excerpts(network: Network, wording: Wording) -> list[Excerpt]:
    """The excerpts in order of time. No two share a set, but text said twice is in two."""
    steps = _with_evidence(_whole_clauses(follow(network, wording), wording), wording)
    steps = _whole_pieces(_uncontradicted(steps, network, wording), wording)
    excerpts = []
    for run in _runs(steps, network, wording):
        sets, (first, last) = run["set"][run["placed"]], wording.owners[run["position"][[0, -1]]]
        if len(sets):
            bounds = map(int, (first, last + 1, sets[0], sets[-1] + 1))
            excerpts.append(Excerpt._make([*bounds, float(run["evidence"].sum())]))
    return excerpts


def _visits(steps: np.ndarray, parts: np.ndarray) -> np.ndarray:
    """Numbers the times that the speech goes through a part, given each syllable's part."""
    positions = steps["position"]
    again = np.diff(positions, prepend=-1) <= 0
    return np.cumsum(again | (np.diff(parts[positions], prepend=-1) != 0)) - 1


def _whole_clauses(steps: np.ndarray, wording: Wording) -> np.ndarray:
    """Drops a few syllables of a clause that was otherwise not said, and asides that were not."""
    visits, positions = _visits(steps, wording.clauses), steps["position"]
    length = np.bincount(wording.clauses)[wording.clauses[positions]]
    share = np.bincount(visits)[visits] / length
    evidence = np.bincount(visits, steps["evidence"])[visits]
    enough = np.where(
        wording.optional[positions],
        (evidence >= ASIDE_EVIDENCE * np.maximum(length, 2)),
        (share >= LEAST_SHARE) | (evidence >= STRONG_EVIDENCE),
    )
    return steps[enough]


def _with_evidence(steps: np.ndarray, wording: Wording) -> np.ndarray:
    """Drops sentences that were only followed because those around them were said."""
    visits = _visits(steps, wording.sentences)
    needed = np.minimum(SENTENCE_EVIDENCE, SYLLABLE_EVIDENCE * np.bincount(visits))
    return steps[(np.bincount(visits, steps["evidence"]) >= needed)[visits]]


def _uncontradicted(steps: np.ndarray, network: Network, wording: Wording) -> np.ndarray:
    """Drops words that an editor changed or added, where the speech is clear enough to tell."""
    if not len(steps):
        return steps
    against = (steps["evidence"] < AGAINST) & (wording.syllables[steps["position"]] != FOREIGN)
    words = np.cumsum(~against)
    length = np.bincount(words, against)[words]
    doubts = doubt(network)[np.minimum(steps["set"], len(network) - 1)]
    mean_doubt = np.bincount(words, doubts * against)[words] / np.maximum(length, 1)
    return steps[~(against & (length > 1) & (mean_doubt < CLEAR * (length - 1)))]


def _whole_pieces(steps: np.ndarray, wording: Wording) -> np.ndarray:
    """Drops a number of which only some syllables were said."""
    visits, owners = _visits(steps, wording.owners), wording.owners[steps["position"]]
    broken = np.bincount(visits, steps["resumes"] & (np.diff(visits, prepend=-1) == 0)) > 0
    whole = np.bincount(visits)[visits] == np.bincount(wording.owners)[owners]
    return steps[whole & ~broken[visits]]


def _runs(steps: np.ndarray, network: Network, wording: Wording) -> Iterator[np.ndarray]:
    """Cuts where text or words are skipped, and into lengths that `align` takes quickly."""
    if not len(steps):
        return
    positions, owners = steps["position"], wording.owners[steps["position"]]
    said = np.where(network.sets["said"] < EMPTY, network.sets["confidence"], 0)
    so_far = np.r_[0, np.cumsum(said)]
    left_out = so_far[steps["set"][1:]] - so_far[(steps["set"] + steps["placed"])[:-1]] > LEFT_OUT
    skips = steps["resumes"][1:] | (np.diff(positions) != 1) | left_out
    must = skips | (np.diff(wording.paragraphs[owners]) != 0)
    may = (np.diff(wording.clauses[positions]) != 0) & steps["placed"][1:] & steps["placed"][:-1]
    between_pieces = (np.diff(owners) != 0) | (np.diff(positions) != 1)
    cuts = [0]
    for place in (np.flatnonzero(between_pieces) + 1).tolist():
        if must[place - 1] or place - cuts[-1] >= (USUAL_LENGTH if may[place - 1] else LONGEST):
            cuts.append(place)
    yield from (steps[first:end] for first, end in pairwise([*cuts, len(steps)]))
