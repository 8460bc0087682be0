"""Tables as CSV that Excel opens correctly, written a few rows at a time."""

import codecs
import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import chain
from operator import attrgetter

from indexer.search.hits import Hit
from indexer.store import recordings
from indexer.store.database import Database

FROM_HIT = ("recording", "start", "end", "on_air", "score", "confidence", "match", "text", "pinyin")
FROM_CATALOGUE = ("title", "programme", "station", "date")
# By heading. They come last, so that programs that count columns go on working.
LATER_FROM_HIT = {"left": "before", "right": "after"} | {
    n: n for n in ("track", "speaker", "likely")
}
FORMULA = re.compile(r"\s*[-=+@＝＋－＠]|[\t\r\n]")
CHUNK = 1 << 16  # characters


def _cell(value: object) -> object:
    """An apostrophe keeps a spreadsheet from running text as a formula."""
    return f"'{value}" if isinstance(value, str) and FORMULA.match(value) else value


def table_csv(headings: Sequence[str], rows: Iterable[Iterable[object]]) -> Iterator[bytes]:
    """UTF-8 with a byte-order mark, without which Excel assumes the local code page."""
    text, encoder = io.StringIO(), codecs.getincrementalencoder("utf-8-sig")("backslashreplace")
    writer = csv.writer(text)
    for row in chain([headings], rows):
        writer.writerow(map(_cell, row))
        if text.tell() >= CHUNK:
            yield encoder.encode(text.getvalue())
            text.seek(0)
            text.truncate()
    yield encoder.encode(text.getvalue())


def hits_as_csv(
    database: Database, hits: Iterable[Hit], first: Sequence[str] = ()
) -> Iterator[bytes]:
    """A row a hit. `left` and `right` are its context, and `first` names more of its attributes."""

    @lru_cache(maxsize=1024)
    def catalogue(number: int) -> list[str]:
        with database.reading() as db:
            recording = recordings.find(db, number)  # it may be removed during a long download
        return [getattr(recording, name, "") for name in FROM_CATALOGUE]

    early, late = attrgetter(*first, *FROM_HIT), attrgetter(*LATER_FROM_HIT.values())
    rows = ([*early(hit), *catalogue(hit.recording_id), *late(hit)] for hit in hits)
    return table_csv([*first, *FROM_HIT, *FROM_CATALOGUE, *LATER_FROM_HIT], rows)
