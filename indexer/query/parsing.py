"""What the user typed, as one graph of readings with the words and phrases marked in it."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import Enum
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

from indexer.query import readings
from indexer.query.readings import Piece
from sdr.common.errors import SdrError
from sdr.mandarin.hanzi import HANZI, HANZI_RUN, simplify
from sdr.mandarin.pinyin import Reading

LONGEST_QUERY = 1000  # characters
MOST_EDGES = 400  # syllable positions, over all the readings of a query
FILTERS = {
    "programme": "programme", "program": "programme", "节目": "programme", "節目": "programme",
    "station": "station", "电台": "station", "電台": "station", "date": "date", "日期": "date",
    "title": "title", "标题": "title", "標題": "title", "notes": "notes", "备注": "notes",
    "name": "name",
}  # fmt: skip
QUOTES = str.maketrans(dict.fromkeys("“”„「」『』", '"') | dict.fromkeys("‘’ʼ`´", "'"))
FILTER = re.compile(rf'(?<!\S)(-?)({"|".join(FILTERS)}): ?(?:"([^"]*)"|(\S+))', re.I)
GROUP = re.compile(
    r'(?<![^\s"])(-(?=\S))?"([^"]*)"|(?<!\S)-([^\s"]+)|"([^"]*)"|((?:{[^{}"]*}|[^\s"])+)'
)
LATIN = "a-zA-Z\u00c0-\u024f\u0251\u0261\u0300-\u036f"
NUMBER = r"[0-9]+(?:,[0-9]{3}(?![0-9]))*(?:\.[0-9]+)?%?"
DOUBT = r"{[^{}]*}"
WORD = re.compile(rf"{DOUBT}|(?:{NUMBER}|[{LATIN}]:|['-](?=\w)|[\w\u0300-\u036f{HANZI}])+")
RUN = re.compile(rf"[{HANZI}]+|[{LATIN}](?:[{LATIN}:'-]|[0-5](?![0-9%]|\.[0-9]))*|{NUMBER}|[^\W_]+")


class QueryError(SdrError):
    """A query that cannot be searched. The message keeps its template, for translation."""

    def __init__(self, template: str, **values: object) -> None:
        super().__init__(template.format(**values))
        self.template, self.values = template, values


class Role(Enum):
    PHRASE = "phrase"  # all the loose words, one after another
    WORD = "word"
    QUOTED = "quoted"
    EXCLUDED = "excluded"


class Span(NamedTuple):
    """The part of the graph between two nodes."""

    low: int
    high: int
    role: Role
    characters: str  # one a syllable, if it was all typed in hanzi


class Filter(NamedTuple):
    field: str
    value: str
    negated: bool = False


@dataclass
class Query:
    text: str
    edges: dict[tuple[int, int], list[Reading]] = field(default_factory=dict)  # sorted
    spans: list[Span] = field(default_factory=list)
    filters: list[Filter] = field(default_factory=list)
    shown: list[str] = field(default_factory=list)  # how each word was read
    ignored: list[str] = field(default_factory=list)
    looping: bool = False  # from a grammar, so that a match may be much longer than the shortest

    @property
    def wanted(self) -> list[Span]:
        return [span for span in self.spans if span.role is not Role.EXCLUDED]

    @property
    def outermost(self) -> list[Span]:
        """What is wanted, with nothing counted twice."""
        return [span for span in self.wanted if span.role is not Role.WORD]

    @cached_property
    def suggestion(self) -> str | None:
        text = self.text
        for word in self.ignored[:3]:
            text = text.replace(word, readings.suggestion(word) or word)
        return None if text == self.text else text

    def likeliest(self, low: int, high: int) -> list[tuple[int, int]]:
        """The edges of the likeliest way between two nodes, and of those the shortest."""
        best: dict[int, tuple[float, list[tuple[int, int]]]] = {low: (1.0, [])}
        for (start, end), choices in self.edges.items():
            if start in best and end <= high:
                weight = best[start][0] * 0.999 * max(choice.weight for choice in choices)
                if end not in best or weight > best[end][0]:
                    best[end] = weight, [*best[start][1], (start, end)]
        return best[high][1]


def parse(text: str) -> Query:
    if len(text) > LONGEST_QUERY:
        raise QueryError("The query is over the limit of {most:,} characters.", most=LONGEST_QUERY)
    text = text.encode("utf-8", "replace").decode()
    query, plain = Query(text), unicodedata.normalize("NFKC", text.translate(QUOTES))
    for minus, name, quoted, bare in FILTER.findall(plain):
        query.filters.append(Filter(FILTERS[name.casefold()], quoted or bare, bool(minus)))
    loose, groups = [], []
    for minus, quoted, excluded, inner, word in GROUP.findall(simplify(FILTER.sub(" ", plain))):
        if word:
            loose.append(word)
        else:
            role = Role.EXCLUDED if minus or excluded else Role.QUOTED
            groups.append((role, quoted or excluded or inner))
    graph = _Graph(query)
    graph.add(Role.PHRASE, " ".join(loose))
    for role, words in groups:
        graph.add(role, words)
    if not query.wanted:
        raise _nothing_to_find(query)
    query.edges = dict(sorted(graph.edges.items()))
    return query


def _nothing_to_find(query: Query) -> QueryError:
    if not query.ignored:
        return QueryError("The query has nothing to look for; type pinyin or Chinese characters.")
    template = "Cannot search for {words}: it is not pinyin or Chinese."
    hint = " Did you mean {suggestion}?" if query.suggestion else ""
    return QueryError(template + hint, words=", ".join(query.ignored), suggestion=query.suggestion)


class _Graph:
    def __init__(self, query: Query) -> None:
        self.query, self.end = query, 0
        self.edges: dict[tuple[int, int], list[Reading]] = defaultdict(list)

    def add(self, role: Role, text: str) -> None:
        words = [self._append(word) for token in WORD.findall(text) for word in self._words(token)]
        if not words:
            return
        self.query.spans.append(_joined(words, role))
        shown = " ".join(shown for _, shown in words)
        self.query.shown.append(
            {Role.QUOTED: '"{}"', Role.EXCLUDED: '-"{}"'}.get(role, "{}").format(shown)
        )
        if role is Role.PHRASE:
            # Spaces also part the syllables of one word, so lone syllables stay together.
            parts = []
            for lone, run in groupby(words, lambda word: " " not in word[1]):
                group = list(run)
                parts += [_joined(group, Role.WORD)] if lone else [span for span, _ in group]
            self.query.spans += parts if len(parts) > 1 else []

    def _words(self, token: str) -> Iterator[list[Piece]]:
        """What cannot be read is set aside, and parts the word that held it."""
        word: list[Piece] = []
        for run in [token] if token[0] == "{" else RUN.findall(token):
            for text, piece in _read(run):
                if piece:
                    word.append(piece)
                    continue
                self.query.ignored.append(text)
                if word:
                    yield word
                word = []
        if word:
            yield word

    def _append(self, word: list[Piece]) -> tuple[Span, str]:
        low = self.end
        for piece in word:
            for reading in piece.readings:
                self.edges[self.end + reading.start, self.end + reading.end].append(reading)
            self.end += piece.end
            if len(self.edges) > MOST_EDGES:
                raise QueryError(
                    "The query is over the limit of {most} syllable readings.", most=MOST_EDGES
                )
        typed = "".join(p.characters for p in word) * all(p.characters for p in word)
        return Span(low, self.end, Role.WORD, typed), " ".join(piece.shown for piece in word)


def _joined(words: list[tuple[Span, str]], role: Role) -> Span:
    typed = [span.characters for span, _ in words]
    return Span(words[0][0].low, words[-1][0].high, role, "".join(typed) * all(typed))


def _read(run: str) -> list[tuple[str, Piece | None]]:
    if run[0] == "{":
        return [(run, readings.of_doubt(run[1:-1]))]
    if re.fullmatch(NUMBER, run):
        return [(run, readings.of_number(run))]
    if HANZI_RUN.fullmatch(run):
        piece = readings.of_hanzi(run)
        return [(run, piece)] if piece else [(c, readings.of_hanzi(c)) for c in run]
    piece = readings.of_latin(run)
    parts = re.findall(rf"[{LATIN}]+|[0-9]+", run)
    if piece or len(parts) < 2:
        return [(run, piece)]
    pieces = [pair for part in parts for pair in _read(part)]  # such as MP3 or H5N1
    return pieces if all(piece for _, piece in pieces) else [(run, None)]
