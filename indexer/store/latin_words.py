"""Where transcripts hold Latin words, which have no syllables and so no postings."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from indexer.store.snapshot import Snapshot
from sdr.common.time import Frames
from sdr.text.tokens import Token

LONGEST_RUN = 4  # tokens that are looked up as one, such as `iPhone 15 Pro Max`
SCHEMA = """
CREATE TABLE latin_words (
    key TEXT NOT NULL,
    passage INTEGER NOT NULL REFERENCES passages ON DELETE CASCADE,
    recording INTEGER NOT NULL,
    start INTEGER NOT NULL,
    end INTEGER NOT NULL,
    confidence REAL NOT NULL,
    checksum INTEGER NOT NULL
);
CREATE INDEX latin_words_by_key ON latin_words (key, passage);
CREATE INDEX latin_words_by_passage ON latin_words (passage);
"""


class LatinWord(NamedTuple):
    """A Latin word of a transcript, or a few in a row, and the passage in which it begins."""

    key: str
    passage: int
    recording: int
    start: Frames
    end: Frames
    confidence: float


def latin_key(text: str) -> str:
    """The form in which Latin words are compared, so that `Wi-Fi` is `wifi` and `Café` `cafe`."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKD", text).casefold())


def runs(tokens: Sequence[Token]) -> Iterator[Sequence[Token]]:
    """Each Latin word, alone and with the Latin words and numbers that follow it."""
    for first, token in enumerate(tokens):
        if token.syllables:
            continue
        for last in range(first, min(first + LONGEST_RUN, len(tokens))):
            if tokens[last].syllables and not latin_key(tokens[last].text).isascii():
                break
            yield tokens[first : last + 1]


def add(db: Snapshot, passage: int, recording: int, run: Sequence[Token]) -> None:
    """The row goes when its passage does."""
    key = latin_key("".join(token.text for token in run))
    times = int(run[0].start_frame), int(run[-1].end_frame)
    confidence = float(min(token.confidence for token in run))
    db.put("latin_words", LatinWord(key, passage, recording, *times, confidence))


def is_written(db: Snapshot, key: str) -> bool:
    """Whether any transcript holds it."""
    db.verify("latin_words")
    return bool(db.execute("SELECT 1 FROM latin_words WHERE key = ? LIMIT 1", (key,)).fetchone())


def with_key(db: Snapshot, key: str) -> list[LatinWord]:
    """Its places, in order."""
    clauses = "WHERE key = ? ORDER BY passage, start"
    return list(map(LatinWord._make, db.select("latin_words", clauses, (key,))))
