"""Counts the mentions of a list of terms, all of them or those that a reader has not had."""

from collections.abc import Callable, Sequence
from functools import cache, partial

import numpy as np

from indexer.mentions.counts import GROUPINGS
from indexer.mentions.finding import TermSearch, places_of
from indexer.mentions.keeping import KeptMentions
from indexer.mentions.results import Mentions, TermMentions
from indexer.search.marks import Marks
from indexer.search.searcher import Searcher
from indexer.store import term_lists
from indexer.store.judgements import Place
from indexer.store.term_lists import Reader, Term
from sdr.common.arrays import Ints
from sdr.common.errors import SdrError

Progress = Callable[[int, int], None]  # takes the terms that are done, and their number


def count(
    searcher: Searcher,
    terms: Sequence[Term],
    reader: Reader,
    by: str,
    new: bool,
    progress: Progress | None = None,
) -> Mentions:
    """As `Archive.mentions`."""
    if by not in GROUPINGS:
        raise SdrError(f"Mentions are counted by {', '.join(GROUPINGS)}; not by {by}.")
    with searcher.database.reading() as db:
        kept, entries, listed = KeptMentions(db), searcher.entries(db), []
        after = term_lists.read_through(db, reader) if new else 0
        had = cache(partial(term_lists.acknowledged, db, reader))
        for term in terms:
            search = TermSearch(searcher, db, term)
            found = kept.find(search, after, keep=bool(reader.list))
            found = found[_are_new(found, had, term.term)] if new else found
            listed.append(TermMentions(search, found, entries, by))
            if progress:
                progress(len(listed), len(terms))
        hours = entries.hours(kept.changed_since(after) if after else None)
    kept.save(searcher.database)
    return Mentions(searcher.database, reader, by, new, *hours, kept.last_passage, listed)


def _are_new(found: np.ndarray, had: Callable[[int], dict[str, list[Place]]], term: str) -> Ints:
    """A flag for each mention. Decoding again may have moved one that was acknowledged."""
    numbers = np.unique(found["match"]["recording"]).tolist()
    known = Marks({place: True for number in numbers for place in had(number).get(term, ())})
    return np.array([not known.verdict(*place) for place in places_of(found)], bool)


def acknowledge(mentions: Mentions) -> None:
    """As `Archive.acknowledge`."""
    given = ((own.count.term, place) for own in mentions.by_term for place in places_of(own.found))
    with mentions.database.writing() as db:
        term_lists.acknowledge(db, mentions.reader, mentions.last_passage, given)
