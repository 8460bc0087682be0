"""Editing the catalogue: one recording's entry, or many from a table."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from indexer.archive.base import ArchiveBase, PathLike
from indexer.store import catalogue
from indexer.store.recordings import Recording

if TYPE_CHECKING:
    from indexer.ingest.catalogue_table import TableReport


class Cataloguing(ArchiveBase):
    def describe(
        self, name: str | int, was: Mapping[str, str] | None = None, /, **entry: str
    ) -> Recording:
        """Changes a recording's title, programme, station, date, time or notes, and returns it.

        `was` is the entry as the person saw it. Only fields that differ from it are then saved,
        and if someone else has changed one of those since, `ClashError` is raised instead.
        """
        with self.database.writing() as db:
            return catalogue.edit(db, name, entry, was)

    def apply_catalogue(self, table: PathLike, encoding: str = "utf-8") -> "TableReport":
        """Writes a catalogue table's cells into the recordings that its rows name."""
        from indexer.ingest.catalogue_table import TableFile

        return TableFile(Path(table), encoding).apply(self.database, overrule=True)
