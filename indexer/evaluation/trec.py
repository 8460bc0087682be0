"""Queries, judgements and runs in their plain text forms."""

import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from urllib.parse import quote, unquote

import numpy as np

from indexer.store.uploads import Qrels, Queries
from sdr.common.errors import SdrError
from sdr.common.tables import HEADER_SEARCH, read_rows, tab_line

ID_HEADINGS = {"id", "qid", "query_id", "query id", "queryid", "topic", "编号", "序号"}
TEXT_HEADINGS = {"text", "query", "pinyin", "hanzi", "title", "查询", "文本", "关键词"}

RankedList = list[tuple[str, float]]


@lru_cache(maxsize=1 << 17)
def encode_name(name: str) -> str:
    """A name with its spaces and percent signs percent-encoded, so that it is one TREC field."""
    return re.sub(r"[\s%]", lambda found: quote(found[0]), name)


def read_queries(text: str, name: str) -> Queries:
    """A table of ids and texts, with or without a header. `name` is the file's, for messages."""
    rows, lines = read_rows(text, name), text.split("\n")
    columns, width = (0, 1), 0
    for place, (_, cells) in enumerate(rows[:HEADER_SEARCH]):
        ids, texts = (
            [n for n, c in enumerate(cells) if c.lower() in h] for h in (ID_HEADINGS, TEXT_HEADINGS)
        )
        if ids and texts:
            rows, columns = [row for row in rows[place:] if row.cells != cells], (ids[0], texts[0])
            width = len(cells)
            break
    queries: Queries = {}
    for line, cells in rows:
        key, query = (cells[column] if column < len(cells) else "" for column in columns)
        if key.startswith("#") or (not queries and line <= HEADER_SEARCH and not (key and query)):
            continue  # a comment or a title
        if not key or not query:
            raise SdrError(f"{name}, line {line}: a query needs an id, a tab and its text.")
        width = width or len(cells)
        if any(cells[width:]):
            raise SdrError(f"{name}, line {line}: put quotes around text that holds the delimiter.")
        if _quotes_are_its_own(lines[line - 1], key, query):
            query = f'"{query}"'
        if queries.setdefault(key, query) != query:
            raise SdrError(f"{name}, line {line}: the id {key} is used for two queries.")
    if not queries:
        raise SdrError(f"{name} holds no queries; each line is an id, a tab and the text.")
    return queries


def _quotes_are_its_own(line: str, key: str, query: str) -> bool:
    """Whether quotes around a tab-separated query ask for a phrase, and do not only wrap a cell.

    Programs wrap either every cell, or only those that hold a quote or a delimiter.
    """
    cells = [cell.strip() for cell in line.split("\t")]
    return key in cells and f'"{query}"' in cells and not re.search('[",;]', query)


def read_qrels(text: str, name: str) -> Qrels:
    """TREC's four columns, or the same table from a spreadsheet, with or without the second."""
    qrels: Qrels = {}
    lines = text.split("\n")
    for line, cells in read_rows(text, name):
        spaced, cells = lines[line - 1].split(), [cell for cell in cells if cell]
        fields = (
            spaced if len(cells) < 3 or (len(spaced) == 4 and spaced[1] in ("0", "Q0")) else cells
        )
        fields = cells[0].split() if len(cells) == 1 else fields
        if fields[0].startswith("#"):
            continue
        if len(fields) in (3, 4) and re.fullmatch(r"[-+]?\d{1,9}(\.0*)?", fields[-1]):
            judged = qrels.setdefault(unquote(fields[0]), {})
            judged[unquote(fields[-2])] = int(float(fields[-1]))
        elif qrels or line > HEADER_SEARCH:
            raise SdrError(f"{name}, line {line}: expected `query 0 recording relevance`.")
    if not qrels:
        raise SdrError(f"{name} holds no judgements; each line is `query 0 recording relevance`.")
    return qrels


def ranked(scores: Mapping[str, float], depth: int) -> RankedList:
    """The best `depth` in trec_eval's order: by single-precision score, ties by falling name."""
    rounded = zip(scores, np.fromiter(scores.values(), np.float32).tolist(), strict=True)
    return sorted(rounded, key=lambda pair: (pair[1], encode_name(pair[0])), reverse=True)[:depth]


def run_lines(run: Mapping[str, RankedList], tag: str = "sdr") -> Iterator[str]:
    for query, ranking in run.items():
        for rank, (name, score) in enumerate(ranking, 1):
            yield f"{encode_name(query)} Q0 {encode_name(name)} {rank} {score:.9g} {tag}\n"


def qrels_lines(qrels: Qrels) -> Iterator[str]:
    for query, judged in qrels.items():
        for name, relevance in judged.items():
            yield f"{encode_name(query)} 0 {encode_name(name)} {relevance}\n"


def query_lines(queries: Queries) -> Iterator[str]:
    """Lines that `read_queries` reads back exactly. A cell is wrapped only if it must be."""
    for key, text in queries.items():
        plain = re.fullmatch(r'[^"\t\n][^\t\n]*|"[^",;\t\n]+"', text) and not key.startswith('"')
        yield f"{key}\t{text}\n" if plain else tab_line((key, text))
