"""Queries, judgements and runs in their plain text forms."""

import re
from collections.abc import Iterator, Mapping
from urllib.parse import quote, unquote

import numpy as np

from indexer.store.judgements import Qrels, Queries
from sdr.common.errors import SdrError
from sdr.common.tables import HEADER_SEARCH, read_rows

ID_HEADINGS = {"id", "qid", "query_id", "query id", "queryid", "topic", "编号", "序号"}
TEXT_HEADINGS = {"text", "query", "pinyin", "hanzi", "title", "查询", "文本", "关键词"}

RankedList = list[tuple[str, float]]


def encode_name(name: str) -> str:
    return re.sub(r"[\s%]", lambda found: quote(found[0]), name)


def read_queries(text: str, name: str) -> Queries:
    rows = read_rows(text, name)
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
        if queries.setdefault(key, query) != query:
            raise SdrError(f"{name}, line {line}: the id {key} is used for two queries.")
    if not queries:
        raise SdrError(f"{name} holds no queries; each line is an id, a tab and the text.")
    return queries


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
    """As trec_eval would order them: in single precision, and ties by falling name."""
    rounded = ((name, float(np.float32(score))) for name, score in scores.items())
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
    return (f"{key}\t{text}\n" for key, text in queries.items())
