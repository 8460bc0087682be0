"""Where forms come from: a TOML file, or the values that an archive's catalogue already has."""

import contextlib
import tomllib
from pathlib import Path
from typing import Any

from indexer.ingest import catalogue_table
from indexer.query.acceptor import as_phrase
from indexer.query.query import QueryError
from indexer.store import recordings
from indexer.store.catalogue import CatalogueEntry
from indexer.store.recordings import CATALOGUE_FIELDS
from indexer.store.snapshot import Snapshot
from indexer.voice import dates
from indexer.voice.fields import STRICT, Field, one_of
from indexer.voice.forms import Form
from sdr.common.errors import SdrError
from sdr.common.tables import read_file, read_records
from sdr.grammar.graph import graph_of, load_grammar

KEYWORDS = dict(zip(CATALOGUE_FIELDS, "标题 节目 电台 日期 时间 备注".split(), strict=True))
MOST_KNOWN = 2000  # values of a field that the default form listens for


def _unlisted(name: str, keywords: list[str]) -> Field:
    """A field with no list of its own: a date, a time or free text."""
    if name == "date":
        return Field(keywords, graph_of(dates.date_grammar()), dates.date_of, STRICT)
    if name == "time":
        return Field(keywords, graph_of(dates.time_grammar()), dates.time_of, STRICT)
    return Field(keywords, None)


def default_form(db: Snapshot) -> Form:
    """A form that listens for the catalogue's programmes and stations, and takes new ones."""
    fields = {name: _unlisted(name, [keyword]) for name, keyword in KEYWORDS.items()}
    for name in ("programme", "station"):
        known = []
        for value in recordings.commonest(db, name, MOST_KNOWN):
            with contextlib.suppress(QueryError):
                known += [] if as_phrase(value).ignored else [value]
        fields[name] = Field([KEYWORDS[name]], one_of(known) if known else None, is_open=True)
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
    if listed and name not in ("date", "time"):
        return Field(keywords, one_of(listed))
    return _unlisted(name, keywords)


def read_form(path: Path, encoding: str = "utf-8") -> Form:
    """The form that a TOML file describes. `encoding` is that of the table that it names."""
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
