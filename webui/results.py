"""Hits arranged for the results page."""

from collections import Counter
from dataclasses import dataclass, field

from indexer.search.hits import Hit
from indexer.search.repeats import fold
from indexer.store.recordings import Recording

FACET_VALUES = 8


@dataclass
class Group:
    recording: Recording
    rows: list[list[Hit]] = field(default_factory=list)  # each is the airings of the same words
    hits: list[Hit] = field(default_factory=list)  # all in this recording, for its timeline


def grouped(hits: list[Hit], known: dict[int, Recording], order: str = "score") -> list[Group]:
    """`order` is score, newest or oldest. Recordings with no date come last."""
    if order != "score":
        dated = [hit for hit in hits if known[hit.recording_id].date]
        dated.sort(key=lambda hit: _aired(known[hit.recording_id]), reverse=order == "newest")
        hits = dated + [hit for hit in hits if not known[hit.recording_id].date]
    groups: dict[int, Group] = {}
    for row in fold(hits):
        number = row[0].recording_id
        groups.setdefault(number, Group(known[number])).rows.append(row)
    for hit in hits:
        if hit.recording_id in groups:
            groups[hit.recording_id].hits.append(hit)
    for group in groups.values():
        group.rows.sort(key=lambda row: row[0].start)
    return list(groups.values())


def _aired(recording: Recording) -> tuple[str, str]:
    return recording.date, recording.time


def facets(hits: list[Hit], known: dict[int, Recording]) -> dict[str, list[tuple[str, int]]]:
    """The commonest values of each filter among the hits: months within a year, else years."""
    found = [known[hit.recording_id] for hit in hits]
    one_year = len({recording.date[:4] for recording in found if recording.date}) == 1
    values = {
        "programme": [recording.programme for recording in found],
        "station": [recording.station for recording in found],
        "date": [recording.date[: 7 if one_year else 4] for recording in found],
    }
    counts = {name: Counter(filter(None, each)) for name, each in values.items()}
    return {name: each.most_common(FACET_VALUES) for name, each in counts.items() if each}
