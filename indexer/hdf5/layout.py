"""The layout of an export: anndata's on-disk format, with the networks under `uns`."""

from typing import Any

import h5py
import numpy as np

FORMAT = 2
TEXT = h5py.string_dtype()
# Every field is stated here, so that no change to the program's own types alters an export.
_BYTES = np.dtype([("byte", "u1")])
_SPEECH = {
    "sets": np.dtype([
        ("start", "<i4"), ("end", "<i4"), ("size", "<i4"), ("path", "<u2"), ("said", "<u2"),
        ("character", "<u2"), ("confidence", "<f4"), ("guess", "<u2"), ("source", "u1"),
        ("opens", "u1"),
    ]),
    "arcs": np.dtype([("syllable", "<u2"), ("posterior", "<f4")]),
    "crossings": np.dtype(
        [("first", "<i4"), ("last", "<i4"), ("key", "<i8"), ("posterior", "<f4")]
    ),
    "tokens": _BYTES,
}  # fmt: skip
TRACK_RUNS = {
    **_SPEECH,
    **{f"machine_{name}": kind for name, kind in _SPEECH.items()},
    "channels": np.dtype([("channel", "<i4")]),
    "marks": np.dtype([("time", "<f8"), ("byte", "<f8"), ("stamp", "<f8")]),  # seek points
    "lattice_sizes": np.dtype([("size", "<i8")]),
    "lattices": _BYTES,
}
_TRACK = [("stream", "<i4"), ("speech", "<f8"), ("clarity", "<f8")]
# What each recording has a run of. `uns/NAME/offsets` says where each recording's run begins.
RUNS = {**TRACK_RUNS, "tracks": np.dtype([*_TRACK, *((name, "<i8") for name in TRACK_RUNS)])}
FORMAT_1_RUNS = ("sets", "arcs", "crossings", "marks", "lattice_sizes", "lattices")
OBS_NAMES = {"name": "_index", "stream": "track"}  # where they differ from a Recording's fields
CHUNK = 1 << 15  # values


def tagged(item: Any, encoding: str, version: str = "0.1.0") -> Any:
    item.attrs["encoding-type"], item.attrs["encoding-version"] = encoding, version
    return item


def write_array(group: Any, name: str, values: Any) -> None:
    if isinstance(values, list) and all(isinstance(value, str) for value in values):
        texts = np.array([value.replace("\0", "") for value in values], object)
        tagged(group.create_dataset(name, data=texts, dtype=TEXT), "string-array", "0.2.0")
    else:
        tagged(group.create_dataset(name, data=values), "array", "0.2.0")


def write_frame(parent: Any, name: str, index: list[str], columns: dict[str, Any]) -> None:
    group = tagged(parent.create_group(name), "dataframe", "0.2.0")
    group.attrs["_index"] = "_index"
    group.attrs.create("column-order", list(columns), dtype=TEXT)
    for column, values in {"_index": index, **columns}.items():
        write_array(group, column, values)


class GrowingArray:
    """Appends to a dataset in whole chunks, so that memory stays flat and each is packed once."""

    def __init__(self, group: Any, name: str, dtype: Any) -> None:
        dataset = group.create_dataset(
            name, (0,), dtype, maxshape=(None,), chunks=(CHUNK,),
            compression="gzip", compression_opts=1, shuffle=True,
        )  # fmt: skip
        self.dataset, self.length = tagged(dataset, "array", "0.2.0"), 0
        self.waiting = [np.zeros(0, dtype)]

    def add(self, values: np.ndarray) -> None:
        self.waiting.append(values)
        self.length += len(values)
        if self.length - len(self.dataset) >= CHUNK:
            self.flush(self.length % CHUNK)

    def flush(self, keep: int = 0) -> None:
        values, written = np.concatenate(self.waiting), len(self.dataset)
        self.dataset.resize((self.length - keep,))
        self.dataset[written:] = values[: len(values) - keep]
        self.waiting = [values[len(values) - keep :].copy()]
