"""Which recordings and speakers a query's filters allow."""

import math
import re
import threading
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from datetime import date, datetime, timedelta
from functools import cached_property, lru_cache
from pathlib import Path
from typing import NamedTuple

from indexer.query.catalogue_index import TEXT_FIELDS, CatalogueIndex, words_in
from indexer.query.filter_syntax import QUOTES
from indexer.query.query import Filter, QueryError
from indexer.store import recordings
from indexer.store.dates import read_date
from indexer.store.recordings import Recording
from indexer.store.snapshot import Snapshot
from sdr.common.errors import SdrError
from sdr.mandarin.lookalikes import plain_characters

REMEMBERED = 64  # filters

Ids = frozenset[int]


class _Period(NamedTuple):
    """Bounds that ISO dates are compared with as text."""

    first: str
    last: str

    @classmethod
    def read(cls, text: str) -> "_Period":
        ends = re.split(r"\.\.|~", re.sub("^>=(.*)", r"\1..", re.sub("^<=", "..", text)))
        try:
            first, last = (read_date(end) if end else "" for end in (ends[0], ends[-1]))
        except SdrError as error:
            raise QueryError(
                "{text} is not a date; write 2024, 2024-05-01 or 2024-01..2024-06.", text=text
            ) from error
        return cls(first or "0", f"{last}~")

    def holds(self, day: str) -> bool:
        return self.first <= day <= self.last

    def contains(self, other: "_Period") -> bool:
        return self.first <= other.first and other.last <= self.last


def _narrowed(periods: set[_Period]) -> list[_Period]:
    """Periods that overlap narrow each other. Those that do not are left as alternatives."""
    inner = [p for p in periods if not any(p.contains(other) for other in periods - {p})]
    narrowed: list[_Period] = []
    for period in sorted(inner):
        if narrowed and period.first <= narrowed[-1].last:
            narrowed[-1] = narrowed[-1]._replace(first=period.first)
        else:
            narrowed.append(period)
    return narrowed


def _demands(filters: Sequence[Filter]) -> Iterator[tuple[list[Filter], bool]]:
    """Groups that must all hold, and whether OR joins each. The rest are grouped by field."""
    chains: list[list[Filter]] = []
    for each in filters:
        if not (each.alternative and chains):
            chains.append([])
        chains[-1].append(each)
    by_field = defaultdict[str, list[Filter]](list)
    for chain in chains:
        if len({each.field == "speaker" for each in chain}) > 1:
            raise QueryError("OR cannot join speaker: to a filter of another kind.")
        if len(chain) > 1 or chain[0].negated:
            yield chain, True
        else:
            by_field[chain[0].field] += chain
    yield from ((group, False) for group in by_field.values())


def speaker_test(filters: Sequence[Filter]) -> Callable[[str], bool] | None:
    """Whether the filters allow words by a given speaker; None if they name no speaker.

    Speech whose speaker is not known has the empty name.
    """
    groups = [group for group, _ in _demands(filters) if group[0].field == "speaker"]

    def fits(wanted: Filter, speaker: str) -> bool:
        words, name = (f" {' '.join(words_in(text))} " for text in (wanted.value, speaker))
        return (words == name if wanted.exact else words in name) != wanted.negated

    @lru_cache(maxsize=1024)
    def allows(speaker: str) -> bool:
        return all(any(fits(each, speaker) for each in group) for group in groups)

    return allows if groups else None


def day_test(filters: Sequence[Filter]) -> Callable[[str], bool] | None:
    """Whether the filters allow what was on air on a given ISO date; None if they name no date."""
    demands = []
    for group, joined_by_or in _demands(filters):
        if _all_dates(group):
            periods = [(_Period.read(each.value), each.negated) for each in group]
            narrowed = [(period, False) for period in _narrowed({p for p, _ in periods})]
            demands.append(periods if joined_by_or else narrowed)

    def allows(day: str) -> bool:
        return all(any(p.holds(day) != negated for p, negated in each) for each in demands)

    return allows if demands else None


def _all_dates(group: list[Filter]) -> bool:
    return all(each.field == "date" for each in group)


