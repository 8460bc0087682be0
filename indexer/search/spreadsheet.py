"""Hits as CSV that Excel opens correctly."""

import csv
import io
import re
from collections.abc import Iterable

from indexer.search.hits import Hit
from indexer.store import recordings
from indexer.store.database import Database

FROM_HIT = ("recording", "start", "end", "on_air", "score", "confidence", "match", "text", "pinyin")
FROM_CATALOGUE = ("title", "programme", "station", "date")
FORMULA = re.compile(r"\s*[-=+@＝＋－＠]|[\t\r\n]")


def _cell(value: object) -> object:
    return f"'{value}" if isinstance(value, str) and FORMULA.match(value) else value


def hits_csv(database: Database, hits: Iterable[Hit]) -> bytes:
    """With a byte-order mark, without which Excel takes UTF-8 for the local code page."""
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(FROM_HIT + FROM_CATALOGUE)
    with database.reading() as db:
        for hit in hits:
            recording = recordings.get(db, hit.recording_id)
            cells = [getattr(hit, n) for n in FROM_HIT] + [
                getattr(recording, n) for n in FROM_CATALOGUE
            ]
            writer.writerow(map(_cell, cells))
    return text.getvalue().encode("utf-8-sig")
