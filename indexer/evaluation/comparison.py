"""The same queries over one-best transcripts, lattices and confusion networks."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from indexer.archive import Archive
from indexer.evaluation.measures import paired_p_value
from indexer.evaluation.runs import Evaluation, evaluate
from indexer.index import passage_arrays
from indexer.index.passage_arrays import PassageArrays
from indexer.query.parsing import Query
from indexer.search.scoring import score_passages
from indexer.search.searcher import Searcher, best_of_each
from indexer.search.vectors import Vectors, lattice_counts, path_counts
from indexer.store import recordings
from indexer.store.database import Connection
from sdr.common.errors import SdrError
from sdr.lattice.chain import unpack_lattice
from sdr.lattice.lattice import Lattice

ONE_BEST, LATTICE, NETWORK = "one-best", "lattice", "network"
MOST_PASSAGES = 25_000  # about 200 hours; the other forms have no postings, and are held in memory
NO_LATTICES = "Lattices are not compared: index with --keep-lattices (and --redo) to keep them."


def kept_lattices(db: Connection, number: int) -> Iterator[Lattice]:
    return map(unpack_lattice, recordings.lattices(db, number))


def has_lattices(db: Connection) -> bool:
    (lacking,) = db.execute(
        "SELECT count(*) FROM passages WHERE recording NOT IN (SELECT recording FROM lattices)"
    ).fetchone()
    return not lacking and db.execute("SELECT 1 FROM lattices").fetchone() is not None


def _lattice_form(db: Connection, networks: PassageArrays) -> PassageArrays:
    """A lattice is trusted as far as its recording's networks are."""
    numbers, owner, count = np.unique(networks.recordings, return_inverse=True, return_counts=True)
    found = passage_arrays.of_lattices(
        (n, each) for n in numbers.tolist() for each in kept_lattices(db, n)
    )
    certainty = np.bincount(owner, networks.certainty) / count
    return replace(found, certainty=certainty[np.searchsorted(numbers, found.recordings)])


def _scorer(
    db: Connection, searcher: Searcher, form: str, ranking: str
) -> Callable[[Query], dict[int, float]]:
    numbers = list(recordings.names(db))
    if ranking == "paper":
        if form == LATTICE:
            counts = (lattice_counts(kept_lattices(db, n)) for n in numbers)
        else:
            counts = (path_counts(recordings.network(db, n), searcher.terms) for n in numbers)
        vectors = Vectors(zip(numbers, counts, strict=True), searcher.terms)
        return lambda q: best_of_each(vectors.recordings, vectors.cosines(searcher.prepare(q)[0]))
    networks = passage_arrays.load_all(db)
    found = _lattice_form(db, networks) if form == LATTICE else passage_arrays.one_best(networks)
    return lambda q: best_of_each(
        found.recordings, score_passages(*searcher.prepare(q), found).score
    )


def compare(
    archive: Archive, network: Evaluation, ranking: str = "default", lattices: bool = True
) -> dict[str, Any]:
    """Each form's measures, and the p-value of its difference from the network's."""
    rows = {}
    with archive.database.reading() as db:
        searcher, names = archive.searcher(db), recordings.names(db)
        if searcher.total > MOST_PASSAGES:
            raise SdrError(f"Comparing forms is limited to archives of {MOST_PASSAGES:,} passages.")

        def rank(score: Callable[[Query], dict[int, float]], query: Query) -> dict[str, float]:
            among = archive.allowed(db, query)
            return {names[n]: s for n, s in score(query).items() if among is None or n in among}

        for form in [ONE_BEST, LATTICE] if lattices and has_lattices(db) else [ONE_BEST]:
            ranker = partial(rank, _scorer(db, searcher, form, ranking))
            result = evaluate(ranker, network.queries, network.qrels, names.values())
            precisions = ([m.ap for m in each.measures.values()] for each in (result, network))
            rows[form] = {**result.as_json(), "p_value": paired_p_value(*precisions)}
    return rows | {NETWORK: {**network.as_json(), "p_value": None}}
