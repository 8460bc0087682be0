"""A recording's tracks as the runs of an export, and back.

A recording's run holds its tracks end to end. Its rows of `tracks` say how much of each run is
whose, in a field with the run's name.
"""

import json
from collections.abc import Iterator, Sequence
from itertools import starmap
from typing import NamedTuple

import numpy as np

from indexer.hdf5.layout import RUNS, TRACK_RUNS
from sdr.audio.timeline import SeekPoint
from sdr.lattice.network import ARC, CROSSING, EMPTY, SET, Network, Source
from sdr.text.tokens import Token, tokens
from sdr.text.transcription import Track

Runs = dict[str, np.ndarray]
# Stated here, so that a new field of Token changes no export by accident. They are in its order.
TOKEN_FIELDS = (
    "start_frame end_frame text syllables confidence opening closing source speaker".split()
)


class ExportedTrack(NamedTuple):
    searched: Track
    machine: Track | None  # as recognition gave it, if a text has been mixed in since


def converted(array: np.ndarray, kind: np.dtype) -> np.ndarray:
    """The array as another record type. Fields that it lacks are zero."""
    result = np.zeros(len(array), kind)
    for field in set(kind.names or ()) & set(array.dtype.names or ()):
        result[field] = array[field]
    return result


def _bytes_run(data: bytes) -> np.ndarray:
    return np.frombuffer(data, RUNS["lattices"])


def _speech_runs(track: Track | None, prefix: str) -> Runs:
    network, spoken = (track.network, track.tokens) if track else (Network.join([]), [])
    text = ""
    if any(token.closing for token in spoken) or spoken != tokens(network.sets):
        columns = {name: [getattr(token, name) for token in spoken] for name in TOKEN_FIELDS}
        text = json.dumps(columns, ensure_ascii=False, separators=(",", ":"))
    runs = {name: converted(getattr(network, name), RUNS[name]) for name in vars(network)}
    return {
        prefix + name: run for name, run in (runs | {"tokens": _bytes_run(text.encode())}).items()
    }


def _track_runs(exported: ExportedTrack) -> Runs:
    track = exported.searched
    runs = {
        **_speech_runs(track, ""),
        **_speech_runs(exported.machine, "machine_"),
        "channels": np.array(list(zip(track.channels)), RUNS["channels"]),
        "marks": np.array([(p.time, p.byte, p.stamp) for p in track.seek_points], RUNS["marks"]),
        "lattice_sizes": np.array([(len(x),) for x in track.lattices], RUNS["lattice_sizes"]),
        "lattices": _bytes_run(b"".join(track.lattices)),
    }
    row = track.stream, track.speech, track.clarity, *(len(runs[name]) for name in TRACK_RUNS)
    return runs | {"tracks": np.array([row], RUNS["tracks"])}


def runs_of(tracks: Sequence[ExportedTrack]) -> Runs:
    parts = [_track_runs(track) for track in tracks]
    return {
        name: np.concatenate([np.zeros(0, kind), *(part[name] for part in parts)])
        for name, kind in RUNS.items()
    }


def _network(runs: Runs, prefix: str) -> Network:
    kinds = {"sets": SET, "arcs": ARC, "crossings": CROSSING}
    sets, arcs, crossings = (converted(runs[prefix + name], kind) for name, kind in kinds.items())
    syllables = np.r_[sets["path"], sets["said"], arcs["syllable"]]
    sound = (sets["size"] > 0).all() and (np.diff(sets["start"], prepend=0) >= 0).all()
    in_range = (syllables <= EMPTY).all() and (sets["source"] <= max(Source)).all()
    if not sound or not in_range or sets["size"].sum() != len(arcs):
        raise ValueError("a network is damaged")
    return Network(sets, arcs, crossings)


def _tokens(run: np.ndarray, network: Network) -> list[Token]:
    if not len(run):
        return tokens(network.sets)
    columns = json.loads(run.tobytes())
    source = {each.value: each for each in Source}.__getitem__  # far quicker than Source()
    kinds = int, int, str, lambda each: tuple(map(int, each)), float, str, str, source, str
    typed = (map(kind, columns[name]) for name, kind in zip(TOKEN_FIELDS, kinds, strict=True))  # type: ignore[arg-type,var-annotated]
    found = list(starmap(Token, zip(*typed, strict=True)))
    if not all(0 <= syllable < EMPTY for token in found for syllable in token.syllables):
        raise ValueError("a transcript is damaged")
    return found


def _track(row: np.void, runs: Runs, prefix: str) -> Track:
    network, ends = _network(runs, prefix), runs["lattice_sizes"]["size"].cumsum()
    return Track(
        network,
        _tokens(runs[f"{prefix}tokens"], network),
        float(row["speech"]),
        float(row["clarity"]),
        int(row["stream"]),
        tuple(runs["channels"]["channel"].tolist()),
        [part.tobytes() for part in np.split(runs["lattices"], ends)[:-1]],
        [SeekPoint(time, int(byte), stamp) for time, byte, stamp in runs["marks"].tolist()],
    )


def tracks_of(runs: Runs) -> Iterator[ExportedTrack]:
    """Raises ValueError if the runs do not fit together."""
    rows = runs["tracks"]
    if not len(rows) or any(
        (rows[name] < 0).any() or rows[name].sum() != len(runs[name]) for name in TRACK_RUNS
    ):
        raise ValueError("a recording's tracks are damaged")
    parts = {name: np.split(runs[name], rows[name].cumsum()) for name in TRACK_RUNS}
    for number, row in enumerate(rows):
        own = {name: each[number] for name, each in parts.items()}
        machine = _track(row, own, "machine_") if row["machine_sets"] else None
        yield ExportedTrack(_track(row, own, ""), machine)
