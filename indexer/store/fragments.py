"""The fragments that the archive has heard, each as its packed syllables."""

import numpy as np

from indexer.store.part import Part
from indexer.store.snapshot import DamageError, Snapshot
from sdr.common.arrays import Ints

# Every search reads them all, so their checksum is a remainder, which SQLite itself can verify.
PRIME = 65521
SCHEMA = "CREATE TABLE fragments (key INTEGER PRIMARY KEY, remainder INTEGER NOT NULL);"


def add(db: Snapshot, keys: Ints) -> None:
    rows = np.unique(keys)[:, None].tolist()
    db.executemany(f"INSERT OR IGNORE INTO fragments VALUES (?1, ?1 % {PRIME})", rows)


def every(db: Snapshot) -> Ints:
    """Their keys, sorted."""
    db.verify("fragments")
    if db.execute(f"SELECT 1 FROM fragments WHERE remainder IS NOT key % {PRIME}").fetchone():
        raise DamageError("fragments")
    rows = db.execute("SELECT key FROM fragments ORDER BY key")
    return np.array([key for (key,) in rows], np.int64)


def _from_format_1(db: Snapshot) -> None:
    db.execute(f"INSERT INTO fragments SELECT key, key % {PRIME} FROM old_fragments")


PART = Part(SCHEMA, _from_format_1)
