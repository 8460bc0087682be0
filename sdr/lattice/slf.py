"""Lattices in HTK's Standard Lattice Format.

Words may be on nodes or on links. A link's `d=` field, which we write, times its syllables;
without it they share the link's time evenly, as in the paper.
"""

import graphlib
import math
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from sdr.common.errors import MediaError, SdrError
from sdr.common.tables import read_file
from sdr.common.time import Seconds
from sdr.lattice.lattice import NULL, Lattice, Pieces
from sdr.lattice.sphinx import Fields, is_sphinx, move_words_to_links
from sdr.mandarin.hanzi import HANZI_RUN, read_text
from sdr.mandarin.pinyin import read_pinyin
from sdr.mandarin.syllables import NAMES

LARGEST_FILE = 128 << 20  # bytes, unpacked
MOST_LINKS = 1_000_000
LATEST_TIME: Seconds = 18 * 3600
LONGEST_WORD = 64  # characters
SHORTEST_SYLLABLE: Seconds = 0.002
WIDEST_BEAM = 40.0  # natural log; paths further below the best weigh nothing
PAUSE = "sil"
SILENCES = {"", "sil", "sp", "spn", "nsn", "eps"}
LONG_NAMES = {
    "NODES": "N", "LINKS": "L", "time": "t", "WORD": "W", "START": "S", "END": "E",
    "acoustic": "a", "language": "l", "div": "d", "SUBLAT": "S",
}  # fmt: skip
FIELD = re.compile(r"""(?<!\S)(\w+)=(?:"((?:[^"\\]|\\.)*)"|((?:[^\s\\]|\\.)*))""")


def is_lattice(path: Path) -> bool:
    return path.name.lower().removesuffix(".gz").endswith((".slf", ".lat"))


def spoken_share(lattice: Lattice) -> float:
    """The expected share of its words that are Mandarin."""
    words = lattice.posteriors * (lattice.label != NULL)
    return float(words @ (np.diff(lattice.pieces.first) > 0) / max(words.sum(), 1e-9))


def write_slf(lattice: Lattice, name: str) -> Iterator[str]:
    utterance = re.sub(r"""[\s"'\\]""", "_", name)
    yield f"VERSION=1.0\nUTTERANCE={utterance}\n"
    yield f"lmscale={lattice.lm_weight:g} acscale=1 wdpenalty=0\n"
    yield f"N={len(lattice.times)} L={len(lattice.source)}\n"
    times = lattice.times.tolist()
    yield from (f"I={node} t={time:.3f}\n" for node, time in enumerate(times))
    first, syllables, spans = (column.tolist() for column in lattice.pieces)
    columns = (lattice.source, lattice.target, lattice.label, lattice.acoustic, lattice.language)
    for arc, row in enumerate(zip(*(column.tolist() for column in columns), strict=True)):
        source, target, label, acoustic, language = row
        division, now = "", times[source]
        for piece in range(first[arc], first[arc + 1]):
            start, end = spans[piece]
            division += f":{PAUSE},{start - now:.3f}" if start - now > 5e-4 else ""
            division, now = f"{division}:{NAMES[syllables[piece]]},{end - start:.3f}", end
        word = "!NULL" if label == NULL else lattice.labels[label]
        tail = f" d={division}:" if division else ""
        yield f"J={arc} S={source} E={target} W={word} a={acoustic:.4f} l={language:.4f}{tail}\n"


def read_slf(path: Path) -> Lattice:
    try:
        text = read_file(path, limit=LARGEST_FILE)
    except SdrError as error:
        raise MediaError(str(error).partition(";")[0].rstrip(".")) from error
    return parse_slf(text)


def parse_slf(text: str) -> Lattice:
    if text.count("J=") > MOST_LINKS:
        raise MediaError(f"its lattice is over the limit of {MOST_LINKS:,} links")
    try:
        records = _records(text)
        if is_sphinx(text, *records):
            move_words_to_links(*records)
        return _build(*records)
    except graphlib.CycleError as error:
        raise MediaError("its lattice has a loop") from error
    except KeyError as error:
        raise MediaError(f"its lattice lacks the node or field {error}") from error
    except (ValueError, OverflowError) as error:
        raise MediaError(f"it is not a valid HTK lattice: {error}") from error


def _records(text: str) -> tuple[Fields, dict[int, Fields], list[Fields]]:
    header: Fields = {}
    nodes, links = {}, []
    for line in text.split("\n"):
        if line.lstrip().startswith("#"):
            continue
        fields = {LONG_NAMES.get(name, name): a or b for name, a, b in FIELD.findall(line)}
        if "J" in fields:
            links.append(fields)
        elif "I" in fields:
            nodes[int(fields["I"])] = fields
        else:
            header |= fields
    if "S" in header:
        raise ValueError("sub-lattices are not supported")
    if not nodes:
        raise ValueError("it has no nodes")
    if int(header.get("L", len(links))) != len(links):
        raise ValueError(f"it announces {header['L']} links and has {len(links)}")
    return header, nodes, links


def _word(label: str) -> str:
    """HTK writes bytes above ASCII as octal escapes."""
    if "\\" in label:
        label = re.sub(
            rb"\\([0-3][0-7]{2}|.)",
            lambda match: bytes([int(match[1], 8)]) if len(match[1]) == 3 else match[1],
            label.encode(),
        ).decode()
    if len(label) > LONGEST_WORD:
        raise ValueError(f"a word is longer than {LONGEST_WORD} characters")
    return "" if label.lower() in SILENCES or label[0] in "!<[{+" else label


