"""Inputs with known answers, and the slow, obvious ways of finding those answers."""

import subprocess
from collections import Counter
from itertools import product
from pathlib import Path

import av
import networkx
import numpy as np
from hypothesis import strategies as st

from benchmarks.processes import SDR
from sdr.lattice.network import EMPTY
from sdr.lattice.slf import parse_slf
from sdr.mandarin.syllables import NUMBERS

ROOT = Path(__file__).resolve().parent.parent
PACE = 0.24  # seconds a word in a planted lattice
ALPHABET = ["ba1", "ma1", "ma3", "shi4"]


def run(*arguments, **options):
    command = [*SDR, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, encoding="utf-8", timeout=300, **options)


def write_lattice(path, text):
    """Words are spaced. `ma1=0.7|ba1=0.3` is a doubt, and `+5` a pause of five seconds."""
    times, links = [0.0], []
    for place, word in enumerate(text.split()):
        pause = word.startswith("+")
        times.append(times[-1] + (float(word) if pause else PACE))
        for choice in ["!NULL"] if pause else word.split("|"):
            label, _, chance = choice.partition("=")
            links.append(f"S={place} E={place + 1} W={label} a={np.log(float(chance or 1))}")
    lines = [f"I={node} t={time:.2f}" for node, time in enumerate(times)]
    lines += [f"J={number} {link}" for number, link in enumerate(links)]
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("\n".join(lines), "utf-8")
    return path


def hiss(seconds):
    """Noise at 16 kHz, in which no two stretches are alike."""
    rng = np.random.default_rng(0)
    return np.convolve(rng.normal(size=seconds * 16000), np.hanning(9), "same").astype("f4") * 0.05


def write_media(path, tracks, codec="pcm_s16le", rate=16000, layout="mono", tags=None, **options):
    """Each track is 16 kHz samples, with a row a channel if there are several."""
    with av.open(str(path), "w", options=options.pop("muxer", None)) as container:
        container.metadata.update(tags or {})
        streams = [container.add_stream(codec, rate, options, layout=layout) for _ in tracks]
        for stream, samples in zip(streams, tracks, strict=True):
            stream.bit_rate = 64_000
            packed = np.ascontiguousarray(np.atleast_2d(samples).T, "f4").reshape(1, -1)
            frame = av.AudioFrame.from_ndarray(packed, "flt", layout)
            frame.sample_rate, frame.pts = 16000, 0
            container.mux(stream.encode(frame) + stream.encode())
    return path


@st.composite
def lattices(draw):
    """Small ones with fragments, empty arcs and arcs that skip nodes."""
    count = draw(st.integers(2, 6))
    times = np.cumsum(draw(st.lists(st.integers(3, 9), min_size=count, max_size=count))) * 0.04
    words = st.lists(st.sampled_from(ALPHABET), max_size=3).map(lambda s: "".join(s) or "!NULL")
    pairs = st.tuples(st.integers(0, count - 2), st.integers(1, 3))
    ends = [(n, 1) for n in range(count - 1)] + draw(st.lists(pairs, max_size=7))
    lines = ["lmscale=0.7"] + [f"I={node} t={time:.2f}" for node, time in enumerate(times)]
    for number, (start, length) in enumerate(ends):
        scores = f"a={draw(st.floats(-3, 0))} l={draw(st.floats(-2, 0))}"
        lines.append(
            f"J={number} S={start} E={min(start + length, count - 1)} W={draw(words)} {scores}"
        )
    return parse_slf("\n".join(lines))


def lattice_paths(lattice):
    """Every path's arcs, pieces and probability."""
    graph = lattice.to_graph()
    paths = list(networkx.all_simple_edge_paths(graph, 0, len(lattice.times) - 1))
    arcs = dict(graph.edges.items())
    scores = {
        key: arc["acoustic"] + lattice.lm_weight * arc["language"] for key, arc in arcs.items()
    }
    weights = np.exp([sum(map(scores.get, path)) for path in paths])
    for path, chance in zip(paths, weights / weights.sum(), strict=True):
        taken = [arc for _, _, arc in path]
        yield (
            taken,
            [p for arc in taken for p in range(*lattice.pieces.first[arc : arc + 2])],
            chance,
        )


def network_paths(network):
    sets = np.split(network.arcs, network.offsets[1:-1]) if len(network) else []
    for arcs in product(*(each.tolist() for each in sets)):
        yield [s for s, _ in arcs if s != EMPTY], np.prod([p for _, p in arcs])


def expected_count(paths, phrase):
    wanted, total = tuple(NUMBERS[name] for name in phrase), 0.0
    for said, chance in paths:
        total += (
            chance * Counter(zip(*(said[n:] for n in range(len(wanted))), strict=False))[wanted]
        )
    return total


def found(archive, query, **options):
    """The recordings of the likely hits, best first."""
    return [hit.recording for hit in archive.search(query, **options) if hit.likely]
