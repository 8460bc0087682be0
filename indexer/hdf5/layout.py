"""The layout of an export: anndata's on-disk format, with the networks under `uns`."""

from typing import Any

import h5py
import numpy as np

from sdr.lattice.network import ARC, CROSSING, SET

FORMAT = 1
TEXT = h5py.string_dtype()
# What each recording has a run of. `uns/NAME/offsets` says where each recording's run begins.
RUNS = {
    "sets": SET,
    "arcs": ARC,
    "crossings": CROSSING,
    "marks": np.dtype([("time", "<f8"), ("byte", "<f8"), ("stamp", "<f8")]),
    "lattice_sizes": np.dtype([("size", "<i8")]),
    "lattices": np.dtype([("byte", "u1")]),
}
PATHS = ("path", "audio")  # percent-encoded where they are not UTF-8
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
