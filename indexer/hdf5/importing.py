"""Merges an export into an archive."""

import json
import zlib
from base64 import b64decode
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any
from urllib.parse import unquote_to_bytes

import h5py
import numpy as np

from indexer.hdf5.layout import FORMAT, FORMAT_1_RUNS, OBS_NAMES, RUNS
from indexer.hdf5.runs import ExportedTrack, Runs, tracks_of
from indexer.index import merging
from indexer.ingest.renumbering import Channels, track_now
from indexer.store import catalogue, recordings, schema, tracks
from indexer.store.database import Database
from indexer.store.part import ExportTable, Imported
from indexer.store.recordings import COLUMNS, Recording, numbered
from indexer.store.snapshot import Row, Snapshot
from indexer.texts.layers import reapply
from sdr.common.errors import SdrError

LONGEST_RUN = 200_000_000  # values of one kind in one recording


def merge(database: Database, path: Path) -> Imported:
    """A recording that the archive already has keeps its own entry, with the gaps filled."""
    if not path.is_file():
        raise SdrError(f"There is no file {path}.")
    try:
        with h5py.File(path, "r") as file:
            _check(file, path)
            exported = list(_recordings(file["obs"]))
            database.create()
            with database.sole_writer():
                with database.writing() as db:
                    imported = _merge(db, file, exported)
                merging.update(database)
                return imported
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
    """A field that an older export lacks takes its default."""
    columns = {
        field: map(unquote_to_bytes if kind is bytes else kind, _column(obs[name]))
        for field, kind in COLUMNS.items()
        if field != "id" and (name := OBS_NAMES.get(field, field)) in obs
    }
    for row in zip(*columns.values(), strict=True):
        recording = Recording(0, **dict(zip(columns, row, strict=True)))
        # Each of these raises unless its field is JSON of the right kind.
        dict(json.loads(recording.settings)), dict(json.loads(recording.guessed))
        list(json.loads(recording.damage))
        for field in ("date", "time"):
            try:
                entry = catalogue.checked({field: getattr(recording, field)})
            except SdrError:  # format 1 took some from tags unchecked, such as 0000
                entry = {field: ""}
            recording = catalogue.described(recording, {field: entry[field]})
        yield recording


def _merge(db: Snapshot, file: Any, exported: list[Recording]) -> Imported:
    """In one transaction, so that no recording arrives without its texts and judgements."""
    known = list(recordings.every(db))
    taken = {recording.name: recording.path for recording in known}
    same = {(r.digest, key): r.id for r in known for key in (r.name, r.path)}
    reader, imported = _Reader(file), Imported({}, set(), set(), [])
    renumbered: dict[str, list[Channels]] = {}  # the export's lanes, where the archive has others
    for place, recording in enumerate(exported):
        number = same.get((recording.digest, recording.path)) or same.get(
            (recording.digest, recording.name)
        )
        if number:
            own = recordings.get(db, number)
            entry = recording.catalogue | {k: v for k, v in own.catalogue.items() if v}
            recordings.write_row(db, catalogue.described(own, entry))
            lanes = reader.lanes(place, recording)
            if lanes != [(row.stream, row.channels) for row in tracks.of_recording(db, number)]:
                renumbered[recording.name] = lanes
        else:
            name = numbered(recording.name, taken)
            number = _save(db, replace(recording, name=name), reader.tracks(place, recording))
            taken[name] = recording.path
            imported.new.add(number)
        imported.ids[recording.name] = number
    for table in schema.EXPORT_TABLES:
        if table.name in file["uns"]:  # an older export lacks the later tables
            rows = _rows(file["uns"][table.name], table)
            table.merge(db, _on_own_tracks(db, table, rows, renumbered, imported), imported)
    for number in imported.retexted:
        reapply(db, number)
    return imported


def _on_own_tracks(
    db: Snapshot,
    table: ExportTable,
    rows: list[Row],
    renumbered: dict[str, list[Channels]],
    imported: Imported,
) -> list[Row]:
    """The rows, with the numbers that their speech's tracks have in the archive."""
    heard = lru_cache(1)(lambda name: tracks.all_as_heard(db, imported.ids[name]))
    moved = []
    for row in rows:
        fields = dict(zip(table.columns, row, strict=True))
        if "track" in fields and (name := fields["recording"]) in renumbered:
            place = fields["track"], max(fields["start"], 0)
            fields["track"] = track_now(renumbered[name], heard(name), *place)
        moved.append(tuple(fields.values()))
    return moved


def _save(db: Snapshot, recording: Recording, exported: list[ExportedTrack]) -> int:
    owner = tracks.save(db, recording, [track.machine or track.searched for track in exported])
    for number, (searched, machine) in enumerate(exported):
        if machine:
            tracks.save_mixed(db, owner, number, searched.network, searched.tokens)
    return owner


def _rows(group: Any, table: ExportTable) -> list[Row]:
    columns = [
        map(b64decode if kind is bytes else kind, _column(group[name]))
        if name in group
        else [kind()] * len(group["_index"])
        for name, kind in table.columns.items()
    ]
    return list(zip(*columns, strict=True))


class _Reader:
    def __init__(self, file: Any) -> None:
        extras, self.is_format_1 = file["uns"], file.attrs["sdr-format"] == 1
        names = FORMAT_1_RUNS if self.is_format_1 else RUNS
        self.offsets = {name: extras[name]["offsets"][:] for name in names}
        # Kept open, so that HDF5's cache spares unpacking a chunk for each recording in it.
        self.datasets = {name: dict(extras[name].items()) for name in names}

    def _run(self, name: str, place: int) -> np.ndarray:
        first, end = self.offsets[name][place : place + 2] if name in self.offsets else (0, 0)
        if not 0 <= end - first <= LONGEST_RUN:
            raise ValueError(f"a recording has too many {name}")
        run = np.zeros(end - first, RUNS[name])
        for field in run.dtype.names or () if len(run) else ():
            if not (self.is_format_1 and field in ("guess", "source", "opens")):
                run[field] = self.datasets[name][field][first:end]
        return run

    def lanes(self, place: int, recording: Recording) -> list[Channels]:
        if self.is_format_1:
            return [(recording.stream, ())]
        rows, channels = self._run("tracks", place), self._run("channels", place)["channel"]
        parts = np.split(channels, rows["channels"].cumsum())[:-1]
        return [(int(s), tuple(own.tolist())) for s, own in zip(rows["stream"], parts, strict=True)]

    def tracks(self, place: int, recording: Recording) -> list[ExportedTrack]:
        runs = {name: self._run(name, place) for name in RUNS}
        return list(tracks_of(_from_format_1(runs, recording) if self.is_format_1 else runs))


def _from_format_1(runs: Runs, recording: Recording) -> Runs:
    """A recording had one track, whose text was the first pass's."""
    runs["sets"]["guess"] = runs["sets"]["character"]
    track = np.zeros(1, RUNS["tracks"])
    for name in ("stream", "speech", "clarity"):
        track[name] = getattr(recording, name)
    for name in FORMAT_1_RUNS:
        track[name] = len(runs[name])
    return runs | {"tracks": track}
