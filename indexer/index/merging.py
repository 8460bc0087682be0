"""Keeps the shards of postings in step with the passages in the database."""

import secrets
from collections.abc import Iterable, Iterator
from contextlib import suppress

import numpy as np

from indexer.index import passage_arrays, postings, shard_files
from indexer.index.postings import SPAN, Shard
from indexer.index.shard_files import StoredShard
from indexer.store import extents, passages, shards
from indexer.store.database import Database
from indexer.store.shards import Listing
from indexer.store.snapshot import DamageError, Snapshot
from sdr.common.arrays import Ints

SMALL_ARCHIVE = 1024  # passages; up to here every one is scored, and no postings are written
BATCH = 2048  # passages inverted at once
STALE = 0.05  # a shard is built again once this share of its passages is gone
TIER = 4  # this many shards of about one size are merged


def _built(db: Snapshot, after: int, before: int) -> Iterator[StoredShard]:
    """New shards, in memory, for the passages between two ids."""
    while after + 1 < before and (following := passages.ids_between(db, after, before, BATCH)):
        ids = np.array([number for number in following if number < following[0] + SPAN])
        after = int(ids[-1])
        found = passage_arrays.load(db, ids, postings.RUN_ON)
        shard = postings.build(found)
        yield StoredShard(Listing("", shard.first, after, len(ids)), shard)


def _uncovered(db: Snapshot, listings: list[Listing]) -> Iterator[StoredShard]:
    """New shards for the passages that lie between and after the given ones."""
    gaps = zip(
        [0, *(e.last for e in listings)], [*(e.first for e in listings), 1 << 62], strict=True
    )
    return (shard for after, before in gaps for shard in _built(db, after, before))


def _rebuilt(db: Snapshot, listing: Listing) -> Iterator[StoredShard]:
    """A lost or damaged shard, unless its passages are all gone. Its file is mended if it can be.

    The file keeps its name and its row, so a reader may do this without any lock.
    """
    if parts := [part.shard for part in _built(db, listing.first - 1, listing.last + 1)]:
        shard = postings.merge(parts)
        if shard_files.NAME.fullmatch(listing.name):
            with suppress(OSError):  # on a disk that is read-only or full
                shard_files.write(db.postings / listing.name, shard)
        yield StoredShard(listing, shard)


def _opened(db: Snapshot, listings: Iterable[Listing]) -> Iterator[StoredShard]:
    for listing in listings:
        stored = shard_files.read(db.postings, listing)
        yield from [stored] if stored else _rebuilt(db, listing)


def healed(
    db: Snapshot, stored: Iterable[StoredShard], terms: Ints | None = None
) -> list[StoredShard]:
    """The same shards, with those built again whose postings of `terms`, or of any, are damaged."""
    parts = ([each] if each.is_sound(terms) else _rebuilt(db, each.listing) for each in stored)
    return [each for part in parts for each in part]


def open_shards(db: Snapshot) -> list[StoredShard]:
    """For every passage, in order. What is not on disk is built in memory."""
    listed = shards.listed(db)
    return sorted([*_opened(db, listed), *_uncovered(db, listed)], key=lambda s: s.listing.first)


def damaged_files(db: Snapshot) -> list[Listing]:
    """The shards whose files are lost or damaged anywhere."""
    opened = ((listing, shard_files.read(db.postings, listing)) for listing in shards.listed(db))
    return [listing for listing, stored in opened if not stored or not stored.is_sound()]


def mend(db: Snapshot, listings: Iterable[Listing]) -> None:
    """Writes those shards' files afresh."""
    for listing in listings:
        list(_rebuilt(db, listing))


def update(database: Database, least: int = 1) -> None:
    """Writes postings for new passages if they are `least` or more, and merges. For the writer."""
    # A damaged passage must not stop work on other recordings. Searches will report it.
    with suppress(DamageError):
        with database.reading() as db:
            listed = shards.listed(db)
            listings = _updated(db, listed, least)
        if listings != listed:
            with database.writing() as db:
                shards.replace_all(db, listings)
        current = {listing.name for listing in listings}
        for path in database.postings.glob("*.postings"):
            if path.name not in current:
                with suppress(OSError):  # on Windows, while a server has it mapped
                    path.unlink()


def _updated(db: Snapshot, listed: list[Listing], least: int) -> list[Listing]:
    """The shards that should be listed, with their files written."""
    left = {listing: extents.count(db, listing.first, listing.last) for listing in listed}
    fresh = (listing for listing in listed if left[listing] > (1 - STALE) * listing.passages)
    listings, total = [stored.listing for stored in _opened(db, fresh)], extents.count(db)
    if total > SMALL_ARCHIVE and total - sum(map(left.__getitem__, listings)) >= least:
        listings += [_write(db, new.listing, new.shard) for new in _uncovered(db, listings)]
        listings.sort(key=lambda listing: listing.first)
        while run := _mergeable(listings):
            listings[run] = [_merged(db, listings[run])]
    return listings


def _write(db: Snapshot, listing: Listing, shard: Shard) -> Listing:
    name = f"{listing.first}_{secrets.token_hex(4)}.postings"
    shard_files.write(db.postings / name, shard)
    return listing._replace(name=name)


def _merged(db: Snapshot, parts: list[Listing]) -> Listing:
    shard = postings.merge([stored.shard for stored in healed(db, _opened(db, parts))])
    whole = Listing("", parts[0].first, parts[-1].last, sum(part.passages for part in parts))
    return _write(db, whole, shard)


def _mergeable(listings: list[Listing]) -> slice | None:
    """Neighbours that fit in one shard, none of them most of it, so merging stays n log n."""
    for first in range(len(listings)):
        run = [e for e in listings[first:] if e.last - listings[first].first < SPAN]
        sizes = [listing.passages for listing in run]
        if len(run) >= TIER and sum(sizes) >= 2 * max(sizes):
            return slice(first, first + len(run))
    return None
