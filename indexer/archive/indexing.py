"""Adding recordings to an archive."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from indexer.archive.base import PathLike
from indexer.archive.cataloguing import Cataloguing
from indexer.ingest.workers import Recipe

if TYPE_CHECKING:
    from indexer.ingest.batch import Report


class Indexing(Cataloguing):
    def add(
        self,
        paths: PathLike | Iterable[PathLike],
        recipe: Recipe | None = None,
        exclude: Sequence[str] = (),
        redo: bool = False,
        scheduler: str | None = None,
        progress: bool = False,
    ) -> "Report":
        """Indexes what is new or changed. With `redo`, also what another model or settings made."""
        from indexer.ingest.batch import Batch

        given = [paths] if isinstance(paths, str | os.PathLike) else paths
        batch = Batch(self.database, recipe or Recipe(), exclude, redo, scheduler, progress)
        return batch.run([Path(path) for path in given])
