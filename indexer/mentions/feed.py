"""A saved list's latest mentions, in the shape of an Atom feed (RFC 4287)."""

from datetime import UTC, datetime
from heapq import nlargest, nsmallest
from operator import itemgetter
from typing import NamedTuple
from uuid import NAMESPACE_URL, uuid5

import numpy as np

from indexer.mentions.finding import Mention, TermSearch
from indexer.mentions.results import Mentions
from indexer.search.options import CONTEXT
from indexer.store.recordings import Recording

MOST_SHOWN = 20  # mentions in an entry


class FeedEntry(NamedTuple):
    """One recording. Its id stays when the recording grows, moves or is corrected."""

    id: str
    recording: Recording
    updated: datetime
    mentions: list[Mention]  # the first MOST_SHOWN, in order of time
    counts: dict[str, int]  # of all its mentions, by term


class Feed(NamedTuple):
    id: str
    updated: datetime
    entries: list[FeedEntry]  # the last to be indexed first


def _indexed(recording: Recording) -> datetime:
    """When it was indexed. Format 1 did not note that, so its file's time stands in."""
    return datetime.fromtimestamp(max(recording.indexed or recording.modified, 0) // 10**9, UTC)


def feed(found: Mentions, most: int) -> Feed:
    """The `most` recordings with mentions that were indexed last."""
    with found.database.reading() as db:
        identity = uuid5(NAMESPACE_URL, f"sdr:{db.stamp('')}:{found.reader.list}")
    held = {
        number: each.catalogue(number)
        for each in found.by_term
        for number in np.unique(each.found["match"]["recording"]).tolist()
    }
    latest = nlargest(most, held.values(), key=lambda r: (r.indexed, r.id))
    numbers = [recording.id for recording in latest]
    rows = {
        each.search: each.found[np.isin(each.found["match"]["recording"], numbers)]
        for each in found.by_term
    }
    rows = {search: own for search, own in rows.items() if len(own)}
    entries = [_entry(uuid5(identity, str(each.id)).urn, each, rows) for each in latest]
    never = datetime.fromtimestamp(0, UTC)
    return Feed(identity.urn, max((entry.updated for entry in entries), default=never), entries)


def _entry(identity: str, recording: Recording, rows: dict[TermSearch, np.ndarray]) -> FeedEntry:
    """`rows` has each term's rows of FOUND, in this recording and others."""
    counts, heard = {}, []
    for search, found in rows.items():
        if len(own := found[found["match"]["recording"] == recording.id]):
            counts[search.term.term] = len(own)
            starts = own["match"]["start"].tolist()
            heard += [(start, search, own[n : n + 1]) for n, start in enumerate(starts)]
    first = nsmallest(MOST_SHOWN, heard, key=itemgetter(0))
    mentions = [hit for _, search, row in first for hit in search.mentions(row, CONTEXT)]
    return FeedEntry(identity, recording, _indexed(recording), mentions, counts)
