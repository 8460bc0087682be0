"""Where forms come from: a TOML file, or the values that an archive's catalogue already has."""

import contextlib
import tomllib
from pathlib import Path
from typing import Any

from indexer.ingest import catalogue_table
from indexer.query.parsing import QueryError, parse
from indexer.store import recordings
from indexer.store.catalogue import CatalogueEntry
from indexer.store.recordings import CATALOGUE_FIELDS
from indexer.store.snapshot import Snapshot
from indexer.voice.forms import Field, Form, one_of
from sdr.common.errors import SdrError
from sdr.common.tables import read_file, read_records
from sdr.grammar.graph import Graph, graph_of, load_grammar
from sdr.grammar.rules import Choice, Repeat, Sequence

KEYWORDS = dict(zip(CATALOGUE_FIELDS, "标题 节目 电台 日期 时间 备注".split(), strict=True))
YEARS = range(1940, 2050)
MOST_KNOWN = 2000  # values of a field that the default form listens for


def _built_in(name: str) -> Graph | None:
    if name == "date":
        days = Choice.of(*(f"{day}{word}" for day in range(1, 32) for word in "日号"))
        month = Sequence((Choice.of(*(f"{month}月" for month in range(1, 13))), Repeat(days, 0, 1)))
        return graph_of(
            Sequence((Choice.of(*(f"{year}年" for year in YEARS)), Repeat(month, 0, 1)))
        )
    if name == "time":
        minutes = Choice.of("半", "整", *(f"{minute:02}分" for minute in range(1, 60)))
        return graph_of(
            Sequence((Choice.of(*(f"{hour}点" for hour in range(24))), Repeat(minutes, 0, 1)))
        )
    return None


def default_form(db: Snapshot) -> Form:
    """Programmes and stations are those that the catalogue knows, or free text if it knows none."""
    fields = {name: Field([keyword], _built_in(name)) for name, keyword in KEYWORDS.items()}
    for name in ("programme", "station"):
        known = []
        for value in recordings.commonest(db, name, MOST_KNOWN):
            with contextlib.suppress(QueryError):
                known += [] if parse(value).ignored else [value]
        fields[name] = Field([KEYWORDS[name]], one_of(known) if known else None)
    return Form(fields, [])


def _strings(value: Any, what: str) -> list[str]:
    if not value or not isinstance(value, list) or not all(isinstance(each, str) for each in value):
        raise SdrError(f"{what} must be a list of strings")
    return value


def _directory(path: Path, encoding: str) -> list[CatalogueEntry]:
    columns = {name: catalogue_table.COLUMNS[name] for name in CATALOGUE_FIELDS}
    records = read_records(read_file(path, encoding), str(path), columns, ())
    return [catalogue_table.checked_row(record, str(path), line) for line, record in records]


def _field(name: str, options: Any, folder: Path, directory: list[CatalogueEntry]) -> Field:
    if name not in KEYWORDS or not isinstance(options, dict):
        raise SdrError(f"{name} is not one of the catalogue's fields, {', '.join(KEYWORDS)}")
    if unknown := options.keys() - {"keywords", "list", "grammar"}:
        raise SdrError(f"{name} has an unknown setting, {unknown.pop()}")
    keywords = _strings(options.get("keywords", [KEYWORDS[name]]), f"{name}.keywords")
    listed = sorted({row[name] for row in directory if name in row})
    if "grammar" in options:
        return Field(keywords, load_grammar(folder / str(options["grammar"])))
    if "list" in options:
        return Field(keywords, one_of(_strings(options["list"], f"{name}.list")))
    return Field(keywords, _built_in(name) or (one_of(listed) if listed else None))


def read_form(path: Path, encoding: str = "utf-8") -> Form:
    """`encoding` is that of its directory."""
    text = read_file(path)
    try:
        settings = tomllib.loads(text)
        table = settings.pop("directory", None)
        directory = _directory(path.parent / str(table), encoding) if table else []
        fields = {
            name: _field(name, each, path.parent, directory) for name, each in settings.items()
        }
    except (tomllib.TOMLDecodeError, SdrError) as error:
        raise SdrError(f"{path}: {str(error).rstrip('.')}.") from error
    if not fields:
        raise SdrError(f"{path} defines no fields.")
    return Form(fields, directory)