def _days_on_air(recording: Recording) -> list[str]:
    """More than its own date, if it runs past midnight."""
    if len(recording.date) < len("2024-05-01") or not recording.time:
        return [recording.date]
    began = datetime.fromisoformat(f"{recording.date}T{recording.time}")
    elapsed = began - began.replace(hour=0, minute=0, second=0)
    count = math.ceil((elapsed + timedelta(seconds=recording.duration)) / timedelta(days=1))
    days = range(began.toordinal(), min(began.toordinal() + count, date.max.toordinal() + 1))
    return [date.fromordinal(day).isoformat() for day in days] or [recording.date]


class _Catalogue:
    """Answers about one state of the catalogue."""

    def __init__(self, archive: Path, every: list[Recording]) -> None:
        self._archive, self._every = archive, every
        self.everything = frozenset(recording.id for recording in every)
        self.matching = lru_cache(REMEMBERED)(self._matching)
        self.on_allowed_days = lru_cache(REMEMBERED)(self._on_allowed_days)

    @cached_property
    def index(self) -> CatalogueIndex:
        return CatalogueIndex(self._archive, self._every)

    @cached_property
    def _all_text(self) -> str:
        values = {getattr(recording, name) for recording in self._every for name in TEXT_FIELDS}
        return "\n".join("".join(words_in(value)) for value in values)

    def may_hold(self, text: str) -> bool:
        """False if no entry has the text's words in a row. It spares most searches the index."""
        return "".join(words_in(text)) in self._all_text

    @cached_property
    def _by_day(self) -> dict[str, list[int]]:
        by_day = defaultdict(list)
        for recording in self._every:
            for day in _days_on_air(recording):
                by_day[day].append(recording.id)
        return by_day

    def _on_allowed_days(self, filters: tuple[Filter, ...]) -> Ids:
        allows = day_test(filters)
        if not allows:
            return self.everything
        return Ids().union(*(ids for day, ids in self._by_day.items() if allows(day)))

    def _matching(self, wanted: Filter) -> Ids:
        if wanted.field == "date":
            return self.on_allowed_days((wanted,))
        if wanted.exact:
            found = self._equal(wanted.field, wanted.value)
        else:
            found = self.index.holding(wanted.field, wanted.value)
        return self.everything - found if wanted.negated else found

    def _equal(self, field: str, text: str) -> Ids:
        """Where the field is that text or, if it is nowhere, the same words written otherwise."""
        values = {getattr(recording, field) for recording in self._every}
        same = {value for value in values if plain_characters(value).translate(QUOTES) == text}
        if not same and (words := words_in(text)):
            same = {value for value in values if words_in(value) == words}
        return frozenset(r.id for r in self._every if getattr(r, field) in same)

    def meeting(self, group: list[Filter], joined_by_or: bool) -> Ids:
        if joined_by_or:
            return Ids().union(*map(self.matching, group))
        # A whole value narrows the words that it holds, as a chip must narrow what was typed.
        exact = [self.matching(each) for each in group if each.exact]
        loose = [self.matching(each) for each in group if not each.exact]
        return Ids().union(*exact, *(ids for ids in loose if not any(ids & e for e in exact)))


class Filters:
    """Follows an archive's catalogue. Threads may share it."""

    def __init__(self, archive: Path) -> None:
        self._archive, self._stamp, self._lock = archive, "", threading.Lock()
        self._catalogue = _Catalogue(archive, [])

    def allowed(self, db: Snapshot, filters: Sequence[Filter]) -> Ids:
        """The recordings that may hold hits. Each must pass `day_test` and `speaker_test` too."""
        with self._lock:
            catalogue = self._current(db)
            allowed = catalogue.on_allowed_days(tuple(filters))
            for group, joined_by_or in _demands(filters):
                if group[0].field != "speaker" and not _all_dates(group):
                    allowed &= catalogue.meeting(group, joined_by_or)
            return allowed

    def mentioning(self, db: Snapshot, text: str) -> Ids:
        """The recordings whose entry holds each of the text's spaced words, in any field."""
        with self._lock:
            catalogue = self._current(db)
            if not all(map(catalogue.may_hold, text.split())):
                return Ids()
            found = [
                Ids().union(*(catalogue.matching(Filter(name, word)) for name in TEXT_FIELDS))
                for word in text.split()
                if words_in(word)
            ]
            return Ids.intersection(*found) if found else Ids()

    def _current(self, db: Snapshot) -> _Catalogue:
        if self._stamp != (stamp := db.stamp("catalogue")):
            self._catalogue = _Catalogue(self._archive, list(recordings.every(db)))
            self._stamp = stamp
        return self._catalogue
