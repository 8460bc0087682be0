"""The registry of the archive's tables, and the migration from earlier formats."""

import sqlite3
from contextlib import closing, suppress
from functools import cache
from pathlib import Path

from indexer.store import (
    corrections,
    extents,
    failures,
    fragments,
    judgements,
    kept_mentions,
    passages,
    recordings,
    scripts,
    shards,
    term_lists,
    tracks,
    transcripts,
    turns,
)
from indexer.store.connections import open_file
from indexer.store.part import Part
from indexer.store.snapshot import UNCOUNTED, DamageError, Row, Snapshot

FORMAT = 2
APPLICATION = 0x53445241  # "SDRA"
BOOKKEEPING = """
CREATE TABLE row_counts (name TEXT PRIMARY KEY, rows INTEGER NOT NULL);
CREATE TABLE stamps (subject TEXT PRIMARY KEY, stamp TEXT NOT NULL);
INSERT INTO stamps VALUES ('', hex(randomblob(8)));  -- stands for subjects that never changed
"""
# They are created, migrated and imported in this order.
PARTS = (
    Part(BOOKKEEPING),
    recordings.PART,
    tracks.PART,
    extents.PART,
    passages.PART,
    fragments.PART,
    shards.PART,
    scripts.PART,
    corrections.PART,
    turns.PART,
    transcripts.PART,
    failures.PART,
    judgements.PART,
    term_lists.PART,
    kept_mentions.PART,
)
EXPORT_TABLES = [table for part in PARTS for table in part.exported]
SCHEMA = "\n".join(part.schema for part in PARTS) + (
    f"\nPRAGMA application_id = {APPLICATION}; PRAGMA user_version = {FORMAT};"
)


DEFINITIONS = "SELECT type, name, tbl_name, sql FROM sqlite_master"


def columns() -> dict[str, list[str]]:
    """Each table's columns, as they should be."""
    with closing(sqlite3.connect(":memory:", factory=Snapshot)) as db:
        db.executescript(SCHEMA)
        return {table: db.columns(table) for table in tables()}


@cache
def _definitions() -> list[Row]:
    with closing(sqlite3.connect(":memory:")) as db:
        db.executescript(SCHEMA)
        return db.execute(DEFINITIONS).fetchall()


def tables() -> list[str]:
    """In the order of PARTS."""
    names = (name for kind, name, *_ in _definitions() if kind == "table")
    return [name for name in names if not name.startswith("sqlite")]


def counted_tables() -> list[str]:
    return [table for table in tables() if table not in UNCOUNTED]


def recount(db: Snapshot) -> None:
    """Notes each table's number of rows, in a database that was filled before `guard`."""
    for table in counted_tables():
        db.execute(f"REPLACE INTO row_counts SELECT '{table}', count(*) FROM {table}")


def create(file: Path) -> Snapshot:
    """Writes an empty archive's database."""
    db = open_file(file, "mode=rwc")
    db.executescript(f"PRAGMA journal_mode = OFF; BEGIN; {SCHEMA}")
    recount(db)
    db.commit()
    db.execute("PRAGMA journal_mode = WAL")
    return db


def verify(db: Snapshot) -> None:
    """Raises DamageError unless the tables are defined as in a new archive."""
    with suppress(UnicodeDecodeError):  # SQLite's own complaint may quote the damage
        if format_of(db) == FORMAT and set(_definitions()) <= set(db.execute(DEFINITIONS)):
            return
    raise DamageError("its tables are not defined as they should be")


def guard(db: Snapshot) -> None:
    """Verifies the schema, and has this connection keep count of the rows that it writes."""
    verify(db)
    for table in counted_tables():
        for event, change in (("INSERT", "+ 1"), ("DELETE", "- 1")):
            db.execute(
                f"CREATE TEMP TRIGGER {event}_{table} AFTER {event} ON {table} BEGIN "
                f"UPDATE row_counts SET rows = rows {change} WHERE name = '{table}'; END"
            )


def format_of(db: Snapshot) -> int:
    return db.execute("PRAGMA user_version").fetchone()[0]


def migrate(db: Snapshot) -> None:
    """Brings an archive of format 1 up to date in one transaction, so a kill changes nothing.

    The tables are made afresh and filled from the old ones: the result has a new archive's schema.
    """
    if format_of(db) != 1:
        return
    own = "SELECT name FROM sqlite_master WHERE type = ? AND name NOT LIKE 'sqlite%'"
    old_tables, indexes = ([name for (name,) in db.execute(own, (k,))] for k in ("table", "index"))
    set_aside = [f'DROP INDEX "{name}";' for name in indexes]
    set_aside += [f'ALTER TABLE "{name}" RENAME TO "old_{name}";' for name in old_tables]
    db.verified = set(tables())  # there are no counts yet
    try:
        db.executescript(
            f"PRAGMA foreign_keys = OFF; BEGIN IMMEDIATE; {''.join(set_aside)} {SCHEMA}"
        )
        # An id that was once used may live on in a bookmark.
        db.execute("INSERT INTO sqlite_sequence SELECT substr(name, 5), seq FROM sqlite_sequence")
        for part in PARTS:
            if part.from_format_1:
                part.from_format_1(db)
        for name in old_tables:
            db.execute(f'DROP TABLE "old_{name}"')
        recount(db)
        db.commit()
    finally:
        db.rollback()
        db.execute("PRAGMA foreign_keys = ON")
    db.execute("PRAGMA wal_checkpoint(TRUNCATE)")  # the log is as large as the archive
