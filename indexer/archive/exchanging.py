"""Exporting an archive, and importing another's export."""

from pathlib import Path

from indexer.archive.base import ArchiveBase, PathLike


class Exchanging(ArchiveBase):
    def export(self, path: PathLike, overwrite: bool = False) -> None:
        """Writes the whole archive to one HDF5 file."""
        from indexer.hdf5.exporting import export

        self.check_output(Path(path))
        export(self.database, Path(path), overwrite)

    def merge(self, path: PathLike) -> int:
        """Imports an export, and returns how many recordings were new."""
        from indexer.hdf5.importing import merge

        return merge(self.database, Path(path))
