"""Writes an archive as one HDF5 file, a recording at a time."""

import io
import re
from base64 import b64encode
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any
from urllib.parse import quote

import h5py
import numpy as np

from indexer.hdf5.layout import (
    FORMAT,
    OBS_NAMES,
    RUNS,
    GrowingArray,
    tagged,
    write_array,
    write_frame,
)
from indexer.hdf5.runs import ExportedTrack, runs_of
from indexer.index.reader import load_terms
from indexer.search.vectors import network_counts, paper_idf, sparse_row
from indexer.store import passages, recordings, schema, tracks
from indexer.store.database import Database
from indexer.store.part import ExportTable
from indexer.store.recordings import COLUMNS, Recording
from indexer.store.snapshot import Snapshot
from sdr.common.errors import SdrError
from sdr.common.files import written_whole
from sdr.lattice.network import Network, spell_key


class _Sink(io.FileIO):
    """A file that keeps its first error until `check`. HDF5 crashes after a write has failed."""

    error: OSError | None = None

    def write(self, data: Any) -> int:
        rest = whole = memoryview(data).cast("B")
        try:
            while rest and not self.error:
                rest = rest[super().write(rest) :]
        except OSError as error:
            self.error = error.with_traceback(None)
        return len(whole)

    def truncate(self, size: int | None = None) -> int:
        try:
            return super().truncate(size)
        except OSError as error:
            self.error = self.error or error
            return 0

    def check(self) -> None:
        if self.error:
            raise self.error


def export(database: Database, path: Path, overwrite: bool) -> None:
    if path.exists() and not overwrite:
        raise SdrError(f"{path} exists; choose another name, or pass --force to overwrite it.")
    with (
        database.reading() as db,
        written_whole(path.resolve()) as partial,
        _Sink(partial, "w+") as sink,
    ):
        try:
            with h5py.File(sink, "w") as file:
                _write(db, tagged(file, "anndata"), sink)
        finally:
            sink.check()


def _tracks(db: Snapshot, recording: int) -> Iterator[ExportedTrack]:
    for number, heard in enumerate(tracks.all_as_heard(db, recording)):
        if tracks.is_mixed(db, recording, number):
            network = passages.network(db, recording, number)
            tokens = passages.transcript(db, recording, number)
            yield ExportedTrack(replace(heard, network=network, tokens=tokens), heard)
        else:
            yield ExportedTrack(heard, None)


def _write(db: Snapshot, file: Any, sink: _Sink) -> None:
    file.attrs["sdr-format"] = FORMAT
    everything, terms = list(recordings.every(db)), load_terms(db)
    matrix = tagged(file.create_group("X"), "csr_matrix")
    extras = tagged(file.create_group("uns"), "dict")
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
        sink.check()
        own = list(_tracks(db, recording.id))
        network = Network.join([track.searched.network for track in own])
        columns, counts = sparse_row(network_counts(network), terms)
        frequency[columns] += counts.clip(max=1)
        values = {"X": np.rec.fromarrays([counts, columns], runs["X"][1]), **runs_of(own)}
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
    facts = {OBS_NAMES.get(c, c): [_cell(r, c) for r in everything] for c in list(COLUMNS)[1:]}
    write_frame(file, "obs", facts.pop("_index"), facts)
    for table in schema.EXPORT_TABLES:
        _write_table(db, extras, table)


def _cell(recording: Recording, column: str) -> Any:
    value = getattr(recording, column)
    if not isinstance(value, bytes):
        return value
    text = value.decode("utf-8", "surrogateescape")
    return re.sub("[%\udc80-\udcff]", lambda found: quote(found[0], errors="surrogateescape"), text)


def _write_table(db: Snapshot, extras: Any, table: ExportTable) -> None:
    rows, columns = list(table.rows(db)), dict[str, Any]()
    for place, (name, kind) in enumerate(table.columns.items()):
        cells = [b64encode(row[place]).decode() if kind is bytes else row[place] for row in rows]
        columns[name] = cells if kind in (str, bytes) else np.array(cells, kind)
    write_frame(extras, table.name, [str(number) for number in range(len(rows))], columns)
