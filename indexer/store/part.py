"""What a module of the store declares about its tables."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from indexer.store.snapshot import Row, Snapshot


class Imported(NamedTuple):
    """The recordings of an export, once they are in the archive."""

    ids: dict[str, int]  # in the archive, by their names in the export
    new: set[int]  # those that the archive lacked
    retexted: set[int]  # those that it had, and that gained a script or corrections
    conflicts: list[str]  # a sentence for each text that was not taken


@dataclass(frozen=True)
class ExportTable:
    """A table of an export, `uns/NAME`. Its rows give recordings by name, never by id."""

    name: str
    # Each is str, int, float or bytes. One that an older export lacks is read as empty, or 0.
    columns: Mapping[str, type]
    rows: Callable[[Snapshot], Iterable[Row]]
    merge: Callable[[Snapshot, list[Row], Imported], None]  # merging twice must change nothing


@dataclass(frozen=True)
class Part:
    """Some tables, with their migration and their place in exports."""

    schema: str
    # Fills them while the old tables stand as old_recordings, old_passages and so on.
    from_format_1: Callable[[Snapshot], None] | None = None
    exported: tuple[ExportTable, ...] = ()
