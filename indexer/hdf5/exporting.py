"""Writes an archive as one HDF5 file, a recording at a time."""

import os
import re
from pathlib import Path
from typing import Any
from urllib.parse import quote

import h5py
import numpy as np

from indexer.hdf5.layout import FORMAT, PATHS, RUNS, GrowingArray, tagged, write_array, write_frame
from indexer.search.vectors import load_terms, network_counts, paper_idf, sparse_row
from indexer.store import recordings
from indexer.store.database import Connection, Database
from indexer.store.recordings import COLUMNS, Content, Recording
from sdr.common.errors import SdrError
from sdr.lattice.network import spell_key


def export(database: Database, path: Path, overwrite: bool) -> None:
    if path.exists() and not overwrite:
        raise SdrError(f"{path} exists; choose another name, or pass --force to overwrite it.")
    if not path.absolute().parent.is_dir():
        raise SdrError(f"There is no folder {path.parent}.")
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        with database.reading() as db, h5py.File(partial, "w") as file:
            _write(db, tagged(file, "anndata"))
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def _runs(content: Content) -> dict[str, np.ndarray]:
    return {
        **vars(content.network),
        "marks": content.marks.ravel().view(RUNS["marks"]),
        "lattice_sizes": np.array([len(x) for x in content.lattices], RUNS["lattice_sizes"]),
        "lattices": np.frombuffer(b"".join(content.lattices), RUNS["lattices"]),
    }


def _write(db: Connection, file: Any) -> None:
    file.attrs["sdr-format"] = FORMAT
    everything, terms = list(recordings.every(db)), load_terms(db)
    matrix, extras = (
        tagged(file.create_group("X"), "csr_matrix"),
        tagged(file.create_group("uns"), "dict"),
    )
    matrix.attrs["shape"] = len(everything), len(terms)
    runs = {"X": (matrix, np.dtype([("data", "<f4"), ("indices", "<i4")]))}
    runs |= {name: (tagged(extras.create_group(name), "dict"), kind) for name, kind in RUNS.items()}
    arrays = {
        (name, field): GrowingArray(group, field, kind[field])
        for name, (group, kind) in runs.items()
        for field in kind.names or ()
    }
    offsets, frequency = {name: [0] for name in runs}, np.zeros(len(terms))
    for recording in everything:
        content = recordings.content(db, recording.id)
        columns, counts = sparse_row(network_counts(content.network), terms)
        frequency[columns] += counts.clip(max=1)
        values = {"X": np.rec.fromarrays([counts, columns], runs["X"][1]), **_runs(content)}
        for (name, field), array in arrays.items():
            array.add(values[name][field])
        for name, run in values.items():
            offsets[name].append(offsets[name][-1] + len(run))
    for array in arrays.values():
        array.flush()
    for name, (group, _) in runs.items():
        write_array(group, "indptr" if name == "X" else "offsets", np.array(offsets[name]))
    idf = paper_idf(frequency, len(everything))
    write_frame(file, "var", [spell_key(key) for key in terms], {"idf": idf})
    facts = {column: [_cell(r, column) for r in everything] for column in COLUMNS[2:]}
    write_frame(file, "obs", [recording.name for recording in everything], facts)
    _write_judgements(db, extras)


def _cell(recording: Recording, column: str) -> Any:
    value = getattr(recording, column)
    if column not in PATHS:
        return value
    text = value.decode("utf-8", "surrogateescape")
    return re.sub("[%\udc80-\udcff]", lambda found: quote(found[0], errors="surrogateescape"), text)


def _write_judgements(db: Connection, extras: Any) -> None:
    rows = db.execute(
        "SELECT query, text, name, start, relevant FROM judgements "
        "JOIN queries ON queries.id = query JOIN recordings ON recordings.id = recording"
    ).fetchall()
    names = ("query", "text", "recording", "start", "relevant")
    columns = {name: [row[place] for row in rows] for place, name in enumerate(names)}
    write_frame(extras, "judgements", [str(number) for number in range(len(rows))], columns)
