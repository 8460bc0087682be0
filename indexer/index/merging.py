"""Keeps the shards of postings in step with the passages in the database."""

import contextlib
import json
import re
import secrets
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from indexer.index import passage_arrays, postings
from indexer.index.postings import SPAN, Shard
from indexer.index.weights import passage_weights
from indexer.store import passages, shards
from indexer.store.database import Database
from indexer.store.shards import Listing
from indexer.store.snapshot import Snapshot

SMALL_ARCHIVE = 1024  # passages; up to here every one is scored, and no postings are written
BATCH = 2048  # passages inverted at once
STALE = 0.05  # a shard is built again once this share of its passages is gone
TIER = 4  # this many shards of about one size are merged


class Postings(NamedTuple):
    shards: list[Shard]  # in order
    total: int  # passages
    gone: list[list[int]]  # runs of passages that the shards still list


def _open(folder: Path, listing: Listing) -> Shard | None:
    """None if it is lost or damaged, in which case it can be built again."""
    with contextlib.suppress(OSError, ValueError):
        if re.fullmatch(r"\w+\.postings", listing.name):
            return Shard.read(folder / listing.name)
    return None


def _uncovered(db: Snapshot, listings: list[Listing]) -> Iterator[tuple[Listing, Shard]]:
    """New shards for the passages that lie between and after the given ones."""
    gaps = zip(
        [0, *(e.last for e in listings)], [*(e.first for e in listings), 1 << 62], strict=True
    )
    for after, before in gaps:
        while following := passages.ids_between(db, after, before, BATCH):
            ids = np.array([number for number in following if number < following[0] + SPAN])
            after = int(ids[-1])
            found = passage_arrays.load(db, ids, postings.RUN_ON)
            # A pair's score goes with the root of its count.
            shard = postings.build(found, passage_weights(found) ** 2)
            yield Listing("", shard.first, after, len(ids)), shard


def open_shards(db: Snapshot, folder: Path) -> Postings:
    """For every passage. What is not on disk is built in memory."""
    found = [(listing, shard) for listing in shards.listed(db) if (shard := _open(folder, listing))]
    found += _uncovered(db, [listing for listing, _ in found])
    found.sort(key=lambda each: each[0].first)
    return Postings(
        [shard for _, shard in found],
        sum(listing.remaining for listing, _ in found),
        [run for listing, _ in found for run in listing.runs_gone],
    )


def update(database: Database, least: int = 1) -> None:
    """Writes postings for new passages if they are `least` or more, and merges. For the writer."""
    with database.reading() as db:
        listed = shards.listed(db)
        total = passages.count(db)
    fresh = (listing for listing in listed if listing.remaining > (1 - STALE) * listing.passages)
    listings = [listing for listing in fresh if _open(database.postings, listing)]
    if total > SMALL_ARCHIVE and total - sum(listing.remaining for listing in listings) >= least:
        with database.reading() as db:
            for listing, shard in _uncovered(db, listings.copy()):
                listings.append(_write(database.postings, listing, shard))
        listings.sort(key=lambda listing: listing.first)
        while run := _mergeable(listings):
            listings[run] = [_merged(database.postings, listings[run])]
    if listings != listed:
        with database.writing() as db:
            shards.replace_all(db, listings)
    current = {listing.name for listing in listings}
    for path in database.postings.glob("*.postings"):
        if path.name not in current:
            with contextlib.suppress(OSError):  # on Windows, while a server has it mapped
                path.unlink()


def _write(folder: Path, listing: Listing, shard: Shard) -> Listing:
    name = f"{listing.first}_{secrets.token_hex(4)}.postings"
    folder.mkdir(exist_ok=True)
    shard.write(folder / name)
    return listing._replace(name=name)


def _merged(folder: Path, parts: list[Listing]) -> Listing:
    shard = postings.merge([Shard.read(folder / part.name) for part in parts])
    gone = json.dumps([run for part in parts for run in part.runs_gone])
    whole = Listing("", parts[0].first, parts[-1].last, sum(part.passages for part in parts), gone)
    return _write(folder, whole, shard)


def _mergeable(listings: list[Listing]) -> slice | None:
    """Neighbours that fit in one shard, none of them most of it, so merging stays n log n."""
    for first in range(len(listings)):
        run = [e for e in listings[first:] if e.last - listings[first].first < SPAN]
        sizes = [listing.passages for listing in run]
        if len(run) >= TIER and sum(sizes) >= 2 * max(sizes):
            return slice(first, first + len(run))
    return None
