"""What all the subjects of `Archive` share."""

import os
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from indexer.store import recordings, scripts
from indexer.store.database import Database
from indexer.store.shards import POSTINGS_EVERY
from sdr.common.output import Inputs, check_output

if TYPE_CHECKING:
    from indexer.search.searcher import Searcher

PathLike = str | os.PathLike[str]


def update_postings(database: Database, least: int = 1) -> None:
    """Brings the postings into step with the passages. The caller is the sole writer."""
    from indexer.index import merging

    merging.update(database, least)


def update_postings_if_free(database: Database) -> None:
    """Updates the postings after a small edit, or leaves that to a writer who is at work."""
    with database.sole_writer(wait=False) as held:
        if held:
            update_postings(database, POSTINGS_EVERY)


class ArchiveBase:
    def __init__(self, folder: PathLike) -> None:
        self.folder = Path(folder).resolve()
        self.database = Database(self.folder, rebuild=update_postings)

    @cached_property
    def searcher(self) -> "Searcher":
        from indexer.search.searcher import Searcher

        return Searcher(self.database)

    def check_output(self, target: Path | None, inputs: Inputs = ()) -> None:
        """Raises if writing `target` would replace an input, a recording or part of an archive."""
        if target is None:
            return
        with self.database.reading() as db:
            everything = list(recordings.every(db)) if target.exists() else []
            files = {file for each in everything for file in (each.path, each.audio) if file}
            name = target.resolve().name
            for each in everything:  # a text that was indexed with its recording is an input too
                script = name.startswith(each.file.stem) and scripts.find(db, each.id)
                if script and script.beside:
                    inputs = [*inputs, each.file.parent / script.file]
        check_output(target, inputs, (Path(os.fsdecode(file)) for file in files))

    def close(self) -> None:
        """Ends this thread's connection, and lets go of the index."""
        vars(self).pop("searcher", None)
        self.database.close()