def _syllables(word: str) -> list[int]:
    word = re.sub(r"\(\d+\)$", "", word)  # a pronunciation variant
    return read_text(word) if HANZI_RUN.search(word) else read_pinyin(word)


def _number(fields: Fields, name: str, default: float = 0.0) -> float:
    value = float(fields.get(name, default))
    if not abs(value) < 1e12:
        raise ValueError(f"{name}={fields[name]} is out of range")
    return value


def _build(header: Fields, nodes: dict[int, Fields], links: list[Fields]) -> Lattice:
    arriving: dict[int, list[tuple[int, Fields]]] = {node: [] for node in nodes}
    for link in links:
        _ = nodes[int(link["S"])]
        arriving[int(link["E"])].append((int(link["S"]), link))
    sources = {node: [source for source, _ in into] for node, into in arriving.items()}
    order = list(graphlib.TopologicalSorter(sources).static_order())
    left = {source for each in sources.values() for source in each}
    starts = [int(header["start"])] if "start" in header else [n for n in order if not sources[n]]
    ends = [int(header["end"])] if "end" in header else [n for n in order if n not in left]
    builder = _Builder(header)
    numbers = {node: number for number, node in enumerate(order, 1)}
    scale = _number(header, "tscale", 1)
    opening = {numbers[node] for node in starts if len(starts) == 1 or node in left or not links}
    for node in order:
        word = nodes[node].get("W", "")
        into = [(numbers[source], {"W": word, **link}) for source, link in arriving[node]]
        into += [(0, {})] * (numbers[node] in opening)
        builder.add_node(_number(nodes[node], "t") * scale, into)
    builder.add_node(0.0, [(numbers[node], {}) for node in ends])
    return builder.lattice()


class _Builder:
    """Takes nodes in topological order, between a new first node and a new last one."""

    def __init__(self, header: Fields) -> None:
        self.header, self.base = header, _number(header, "base", math.e)
        self.times: list[Seconds] = [0.0]
        self.arcs: list[tuple[int, int, int, float, float]] = []
        self.words: dict[str, tuple[int, list[int]]] = {}
        self.lengths: list[int] = []
        self.pieces: list[tuple[int, Seconds, Seconds]] = []
        # HTK multiplies the language score up. Posteriors need the acoustic one divided instead.
        self.lm_weight = _number(header, "lmscale", 1)
        self.divisor = max(self.lm_weight, 1)
        self.scale, self.penalty = _number(header, "acscale", 1), _number(header, "wdpenalty")

    def _log(self, link: Fields, name: str) -> float:
        if self.base == 0:  # plain probabilities
            return math.log(max(_number(link, name, 1), 1e-300))
        return _number(link, name) * math.log(self.base)

    def add_node(self, time: Seconds, arriving: list[tuple[int, Fields]]) -> None:
        spoken = []
        for source, link in arriving:
            label, syllables, score = NULL, list[int](), self.scale * self._log(link, "a")
            if word := _word(link.get("W", "")):
                if word not in self.words:
                    self.words[word] = len(self.words), _syllables(word)
                label, syllables = self.words[word]
                score += self.penalty * (math.log(self.base) if self.base else 1)
            arc = source, len(self.times), label, score / self.divisor, self._log(link, "l")
            self.arcs.append(arc)
            spoken.append(syllables)
            # Order is later read from times, so every syllable must take some.
            time = max(time, self.times[source] + SHORTEST_SYLLABLE * len(syllables))
        if not 0 <= time <= LATEST_TIME:
            raise ValueError(f"its times must be from 0 to {LATEST_TIME} seconds")
        for (source, link), syllables in zip(arriving, spoken, strict=True):
            self.lengths.append(len(syllables))
            self.pieces += _timed(syllables, self.times[source], time, link.get("d", ""))
        self.times.append(time)

    def lattice(self) -> Lattice:
        source, target, label, acoustic, language = map(np.array, zip(*self.arcs, strict=True))
        table = np.array(self.pieces).reshape(-1, 3)
        pieces = Pieces(np.cumsum([0, *self.lengths]), table[:, 0].astype(np.int64), table[:, 1:])
        weight, times = self.lm_weight / self.divisor, np.array(self.times)
        whole = Lattice(
            times, source, target, label, acoustic, language, pieces, list(self.words), weight
        ).within(WIDEST_BEAM)
        if not len(whole.source):
            raise ValueError("no path leads from its start to its end")
        return replace(whole, times=np.r_[whole.times[1:].min(), whole.times[1:]])


def _timed(
    syllables: list[int], start: Seconds, end: Seconds, division: str
) -> list[tuple[int, Seconds, Seconds]]:
    pieces, now = list[tuple[int, Seconds, Seconds]](), start
    for name, length in re.findall(r":(\w+),(\d*\.?\d+)", division):
        due = len(pieces) < len(syllables) and name == NAMES[syllables[len(pieces)]]
        if due and float(length) >= SHORTEST_SYLLABLE:
            pieces.append((syllables[len(pieces)], now, now + float(length)))
        now += float(length)
    if len(pieces) == len(syllables) and now <= end + 1e-4:
        return pieces
    step = (end - start) / max(len(syllables), 1)
    return [(s, start + n * step, start + (n + 1) * step) for n, s in enumerate(syllables)]
