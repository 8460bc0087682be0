"""Follows a script through a network, and weighs how far the audio bears out each syllable.

This is a local alignment (Smith and Waterman, 1981) that may start and stop any number of times,
in any order of the text. At each set the speech is ON the script; NEAR it, while words are skipped
on either side; or FAR from it, and free to come back anywhere. Scores are log likelihood ratios
against speech that has nothing to do with the script, so text is followed only where it explains
the sets better than chance does. Memory is flat: the network is taken a block at a time, against
those parts of the script that its anchors suggest.
"""

from typing import NamedTuple

import numpy as np

from sdr.common.arrays import Floats, Ints
from sdr.common.compiled import compiled
from sdr.lattice.network import EMPTY, Network
from sdr.mandarin.syllables import BASES, FINAL_OF, INITIAL_OF, TONES
from sdr.text.align import FOREIGN
from sdr.text.anchors import Anchors
from sdr.text.wording import Wording

BLOCK, LOOKAHEAD = 400, 80  # sets
SHORT_SCRIPT = 1500  # syllables; one within this needs no anchors
ON, NEAR, FAR = range(3)

# Likelihood ratios of a set, given the script.
MISHEARD_SURE, MISHEARD_UNSURE = 0.002, 0.12  # nothing like the syllable; by the network's doubt
HALF_HEARD = 6.0  # times that of a mishearing, if it has the syllable's initial or its final
FOREIGN_HEARD = 0.7
UNHEARD = 0.1  # its empty arc stands for a syllable
UNWRITTEN = 0.1  # it is spoken, and the script has nothing for it
NO_SET = 2.0  # times that of a mishearing, for a syllable with no set and no time
# Costs, in natural logs.
NO_SET_IN_PAUSE = 1.5  # of a syllable, where there is time to say it
PAUSE = 4  # frames
LEAVING = 4.0
MID_SENTENCE, MID_CLAUSE = 6.0, 8.0  # more, to leave or come back there
SKIPPING = 0.3  # each syllable or set, while NEAR
COMING_BACK = 10.0  # from FAR
DISTANCE = 0.1  # more, times the log of how far: of a text's two copies, the nearer is taken

_ALIKE = ((INITIAL_OF[:, None] == INITIAL_OF) | (FINAL_OF[:, None] == FINAL_OF)).astype(np.float32)

STEP = np.dtype(
    [
        ("position", "<i4"),  # among the script's syllables
        ("set", "<i4"),  # its set, or if it has none, the set that it precedes
        ("placed", "?"),
        ("resumes", "?"),  # whether the speech was off the script just before
        ("evidence", "<f4"),
    ]
)


class _Place(NamedTuple):
    state: int
    position: int  # of the script's next syllable


def follow(network: Network, wording: Wording) -> np.ndarray:
    """A STEP for each syllable of the script that the speech went through, in order of time."""
    anchors, length = Anchors(wording.syllables), len(wording.syllables)
    inside = [np.diff(wording.clauses) == 0, np.diff(wording.sentences) == 0]
    edges = np.r_[0, np.select(inside, [MID_CLAUSE, MID_SENTENCE]), 0]
    optional, background = wording.optional, _background(network)
    steps, place = [np.zeros(0, STEP)], _Place(NEAR, 0)
    cuts = [*range(0, len(network), BLOCK), len(network)]
    blocks = network.split(cuts)
    for number, first in enumerate(cuts[:-1] if length else []):
        ahead = [each.split([0, min(LOOKAHEAD, len(each))])[0] for each in blocks[number + 1 :][:1]]
        block = Network.join([blocks[number], *ahead])
        rows = _candidates(block, anchors, place.position, length)
        matched, skipped, no_set = _scores(block, wording.syllables[rows], background)
        bounds, own = np.r_[rows, rows[-1] + 1], BLOCK if ahead else len(block) + 1
        returns = COMING_BACK + DISTANCE * np.log1p(abs(bounds - place.position))
        path = _best_path(
            matched, skipped, no_set, edges[bounds], returns, optional[rows],
            place.state, np.searchsorted(bounds, place.position),
        )  # fmt: skip
        found, place = _steps(path[: np.searchsorted(path[:, 2], own) + 1], bounds, matched, place)
        lacking = found["set"][~found["placed"]]
        found["evidence"][~found["placed"]] = -no_set[lacking]
        found["set"] += first
        steps.append(found)
    return np.concatenate(steps)


