"""Queries, judgements and runs in their plain text forms."""

import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from urllib.parse import quote, unquote

import numpy as np

from indexer.store.uploads import Qrels, Queries
from sdr.common.errors import SdrError
from sdr.common.tables import HEADER_SEARCH, NoHeaderError, Row, read_records, read_rows, tab_line

ID_HEADINGS = {"id", "qid", "query_id", "query id", "queryid", "topic", "编号", "序号"}
TEXT_HEADINGS = {"text", "query", "pinyin", "hanzi", "title", "查询", "文本", "关键词"}
QRELS_COLUMNS = {
    "query": ("qid", "query id", "query-id", "topic", "查询"),
    "recording": ("doc", "docid", "docno", "document", "corpus-id", "录音"),
    "relevance": ("rel", "relevant", "grade", "score", "相关", "相关性"),
}
ITERATIONS = ("0", "Q0")  # TREC's unused second column
GRADE = re.compile(r"[-+]?\d{1,9}(\.0*)?([eE]\+?0+)?")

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
        if key.startswith("#") or (not width and line <= HEADER_SEARCH and not (key and query)):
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
    try:
        table = read_records(text, name, QRELS_COLUMNS, tuple(QRELS_COLUMNS))
        rows = [Row(line, [record[column] for column in QRELS_COLUMNS]) for line, record in table]
    except NoHeaderError:
        rows = _without_titles(list(_fields(text, name)))
    qrels: Qrels = {}
    for line, fields in rows:
        if not _is_judgement(fields):
            raise SdrError(
                f"{name}, line {line}: expected `query 0 recording relevance`, "
                "with a whole number as the relevance."
            )
        qrels.setdefault(unquote(fields[0]), {})[unquote(fields[-2])] = int(float(fields[-1]))
    if not qrels:
        raise SdrError(f"{name} holds no judgements; each line is `query 0 recording relevance`.")
    return qrels


def _fields(text: str, name: str) -> Iterator[Row]:
    """The rows that are not comments, parted at spaces if they are in TREC's form."""
    lines = text.split("\n")
    for line, cells in read_rows(text, name):
        spaced, cells = lines[line - 1].split(), [cell for cell in cells if cell]
        is_trec = len(cells) < 3 or (len(spaced) == 4 and spaced[1] in ITERATIONS)
        fields = cells[0].split() if len(cells) == 1 else spaced if is_trec else cells
        if not fields[0].startswith("#"):
            yield Row(line, fields)


def _is_judgement(fields: list[str]) -> bool:
    return len(fields) in (3, 4) and bool(GRADE.fullmatch(fields[-1]))


def _without_titles(rows: list[Row]) -> list[Row]:
    """From the first row that is meant as a judgement, even if it is a faulty one."""
    ids = {fields[0] for _, fields in rows if _is_judgement(fields)}
    for place, (line, fields) in enumerate(rows):
        is_trec = len(fields) == 4 and fields[1] in ITERATIONS and re.search(r"\d", fields[0])
        if fields[0] in ids or is_trec or line > HEADER_SEARCH:
            return rows[place:]
    return []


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
