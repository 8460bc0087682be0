"""Keeps where a saved list's terms were found, so that only what has changed is searched."""

import json
import zlib
from collections.abc import Collection
from contextlib import suppress
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from indexer.mentions.finding import FOUND, TermSearch
from indexer.search import confidence
from indexer.search.marks import marks_of
from indexer.store import extents, kept_mentions, term_lists
from indexer.store.database import Database
from indexer.store.kept_mentions import KeptSearch
from indexer.store.snapshot import DamageError, Snapshot
from indexer.store.term_lists import Term
from sdr import __version__
from sdr.common.errors import SdrError


class _Update(NamedTuple):
    term: str
    before: KeptSearch | None
    after: KeptSearch
    searched: Collection[int] | None
    found: dict[int, bytes]


def _key(term: Term) -> str:
    return json.dumps(term, ensure_ascii=False)


def _changed_since(db: Snapshot, passage: int) -> set[int]:
    """The recordings that have a later passage: new ones, and those that were written again."""
    return {extent.recording for extent in extents.every(db, after=passage)}


def _by_recording(found: np.ndarray) -> dict[int, bytes]:
    found = found[np.argsort(found["match"]["recording"], kind="stable")]
    numbers, firsts = np.unique(found["match"]["recording"], return_index=True)
    parts = zip(numbers.tolist(), np.split(found, firsts)[1:], strict=True)
    return {number: part.tobytes() for number, part in parts}


class KeptMentions:
    """Finds terms' mentions in one snapshot, and afterwards saves what had to be searched."""

    def __init__(self, db: Snapshot) -> None:
        self.db, self.last_passage = db, db.next_id(extents.SEARCHED) - 1
        self.changed_since = cache(partial(_changed_since, db))
        self._code = zlib.crc32(repr((__version__, confidence.version(), FOUND.descr)).encode())
        self._updates: list[_Update] = []
        self._damaged = False

    def find(self, search: TermSearch, after: int, keep: bool) -> np.ndarray:
        """A term's mentions in the recordings that have a passage later than `after`."""
        # A filter's answer changes with the catalogue, which no passage shows.
        if keep and not any(query.filters for query in search.queries):
            return self._kept_or_found(search, after)
        return search.find(self.changed_since(after) if after else None)

    def _kept_or_found(self, search: TermSearch, after: int) -> np.ndarray:
        key, now = _key(search.term), self._state(search)
        try:
            before = kept_mentions.search_of(self.db, key)
            kept = kept_mentions.found(self.db, key, after)
        except DamageError:
            before, kept, self._damaged = None, {}, True
        stale: set[int] | None = None
        if before and before.method == now.method:
            marked = {recording for recording, *_ in before.marks ^ now.marks}
            stale = self.changed_since(before.last_passage) | marked
        fresh = _by_recording(search.find(stale))
        if before != now:
            self._updates.append(_Update(key, before, now, stale, fresh))
        wanted = self.changed_since(after) if after else fresh
        parts = [stored for n, stored in kept.items() if stale is not None and n not in stale]
        parts += [stored for n, stored in fresh.items() if n in wanted]
        return np.frombuffer(b"".join(parts), FOUND)

    def _state(self, search: TermSearch) -> KeptSearch:
        readings = [(query.text, query.shown) for query in search.queries]
        marks = set()
        for query in search.queries:
            own = marks_of(self.db, query.text)
            marks |= {(*place, query.text, True) for place in own.right}
            marks |= {(*place, query.text, False) for place in own.wrong}
        method = json.dumps([self._code, readings], ensure_ascii=False)
        return KeptSearch(method, self.last_passage, frozenset(marks))

    def save(self, database: Database) -> None:
        """Where the archive cannot be written, the same is searched again next time."""
        if not self._updates or database.frozen:
            return
        with suppress(SdrError), database.writing() as db:
            if self._damaged:
                kept_mentions.forget_all(db)
            for term, before, after, searched, found in self._updates:
                if kept_mentions.search_of(db, term) == before:  # else another got there first
                    kept_mentions.update(db, term, after, searched, found)


def forget_unlisted(db: Snapshot) -> None:
    """Drops what is kept for terms that no list holds."""
    listed = (term for terms in term_lists.every(db).values() for term in terms)
    kept_mentions.keep_only(db, set(map(_key, listed)))
