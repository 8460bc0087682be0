"""A shard's file, and the checksums that guard it.

A file holds a header, the shard's directory of terms, a checksum of each block of postings, and the
postings. One checksum covers all but the postings, and is verified on opening. A block is verified
when a query first needs it, so that opening a large archive stays quick.
"""

import mmap
import os
import re
import struct
import zlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from indexer.index.postings import Shard
from indexer.store.shards import Listing
from sdr.common.arrays import Ints
from sdr.common.files import written_whole

MAGIC = b"sdrpost4"
HEADER = struct.Struct("<8sQqqq")  # MAGIC, the checksum, `first`, how many terms and postings
CHECKED_FROM = 16  # bytes
BLOCK = 4096  # postings
NAME = re.compile(r"\w+\.postings")


def _block_checksum(shard: Shard, block: int) -> int:
    own = slice(block * BLOCK, (block + 1) * BLOCK)
    return zlib.crc32(shard.codes[own].data, zlib.crc32(shard.passages[own].data))


def _head_checksum(name: str, head: bytes | memoryview) -> int:
    """It covers the name too, so that one shard's file cannot pass for another's."""
    return zlib.crc32(head, zlib.crc32(name.encode()))


@dataclass
class StoredShard:
    """A shard with its row. One that was built in memory has nothing to verify."""

    listing: Listing
    shard: Shard
    checksums: Ints | None = None  # of its blocks

    def __post_init__(self) -> None:
        self._sound_blocks: set[int] = set()
        self._sound_terms: set[int] = set()

    def is_sound(self, terms: Ints | None = None) -> bool:
        """Whether the postings of these terms, or of all, are as they were written."""
        if self.checksums is None:
            return True
        if terms is None:
            new, blocks = set(), set(range(len(self.checksums)))
        elif new := set(terms.tolist()) - self._sound_terms:
            blocks = self._blocks_of(np.fromiter(new, np.uint32))
        else:
            return True
        blocks -= self._sound_blocks
        if any(_block_checksum(self.shard, block) != self.checksums[block] for block in blocks):
            return False
        self._sound_blocks |= blocks
        self._sound_terms |= new
        return True

    def _blocks_of(self, terms: Ints) -> set[int]:
        listed, offsets = self.shard.terms, self.shard.offsets
        starts, ends = (offsets[listed.searchsorted(terms, side)] for side in ("left", "right"))
        held = starts < ends
        runs = zip(
            (starts[held] // BLOCK).tolist(), ((ends[held] - 1) // BLOCK).tolist(), strict=True
        )
        return {block for first, last in set(runs) for block in range(first, last + 1)}


def write(path: Path, shard: Shard) -> None:
    blocks = range(-(-len(shard.codes) // BLOCK))
    checksums = np.array([_block_checksum(shard, block) for block in blocks], "<u4")
    tops = np.r_[shard.tops, np.zeros(len(shard.tops) % 2, "u1")]  # to keep the postings aligned
    arrays = shard.terms, shard.offsets, shard.frequencies, checksums, tops
    head = HEADER.pack(MAGIC, 0, shard.first, len(shard.terms), len(shard.codes))[CHECKED_FROM:]
    head += b"".join(array.tobytes() for array in arrays)
    path.parent.mkdir(exist_ok=True)
    with written_whole(path) as partial, partial.open("wb") as file:
        file.write(MAGIC + struct.pack("<Q", _head_checksum(path.name, head)) + head)
        file.writelines([shard.passages.data, shard.codes.data])
        file.flush()
        os.fsync(file.fileno())


def read(folder: Path, listing: Listing) -> StoredShard | None:
    """None if the file is lost, cut short, of another format, or damaged before its postings."""
    if not NAME.fullmatch(listing.name):
        return None
    try:
        with (folder / listing.name).open("rb") as file:
            data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        magic, stated, first, size, count = HEADER.unpack_from(data)
        layout = (
            ("<u4", size), ("<u4", size + 1), ("<u4", size), ("<u4", -(-count // BLOCK)),
            ("u1", size + size % 2), ("<u2", count), ("u1", count),
        )  # fmt: skip
        arrays, ends = [], [HEADER.size]
        for dtype, length in layout:
            arrays.append(np.frombuffer(data, dtype, length, ends[-1]))
            ends.append(ends[-1] + arrays[-1].nbytes)
    except (OSError, ValueError, OverflowError, struct.error):
        return None
    head = memoryview(data)[CHECKED_FROM : ends[-3]]
    if (magic, stated) != (MAGIC, _head_checksum(listing.name, head)):
        return None
    terms, offsets, frequencies, checksums, tops, passages, codes = arrays
    shard = Shard(first, terms, offsets, frequencies, passages, codes, tops[:size])
    return StoredShard(listing, shard, checksums)
