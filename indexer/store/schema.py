"""The registry of the archive's tables, and the migration from earlier formats."""

from indexer.store import (
    corrections,
    failures,
    fragments,
    judgements,
    passages,
    recordings,
    scripts,
    shards,
    tracks,
    transcripts,
    turns,
)
from indexer.store.part import Part
from indexer.store.snapshot import Snapshot

FORMAT = 2
APPLICATION = 0x53445241  # "SDRA"
STAMPS = """
CREATE TABLE stamps (subject TEXT PRIMARY KEY, stamp TEXT NOT NULL);
INSERT INTO stamps VALUES ('', hex(randomblob(8)));  -- stands for subjects that never changed
"""
# They are created, migrated and imported in this order.
PARTS = (
    Part(STAMPS),
    recordings.PART,
    tracks.PART,
    passages.PART,
    fragments.PART,
    shards.PART,
    scripts.PART,
    corrections.PART,
    turns.PART,
    transcripts.PART,
    failures.PART,
    judgements.PART,
)
FRAMES = [frame for part in PARTS for frame in part.frames]
SCHEMA = "\n".join(part.schema for part in PARTS) + (
    f"\nPRAGMA application_id = {APPLICATION}; PRAGMA user_version = {FORMAT};"
)


def format_of(db: Snapshot) -> int:
    return db.execute("PRAGMA user_version").fetchone()[0]


def migrate(db: Snapshot) -> None:
    """Brings an archive of format 1 up to date in one transaction, so a kill changes nothing.

    The tables are made afresh and filled from the old ones: the result has a new archive's schema.
    """
    if format_of(db) == FORMAT:
        return
    own = "SELECT name FROM sqlite_master WHERE type = ? AND name NOT LIKE 'sqlite%'"
    tables, indexes = ([name for (name,) in db.execute(own, (k,))] for k in ("table", "index"))
    set_aside = [f'DROP INDEX "{name}";' for name in indexes]
    set_aside += [f'ALTER TABLE "{name}" RENAME TO "old_{name}";' for name in tables]
    try:
        db.executescript(
            f"PRAGMA foreign_keys = OFF; BEGIN IMMEDIATE; {''.join(set_aside)} {SCHEMA}"
        )
        # An id that was once used may live on in a bookmark.
        db.execute("INSERT INTO sqlite_sequence SELECT substr(name, 5), seq FROM sqlite_sequence")
        for part in PARTS:
            if part.from_format_1:
                part.from_format_1(db)
        for name in tables:
            db.execute(f'DROP TABLE "old_{name}"')
        db.commit()
    finally:
        db.rollback()
        db.execute("PRAGMA foreign_keys = ON")
    db.execute("PRAGMA wal_checkpoint(TRUNCATE)")  # the log is as large as the archive
