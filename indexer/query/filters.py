"""Which recordings a query's filters allow, by a Whoosh index of the catalogue.

Whoosh unpickles its index, so that lives in the user's own cache and never in an archive.
"""

import hashlib
import os
import re
import threading
import warnings
from collections.abc import Sequence
from operator import attrgetter
from pathlib import Path
from typing import Any

from filelock import FileLock

from indexer.query.query import Filter, QueryError
from indexer.store import recordings
from indexer.store.catalogue import read_date
from indexer.store.snapshot import Snapshot
from sdr.common.errors import SdrError
from sdr.common.runtime import cache_dir
from sdr.mandarin.hanzi import HANZI, simplify

# Whoosh compiles its modules as it needs them, and new Pythons warn about their style.
warnings.filterwarnings("ignore", category=SyntaxWarning, module=".*whoosh")

TEXT_FIELDS = ("name", "title", "programme", "station", "notes")
WORD = re.compile(rf"[{HANZI}]|[^\W_{HANZI}]+")  # Chinese has no spaces, so a character is a word
REMEMBERED = 64  # filters


def _words(text: str) -> list[str]:
    return WORD.findall(simplify(text).casefold())


def _whoosh_query(condition: Filter) -> Any:
    from whoosh import query

    if condition.field != "date":
        words = _words(condition.value)
        return query.Phrase(condition.field, words) if words else query.NullQuery
    ends = re.split(r"\.\.|~", re.sub("^>=(.*)", r"\1..", re.sub("^<=", "..", condition.value)))
    try:
        first, last = (read_date(end) if end else "" for end in (ends[0], ends[-1]))
    except SdrError as error:
        raise QueryError(
            "{text} is not a date; write 2024, 2024-05-01 or 2024-01..2024-06.",
            text=condition.value,
        ) from error
    return query.TermRange("date", first or "0", f"{last}~")


class Filters:
    def __init__(self, archive: Path) -> None:
        self.folder = (
            cache_dir() / "catalogues" / hashlib.sha256(os.fsencode(archive)).hexdigest()[:16]
        )
        self._stamp, self._lock = "", threading.Lock()
        self._everything: frozenset[int] = frozenset()
        self._ids: dict[int, int] = {}
        self._searcher: Any = None
        self._answers: dict[tuple[str, str], frozenset[int]] = {}

    def allowed(self, db: Snapshot, conditions: Sequence[Filter]) -> frozenset[int]:
        """Filters on one field are alternatives, and those on different fields must all hold."""
        with self._lock:
            if self._stamp != db.stamp("catalogue"):
                self._refresh(db)
            allowed = self._everything
            for field in {c.field for c in conditions if not c.negated}:
                wanted = [
                    self._matching(c) for c in conditions if c.field == field and not c.negated
                ]
                allowed &= frozenset.union(*wanted)
            return allowed.difference(*(self._matching(c) for c in conditions if c.negated))

    def _matching(self, condition: Filter) -> frozenset[int]:
        key = condition.field, condition.value
        if key not in self._answers:
            if len(self._answers) >= REMEMBERED:
                self._answers.clear()
            numbers = self._searcher.docs_for_query(_whoosh_query(condition))
            self._answers[key] = frozenset(self._ids[number] for number in numbers)
        return self._answers[key]

    def _refresh(self, db: Snapshot) -> None:
        """Writes only the entries that differ from the archive's."""
        self.folder.mkdir(parents=True, exist_ok=True)
        rows = map(attrgetter("id", "date", *TEXT_FIELDS), recordings.every(db))
        entries = {f"{row[0]} {hashlib.sha1(repr(row).encode()).hexdigest()}": row for row in rows}
        with FileLock(self.folder / "lock"):
            catalogue = self._open()
            with catalogue.reader() as reader:
                held = {stored["key"]: number for number, stored in reader.iter_docs()}
            if held.keys() != entries.keys():
                with catalogue.writer() as writer:
                    for key in held.keys() - entries.keys():
                        writer.delete_document(held[key])
                    for key in entries.keys() - held.keys():
                        _, date, *texts = entries[key]
                        words = (" ".join(_words(text)) for text in texts)
                        writer.add_document(
                            key=key, date=date, **dict(zip(TEXT_FIELDS, words, strict=True))
                        )
            if self._searcher:
                self._searcher.close()
            self._searcher = catalogue.searcher()
        stored = self._searcher.reader().iter_docs()
        self._ids = {number: int(entry["key"].split()[0]) for number, entry in stored}
        self._everything, self._answers = frozenset(self._ids.values()), {}
        self._stamp = db.stamp("catalogue")

    def _open(self) -> Any:
        from whoosh import analysis, fields, index

        if index.exists_in(str(self.folder)):
            return index.open_dir(str(self.folder))
        spaced = {name: fields.TEXT(analysis.SpaceSeparatedTokenizer()) for name in TEXT_FIELDS}
        schema = fields.Schema(key=fields.STORED, date=fields.ID, **spaced)
        return index.create_in(str(self.folder), schema)