def _candidates(block: Network, anchors: Anchors, position: int, length: int) -> Ints:
    """The script's syllables that come next, and those around the block's anchors."""
    if length <= SHORT_SCRIPT:
        return np.arange(length)
    said = block.sets["said"]
    ranges = [(position - 1, position + len(block) * 3 // 2), *anchors.ranges(said[said < EMPTY])]
    return np.unique(np.concatenate([np.arange(max(a, 0), min(b, length)) for a, b in ranges]))


def _background(network: Network) -> Floats:
    """How often each toneless syllable is heard. A short recording leans on an even share."""
    arcs = network.arcs[network.arcs["syllable"] < EMPTY]
    counts = np.bincount(arcs["syllable"] // TONES, arcs["posterior"], len(BASES)) + 1
    return (counts / counts.sum()).astype(np.float32)


def doubt(network: Network) -> Floats:
    """For each set, the mean share that it and its neighbours do not give to their best base."""
    bases = np.where(network.arcs["syllable"] < EMPTY, network.arcs["syllable"] // TONES, -1)
    same = bases == bases[network.offsets[network.arc_sets]]
    best = np.bincount(network.arc_sets, network.arcs["posterior"] * same, len(network))
    return np.convolve(np.pad(1 - best, 3, "edge"), np.ones(7) / 7, "valid").clip(0, 1)


def _scores(block: Network, syllables: Ints, background: Floats) -> tuple[Floats, Floats, Floats]:
    """Scores of each set with each syllable and with none, and of a syllable before each set."""
    table = block.dense()
    empty, bases = table[:, EMPTY], table[:, :EMPTY].reshape(len(table), len(BASES), TONES).sum(2)
    misheard = MISHEARD_SURE + MISHEARD_UNSURE * doubt(block)
    ratios = bases / background + HALF_HEARD * (bases @ _ALIKE) * misheard[:, None]
    ratios += ((1 - empty) * misheard + empty * UNHEARD)[:, None]
    foreign = (1 - empty) * FOREIGN_HEARD + empty * UNHEARD
    columns = np.where(syllables == FOREIGN, len(BASES), syllables // TONES)
    matched = np.log(np.c_[ratios, foreign], dtype=np.float32)[:, columns]
    pauses = np.r_[0, block.sets["start"][1:] - block.sets["end"][:-1], 0]
    no_set = np.where(
        pauses >= PAUSE, NO_SET_IN_PAUSE, -np.log(NO_SET * np.r_[misheard, misheard[-1]])
    )
    skipped = np.log(empty + (1 - empty) * UNWRITTEN).astype(np.float64)
    # A misheard syllable must not do better by passing its set and hiding in the pause beside it.
    hiding = (skipped - np.minimum(no_set[:-1], no_set[1:]) + 0.01).astype(np.float32)
    return np.maximum(matched, hiding[:, None], order="C"), skipped, no_set


def _steps(path: Ints, bounds: Ints, matched: Floats, before: _Place) -> tuple[np.ndarray, _Place]:
    """The syllables that a path takes while ON the script, and the place where it ends."""
    states, rows, sets = path.T
    on = (states[:-1] == ON) & (states[1:] == ON)
    taken = np.flatnonzero(on & (np.diff(rows) > 0))
    steps = np.zeros(len(taken), STEP)
    steps["position"], steps["set"] = bounds[rows[taken]], sets[taken]
    placed = steps["placed"] = sets[taken + 1] > sets[taken]
    steps["resumes"] = np.diff(np.cumsum(~on)[taken], prepend=0) > 0
    steps["evidence"][placed] = matched[sets[taken[placed]], rows[taken[placed]]]
    if states[-1] != FAR:
        return steps, _Place(int(states[-1]), int(bounds[rows[-1]]))
    return steps, _Place(FAR, int(steps["position"][-1]) + 1 if len(steps) else before.position)


_MATCH, _PASS_SET, _PASS_SYLLABLE, _FROM_ON, _FROM_NEAR, _FROM_FAR, _START = range(7)


@compiled
def _best_path(
    matched: Floats,
    skipped: Floats,
    no_set: Floats,
    edges: Floats,
    returns: Floats,
    optional: Ints,
    state: int,
    row: int,
) -> Ints:
    """Viterbi from `state` at `row`. Gives each node's state, syllables passed and sets passed."""
    sets, rows = matched.shape
    moves = np.zeros((2, sets + 1, rows + 1), np.uint8)
    left_at = np.full(sets + 1, -1)  # the row from which FAR was reached, if at this set
    on, near, far = np.full(rows + 1, -np.inf), np.full(rows + 1, -np.inf), 0.0
    if state != FAR:
        (on if state == ON else near)[row], moves[state, 0, row], far = 0, _START, -np.inf
    for column in range(sets + 1):
        on_move, near_move = moves[ON, column], moves[NEAR, column]
        for row in range(rows if column else -1, -1, -1):
            on[row], on_move[row] = on[row] + skipped[column - 1], _PASS_SET
            if row and on[row - 1] + matched[column - 1, row - 1] > on[row]:
                on[row], on_move[row] = on[row - 1] + matched[column - 1, row - 1], _MATCH
            near[row], near_move[row] = near[row] - SKIPPING, _PASS_SET
        for _ in range(2):  # the second sweep comes back from where the first went FAR
            for row in range(rows + 1):
                if row:
                    cost = 0.0 if optional[row - 1] else SKIPPING
                    if near[row - 1] - cost > near[row]:
                        near[row], near_move[row] = near[row - 1] - cost, _PASS_SYLLABLE
                    cost = 0.0 if optional[row - 1] else no_set[column]
                    if on[row - 1] - cost > on[row]:
                        on[row], on_move[row] = on[row - 1] - cost, _PASS_SYLLABLE
                if near[row] - edges[row] > on[row]:
                    on[row], on_move[row] = near[row] - edges[row], _FROM_NEAR
                if far - returns[row] - edges[row] > on[row]:
                    on[row], on_move[row] = far - returns[row] - edges[row], _FROM_FAR
                leaving = on[row] - LEAVING - edges[row]
                if leaving > near[row]:
                    near[row], near_move[row] = leaving, _FROM_ON
                if near[row] > far:
                    far, left_at[column] = near[row], row
    return _trace_back(moves, left_at, on - edges, far)


@compiled
def _trace_back(moves: Ints, left_at: Ints, endings: Floats, far: float) -> Ints:
    row, column = int(np.argmax(endings)), len(left_at) - 1
    state = ON if endings[row] >= far else FAR
    nodes = [(state, row, column)]
    while True:
        if state == FAR:
            if left_at[column] >= 0:
                state, row = NEAR, left_at[column]
            elif column:
                column -= 1
            else:
                break
        else:
            move = moves[state, column, row]
            if move == _START:
                break
            row -= move in (_MATCH, _PASS_SYLLABLE)
            column -= move in (_MATCH, _PASS_SET)
            state = move - _FROM_ON if move >= _FROM_ON else state
        nodes.append((state, row, column))
    return np.array(nodes[::-1])
