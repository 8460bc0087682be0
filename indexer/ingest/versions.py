"""Tells whether a file is a version of a known recording, by what is heard in both."""

import math
from collections.abc import Iterable
from enum import Enum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from indexer.search.same_speech import TimedSyllables, agreeing, best_offset, timed_syllables
from sdr.common.time import FRAME_RATE, Frames, Seconds, nearest_frame
from sdr.lattice.network import Network

CODEC_DELAY: Frames = 8  # the most by which encoding again may shift the audio
EDGE: Frames = 5  # before the end of the shorter file, where a syllable may be cut in two
FEW = 12  # syllables; fewer can agree or differ by chance
# Between two models and codecs about 0.9 of the syllables agree, in loud noise 0.3 at worst, and
# between different recordings 0.1 at most.
LEAST_AGREEMENT = 0.2
BY_CHANCE = 4  # syllables more, which decide when there are few
MOST_REPLACED, LONGEST_REPLACED = 0.2, 150  # a share of the syllables, and syllables in a row
CHANCE = 0.002  # of a run of disagreements that is put down to other speech


class Relation(Enum):
    """What a file is of a known recording."""

    SAME = "the same recording, which may have grown or been encoded again"
    CUT_SHORT = "its beginning, with speech missing after that"
    OTHER = "other speech"


class Hearing(NamedTuple):
    """The syllables of all a recording's tracks, in order of time."""

    syllables: TimedSyllables
    duration: Seconds

    @classmethod
    def of(cls, networks: Iterable[Network], duration: Seconds) -> "Hearing":
        frames, bases = timed_syllables(Network.join(list(networks)).sets)
        order = np.argsort(frames, kind="stable")
        return cls(TimedSyllables(frames[order], bases[order]), duration)


def compare(old: Hearing, new: Hearing) -> Relation:
    """What `new` is of `old`, judged on the stretch that both cover."""
    end = nearest_frame(min(old.duration, new.duration))
    differs = abs(old.duration - new.duration) * FRAME_RATE > EDGE
    first = old.syllables.between(0, end - differs * min(EDGE, end // 4))
    second = new.syllables.between(0, end + CODEC_DELAY)
    offset = best_offset(first, second, 0, CODEC_DELAY)
    agreed = agreeing(first, second, offset)
    lost = differs and bool((old.syllables.frames > end).any())
    if not len(agreed):
        same = len(second.frames) <= (1 if lost else 3)  # noise can pass for a few syllables
    elif lost and len(agreed) < FEW:  # so little of a sentence is often misheard
        same = agreed.mean() > 0.3 or not len(second.frames)
    else:
        same = _agrees_throughout(agreed)
    return Relation.OTHER if not same else Relation.CUT_SHORT if lost else Relation.SAME


def _agrees_throughout(agreed: NDArray[np.bool_]) -> bool:
    """Whether the disagreements are scattered like mishearings, and not a passage of other speech.

    Two days' programmes share their opening, so a good share of agreement is not enough.
    """
    share = float(agreed.mean())
    if share <= min(0.5, LEAST_AGREEMENT + BY_CHANCE / len(agreed)):
        return False
    runs = np.diff(np.flatnonzero(np.r_[True, agreed, True])) - 1
    unlikely = math.log(CHANCE) / math.log(1 - min(share, 0.75))
    replaced = runs[runs >= unlikely].sum() / len(agreed)
    return bool(replaced <= MOST_REPLACED and runs.max() <= LONGEST_REPLACED)
