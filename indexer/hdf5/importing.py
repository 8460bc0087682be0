"""Merges an export into an archive."""

import json
import zlib
from collections.abc import Iterator
from dataclasses import fields, replace
from pathlib import Path
from typing import Any
from urllib.parse import unquote_to_bytes

import h5py
import numpy as np

from indexer.hdf5.layout import FORMAT, PATHS, RUNS
from indexer.index import merging
from indexer.ingest.scan import numbered
from indexer.store import catalogue, judgements, recordings
from indexer.store.database import Database, renew
from indexer.store.recordings import Content, Recording
from sdr.common.errors import SdrError
from sdr.lattice.network import EMPTY, Network

LONGEST_RUN = 200_000_000  # values of one kind in one recording


def merge(database: Database, path: Path) -> int:
    """A recording that the archive already has keeps its own entry, with the gaps filled."""
    if not path.is_file():
        raise SdrError(f"There is no file {path}.")
    try:
        with h5py.File(path, "r") as file:
            _check(file, path)
            exported = list(_recordings(file["obs"]))
            database.create()
            with database.sole_writer():
                added = _merge(database, file, exported)
                merging.update(database)
                return added
    except (OSError, KeyError, ValueError, TypeError, IndexError, zlib.error) as error:
        raise SdrError(f"{path} is not a whole sdr export: {error}") from error


def _check(file: Any, path: Path) -> None:
    if "sdr-format" not in file.attrs:
        raise SdrError(f"{path} is not an sdr export.")
    if file.attrs["sdr-format"] > FORMAT:
        raise SdrError(f"{path} was written by a newer sdr; upgrade to import it.")

    def reaches_out(name: str, link: Any) -> bool | None:
        # HDF5 can read other files on this PC into a dataset.
        if not isinstance(link, h5py.HardLink):
            return True
        item = file[name]
        return (isinstance(item, h5py.Dataset) and bool(item.external or item.is_virtual)) or None

    if file.visititems_links(reaches_out):
        raise SdrError(f"{path} refers to other files, which an sdr export never does.")


def _column(dataset: Any) -> list[Any]:
    return (dataset.asstr() if h5py.check_string_dtype(dataset.dtype) else dataset)[:].tolist()


def _recordings(obs: Any) -> Iterator[Recording]:
    described = fields(Recording)[2:]
    columns = [
        map(unquote_to_bytes if field.name in PATHS else field.type, _column(obs[field.name]))  # type: ignore[arg-type]
        for field in described
    ]
    for row in zip(_column(obs["_index"]), *columns, strict=True):
        recording = Recording(0, *row)
        dict(json.loads(recording.settings)), dict(json.loads(recording.guessed))
        list(json.loads(recording.damage))
        try:
            yield catalogue.described(recording, catalogue.checked(recording.catalogue))
        except SdrError as error:
            raise ValueError(error) from error


def _merge(database: Database, file: Any, exported: list[Recording]) -> int:
    with database.reading() as db:
        known = list(recordings.every(db))
    taken = {recording.name: recording.path for recording in known}
    same = {(r.digest, key): r.id for r in known for key in (r.name, r.path)}
    reader, numbers, added = _Reader(file["uns"]), {}, 0
    for place, recording in enumerate(exported):
        number = same.get((recording.digest, recording.path)) or same.get(
            (recording.digest, recording.name)
        )
        with database.writing() as db:
            if number:
                own = recordings.get(db, number)
                entry = recording.catalogue | {k: v for k, v in own.catalogue.items() if v}
                recordings.write_row(db, catalogue.described(own, entry))
            else:
                name = numbered(recording.name, taken)
                number = recordings.save(db, replace(recording, name=name), reader.content(place))
                taken[name], added = recording.path, added + 1
        numbers[recording.name] = number
    table = file["uns/judgements"]
    columns = [_column(table[name]) for name in ("query", "text", "recording", "start", "relevant")]
    with database.writing() as db:
        for key, text, name, start, grade in zip(*columns, strict=True):
            judged = judgements.add_query(db, text, key), numbers[name], float(start), int(grade)
            db.execute("INSERT OR IGNORE INTO judgements VALUES (?, ?, ?, ?)", judged)
        renew(db, "judgements")
    return added


class _Reader:
    def __init__(self, extras: Any) -> None:
        self.offsets = {name: extras[name]["offsets"][:] for name in RUNS}
        # Kept open, so that HDF5's cache spares unpacking a chunk for each recording in it.
        self.datasets = {name: dict(extras[name].items()) for name in RUNS}

    def _run(self, name: str, place: int) -> np.ndarray:
        first, end = self.offsets[name][place : place + 2]
        if not 0 <= end - first <= LONGEST_RUN:
            raise ValueError(f"a recording has too many {name}")
        run = np.zeros(end - first, RUNS[name])
        for field in run.dtype.names or () if len(run) else ():
            run[field] = self.datasets[name][field][first:end]
        return run

    def content(self, place: int) -> Content:
        runs = {name: self._run(name, place) for name in RUNS}
        sets, arcs = runs["sets"], runs["arcs"]
        numbers = np.r_[sets["path"], sets["said"], arcs["syllable"]]
        sound = (sets["size"] > 0).all() and (np.diff(sets["start"], prepend=0) >= 0).all()
        if not sound or sets["size"].sum() != len(arcs) or (numbers > EMPTY).any():
            raise ValueError("a network is damaged")
        ends = runs["lattice_sizes"]["size"].cumsum()
        lattices = [part.tobytes() for part in np.split(runs["lattices"], ends)[:-1]]
        marks = runs["marks"].view("<f8").reshape(-1, 3)
        return Content(Network(sets, arcs, runs["crossings"]), marks, lattices)
