"""Which of a station's names a window may hold."""

from collections.abc import Sequence

import numpy as np

from sdr.acoustic.confusions import heard_as
from sdr.lattice.network import EMPTY, Network
from sdr.mandarin.hanzi import read_text
from sdr.mandarin.syllables import TONES

MOST_NAMES = 6  # in a prompt; more would cost time, and tempt the decoder
LEAST_POSTERIOR = 0.05  # the geometric mean over a name's syllables


def plausible_names(names: Sequence[str], network: Network) -> list[str]:
    """The names that some run of spoken sets sounds most like, best first."""
    if not names:
        return []
    table = network.dense()[network.sets["said"] != EMPTY, :EMPTY]
    scores = np.log(heard_as(table.reshape(len(table), -1, TONES).sum(2))).T
    fits = {}
    for name in names:
        bases = [syllable // TONES for syllable in read_text(name)]
        if 0 < len(bases) <= len(table):
            starts = len(table) - len(bases) + 1
            fits[name] = np.mean([scores[b, n : n + starts] for n, b in enumerate(bases)], 0).max()
    likely = [name for name, fit in fits.items() if fit > np.log(LEAST_POSTERIOR)]
    return sorted(likely, key=fits.__getitem__, reverse=True)[:MOST_NAMES]
