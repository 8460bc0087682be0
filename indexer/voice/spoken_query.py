"""A confusion network as a query, written in the notation for doubts that anyone may type."""

from indexer.query.parsing import LONGEST_QUERY
from sdr.common.errors import SdrError
from sdr.lattice.network import EMPTY, Network
from sdr.mandarin.syllables import NAMES

FAINTEST = (0.01, 0.03, 0.1, 0.3, 1.0)  # beside a set's best arc; long queries keep less
MOST_CHOICES = 10


def _doubt(arcs: list[tuple[int, float]], faintest: float) -> str:
    best = arcs[0][1]
    kept = [arc for arc in arcs[:MOST_CHOICES] if arc[1] >= faintest * best]
    names = ["_" if syllable == EMPTY else NAMES[syllable] for syllable, _ in kept]
    if names == ["_"]:
        return ""
    others = [f"{name}~{p / best:.2f}" for name, (_, p) in zip(names[1:], kept[1:], strict=True)]
    return f"{{{' '.join([names[0], *others])}}}" if others else names[0]


def as_query(network: Network) -> str:
    """The text of a query for what was heard, which can be shared, edited and judged."""
    spoken = (network.sets["said"] != EMPTY).nonzero()[0]
    if not len(spoken):
        raise SdrError("No speech was heard.")
    offsets = network.offsets
    sets = [
        network.arcs[offsets[n] : offsets[n + 1]].tolist() for n in range(spoken[0], spoken[-1] + 1)
    ]
    texts = [
        " ".join(filter(None, (_doubt(arcs, faintest) for arcs in sets))) for faintest in FAINTEST
    ]
    return next((text for text in texts if len(text) < 0.9 * LONGEST_QUERY), texts[-1])
