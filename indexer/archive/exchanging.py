"""Exporting an archive, and importing another's export."""

import warnings
from collections.abc import Callable
from pathlib import Path

from indexer.archive.base import ArchiveBase, PathLike


class Exchanging(ArchiveBase):
    def export(self, path: PathLike, overwrite: bool = False) -> None:
        """Writes the whole archive to one HDF5 file."""
        from indexer.hdf5.exporting import export

        self.check_output(Path(path))
        export(self.database, Path(path), overwrite)

    def merge(self, path: PathLike, warn: Callable[[str], object] = warnings.warn) -> int:
        """Imports an export, and returns how many recordings were new.

        `warn` is told of each script or correction that conflicts with the archive's own.
        """
        from indexer.hdf5.importing import merge

        imported = merge(self.database, Path(path))
        for conflict in imported.conflicts:
            warn(conflict)
        return len(imported.new)
