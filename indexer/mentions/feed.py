"""A saved list's latest mentions, in the shape of an Atom feed (RFC 4287)."""

from datetime import UTC, datetime
from heapq import nlargest
from typing import NamedTuple
from uuid import NAMESPACE_URL, uuid5

import numpy as np

from indexer.mentions.finding import Mention
from indexer.mentions.results import Mentions
from indexer.search.options import CONTEXT
from indexer.store.recordings import Recording

MOST_SHOWN = 20  # mentions of one term in an entry


class FeedEntry(NamedTuple):
    """One recording. Its id stays when the recording grows, moves or is corrected."""

    id: str
    recording: Recording
    updated: datetime
    mentions: list[Mention]  # in order of time; the first MOST_SHOWN of each term
    counts: dict[str, int]  # of all its mentions, by term


class Feed(NamedTuple):
    id: str
    updated: datetime
    entries: list[FeedEntry]  # the last to be indexed first


def _indexed(recording: Recording) -> datetime:
    """Format 1 did not note it, and the file's time is the nearest thing."""
    return datetime.fromtimestamp(max(recording.indexed or recording.modified, 0) // 10**9, UTC)


def feed(found: Mentions, most: int) -> Feed:
    """The `most` recordings with mentions that were indexed last."""
    with found.database.reading() as db:
        own = uuid5(NAMESPACE_URL, f"sdr:{db.stamp('')}:{found.reader.list}")
    held = {
        number: each.catalogue(number)
        for each in found.by_term
        for number in np.unique(each.found["match"]["recording"]).tolist()
    }
    latest = nlargest(most, held.values(), key=lambda r: (r.indexed, r.id))
    entries = {r.id: FeedEntry(uuid5(own, str(r.id)).urn, r, _indexed(r), [], {}) for r in latest}
    for each in found.by_term:
        rows = each.found[np.isin(each.found["match"]["recording"], list(entries))]
        rows = rows[np.argsort(rows["match"]["start"], kind="stable")]
        for number in np.unique(rows["match"]["recording"]).tolist():
            within = rows[rows["match"]["recording"] == number]
            entries[number].counts[each.count.term] = len(within)
            entries[number].mentions.extend(each.search.mentions(within[:MOST_SHOWN], CONTEXT))
    for entry in entries.values():
        entry.mentions.sort(key=lambda mention: mention.start)
    never = datetime.fromtimestamp(0, UTC)
    updated = max((entry.updated for entry in entries.values()), default=never)
    return Feed(own.urn, updated, list(entries.values()))
