"""The archive: the one door to indexing, search, evaluation and export."""

import json
import os
import threading
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from indexer.evaluation.runs import DEPTH, Evaluation, evaluate
from indexer.evaluation.trec import Qrels, Queries
from indexer.index import merging
from indexer.ingest.workers import Recipe
from indexer.query.parsing import Query, QueryError, parse
from indexer.search.hits import Results
from indexer.search.searcher import Searcher, best_of_each, top_hits
from indexer.store import catalogue, judgements, recordings
from indexer.store.database import Connection, Database, stamp
from indexer.store.recordings import Recording, printable
from sdr.common.errors import SdrError
from sdr.lattice.network import Network

if TYPE_CHECKING:
    from indexer.ingest.batch import Report
    from indexer.query.filters import Filters

MOST_HITS = 10_000

PathLike = str | os.PathLike[str]


class Archive:
    """Only `add` and `merge` create one. Threads may share it, and it sees what others write."""

    def __init__(self, folder: PathLike) -> None:
        self.folder = Path(folder).resolve()
        self.database = Database(self.folder)
        self._searcher: Searcher | None = None
        self._opening = threading.Lock()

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

    def searcher(self, db: Connection) -> Searcher:
        with self._opening:
            if self._searcher is None or self._searcher.stamp != stamp(db, "passages"):
                self._searcher = Searcher(db, self.folder)
            return self._searcher

    @cached_property
    def _filters(self) -> "Filters":
        from indexer.query.filters import Filters

        return Filters(self.folder)

    def allowed(self, db: Connection, query: Query) -> frozenset[int] | None:
        """The recordings that pass the query's filters, or None if it has none."""
        return self._filters.allowed(db, query.filters) if query.filters else None

    def search(
        self,
        query: str | Query,
        limit: int = 10,
        ranking: str = "default",
        within: int | None = None,
        weak: int = MOST_HITS,
    ) -> Results:
        """`within` is the id of the one recording to search. `weak` limits the unlikely hits."""
        if not 1 <= limit <= MOST_HITS:
            raise QueryError("The number of hits must be from 1 to {most:,}.", most=MOST_HITS)
        with self.database.reading() as db:
            parsed = parse(query) if isinstance(query, str) else query
            among = self.allowed(db, parsed) if within is None else {within}
            hits = top_hits(
                db, self.searcher(db).score(db, parsed, limit, among, ranking), limit, weak
            )
        return Results(parsed.text, " ".join(parsed.shown), parsed.ignored, parsed.suggestion, hits)

    def evaluate(
        self, queries: Queries | None = None, qrels: Qrels | None = None, ranking: str = "default"
    ) -> Evaluation:
        """Of the given queries and judgements, or of those kept in the archive."""
        with self.database.reading() as db:
            if queries is None or qrels is None:
                queries, qrels = judgements.load(db)
                if not queries:
                    raise SdrError("The archive holds no judgements; give --queries and --qrels.")
            names = recordings.names(db)

            def rank(query: Query) -> dict[str, float]:
                return {names[n]: score for n, score in self._scores(query, ranking).items()}

            return evaluate(rank, queries, qrels, names.values())

    def _scores(self, query: Query, ranking: str = "default") -> dict[int, float]:
        """Each recording's score, by its id."""
        with self.database.reading() as db:
            scored = self.searcher(db).score(db, query, DEPTH, self.allowed(db, query), ranking)
        return best_of_each(scored.recordings, scored.scores.score)

    def recordings(self, limit: int = -1, offset: int = 0) -> list[Recording]:
        with self.database.reading() as db:
            return list(recordings.every(db, limit, offset))

    def network(self, name: str) -> Network:
        with self.database.reading() as db:
            return recordings.network(db, recordings.get(db, name).id)

    def describe(self, name: str | int, /, **entry: str) -> None:
        """Changes a recording's title, programme, station, date, time or notes."""
        if unknown := entry.keys() - set(recordings.CATALOGUE_FIELDS):
            raise SdrError(f"The catalogue has no field {', '.join(sorted(unknown))}.")
        with self.database.writing() as db:
            recording = recordings.get(db, name)
            recordings.write_row(db, catalogue.described(recording, catalogue.checked(entry)))

    def status(self) -> dict[str, Any]:
        with self.database.reading() as db:
            everything = list(recordings.every(db))
            failures = db.execute("SELECT path, reason FROM failures ORDER BY path").fetchall()
        files = [self.database.file, *(self.folder / merging.FOLDER).glob("*.postings")]
        made = Counter((r.model, r.settings) for r in everything)
        return {
            "recordings": len(everything),
            "hours": sum(r.duration for r in everything) / 3600,
            "speech_hours": sum(r.speech for r in everything) / 3600,
            "bytes": sum(map(_size, files)),
            "made_with": [
                {"model": model, "settings": json.loads(settings), "recordings": count}
                for (model, settings), count in made.most_common()
            ],
            "no_speech": [r.name for r in everything if not r.speech],
            "unclear": [r.name for r in everything if r.unclear],
            "damaged": [r.name for r in everything if r.damage != "[]"],
            "failures": [{"path": printable(path), "reason": reason} for path, reason in failures],
        }

    def remove(self, names: Iterable[str]) -> list[str]:
        """Forgets recordings, each given by its name, its file or a folder above it."""
        everything = self.recordings()
        doomed: dict[int, str] = {}
        for name in [names] if isinstance(names, str) else names:
            found = [r for r in everything if r.name == name]
            found = found or [r for r in everything if name and _below(r.path, Path(name))]
            if not found:
                raise SdrError(f"The archive has no recording {name}; nothing was removed.")
            doomed |= {recording.id: recording.name for recording in found}
        with self.database.sole_writer():
            with self.database.writing() as db:
                for number in doomed:
                    recordings.remove(db, number)
            merging.update(self.database)
        return list(doomed.values())

    def relocate(self, old: PathLike, new: PathLike) -> int:
        """Notes that a folder has moved, and returns how many recordings were in it."""

        def moved(path: bytes) -> bytes:
            rest = _below(path, Path(old))
            return os.fsencode(Path(new).resolve() / rest) if rest else path

        self.recordings(0)  # a missing archive must fail before a lock file is made
        with self.database.sole_writer(), self.database.writing() as db:
            found = [r for r in recordings.every(db) if moved(r.path) != r.path]
            for r in found:
                recordings.write_row(db, replace(r, path=moved(r.path), audio=moved(r.audio)))
        if not found:
            raise SdrError(f"No recording of the archive is in {old}.")
        return len(found)

    def export(self, path: PathLike, overwrite: bool = False) -> None:
        from indexer.hdf5.exporting import export

        export(self.database, Path(path), overwrite)

    def merge(self, path: PathLike) -> int:
        """Imports an export, and returns how many recordings were new."""
        from indexer.hdf5.importing import merge

        return merge(self.database, Path(path))

    def close(self) -> None:
        self._searcher = None
        self.database.close()


def _size(path: Path) -> int:
    try:
        return path.stat().st_size
    except FileNotFoundError:  # merged away by a writer just now
        return 0


def _below(path: bytes, folder: Path) -> Path | None:
    """The rest of the path, if it lies in the folder. Either may be from another system."""
    spelled = os.fsdecode(path).replace("\\", "/")
    for root in (str(folder), str(folder.resolve())):
        root = root.replace("\\", "/").rstrip("/")
        if path and f"{spelled}/".startswith(f"{root}/"):
            return Path(spelled[len(root) + 1 :])
    return None
