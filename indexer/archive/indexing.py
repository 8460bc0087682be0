"""Adding recordings to an archive."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from indexer.archive.base import PathLike
from indexer.archive.cataloguing import Cataloguing

if TYPE_CHECKING:
    from indexer.ingest.report import Report
    from indexer.ingest.workers import Recipe


class Indexing(Cataloguing):
    def add(
        self,
        paths: PathLike | Iterable[PathLike],
        recipe: "Recipe | None" = None,
        exclude: Sequence[str] = (),
        redo: bool = False,
        scheduler: str | None = None,
        progress: bool = False,
        encoding: str = "utf-8",
    ) -> "Report":
        """Indexes what is new or changed. With `redo`, also what is outdated or damaged."""
        from indexer.ingest.batch import Batch
        from indexer.ingest.workers import Recipe

        given = [paths] if isinstance(paths, str | os.PathLike) else paths
        batch = Batch(
            self.database, recipe or Recipe(), exclude, redo, scheduler, progress, encoding
        )
        return batch.run([Path(path) for path in given])
