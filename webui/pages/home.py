"""The home page: what the archive holds, and searches that find something in it."""

import calendar
from collections import Counter
from datetime import date
from functools import lru_cache
from typing import NamedTuple

from flask import render_template, request

from indexer.archive import Archive
from indexer.query.filter_syntax import with_filter
from indexer.store import passages, recordings
from indexer.store.recordings import Recording
from indexer.store.snapshot import Snapshot
from sdr.common.time import Seconds
from sdr.mandarin.words import cut_words, look_up, rarity
from webui.chart import DAY, MONTH
from webui.context import archive

RECENT, MOST_PROGRAMMES = 8, 24
SAMPLED: Seconds = 120  # of each recent recording, for examples
SURE = 0.8  # the confidence of an example's characters
MEANINGS = ("characters", "pinyin", "either word", "with a filter")


class Month(NamedTuple):
    name: str  # 2024-05
    weeks: list[list[tuple[int, int]]]  # each day's number, or 0 outside the month, and its count
    earlier: str | None  # the nearest months that have recordings
    later: str | None


def _month(days: dict[str, int], wanted: str) -> Month | None:
    months = sorted({day[:MONTH] for day in days if len(day) == DAY})
    if not months:
        return None
    place = months.index(wanted) if wanted in months else len(months) - 1
    name, first = months[place], date.fromisoformat(f"{months[place]}-01")
    weeks = calendar.Calendar().monthdayscalendar(first.year, first.month)
    counted = [[(day, days.get(f"{name}-{day:02}", 0)) for day in week] for week in weeks]
    earlier, later = [None, *months, None][place : place + 3 : 2]
    return Month(name, counted, earlier, later)


def _telling_words(db: Snapshot, recording: Recording) -> list[tuple[str, str]]:
    """Nouns that its transcript is sure of, with their pinyin: the repeated, then the rare."""
    tokens = passages.transcript(db, recording.id, 0, 0, SAMPLED)
    tokens = [token for token in tokens if len(token.text) == 1]
    counts, pinyin, place = Counter[str](), {}, 0
    for word in cut_words("".join(token.text for token in tokens)):
        own, listed = tokens[place : (place := place + len(word))], look_up(word)
        is_noun = len(word) > 1 and listed and listed.tag.startswith("n")
        if is_noun and all(token.confidence >= SURE and token.syllables for token in own):
            counts[word] += 1
            pinyin[word] = " ".join(token.pinyin[:-1] for token in own)
    ranked = sorted(counts, key=lambda word: (-counts[word], -rarity(word)))
    return [(word, pinyin[word]) for word in ranked]


@lru_cache(maxsize=1)
def _examples(archive: Archive, stamps: tuple[str, ...]) -> list[tuple[str, str]]:
    """Queries that have been tried on this state of the archive, each with what it shows."""
    with archive.database.reading() as db:
        spoken = [(each, _telling_words(db, each)) for each in recordings.newest(db, RECENT)]
    spoken = [(recording, words) for recording, words in spoken if words]
    if not spoken:
        return []
    drafts = []
    for kind, meaning in enumerate(MEANINGS):
        recording, words = spoken[kind % len(spoken)]
        (word, pinyin), other = words[0], words[1][0] if len(words) > 1 else ""
        field = "programme" if recording.programme else "date"
        value = recording.programme or recording.date[:MONTH]
        filtered = value and with_filter(word, field, value)
        drafts.append(((word, pinyin, other and f"{word} OR {other}", filtered)[kind], meaning))
    return [
        (query, meaning) for query, meaning in drafts if query and archive.search(query, 1).total
    ]


def home() -> str:
    with archive().database.reading() as db:
        count, seconds = recordings.totals(db)
        recent = recordings.newest(db, RECENT)
        programmes, days = (recordings.counts(db, field) for field in ("programme", "date"))
        examples = _examples(
            archive(), tuple(map(db.stamp, ("passages", "catalogue", "judgements")))
        )
    return render_template(
        "home.html",
        count=count,
        hours=seconds / 3600,
        examples=examples,
        recent=recent,
        programmes=list(programmes.items())[:MOST_PROGRAMMES],
        more_programmes=max(len(programmes) - MOST_PROGRAMMES, 0),
        month=_month(days, request.args.get("month", "")),
        lists=archive().lists(),
        with_filter=with_filter,
    )
