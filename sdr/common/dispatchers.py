"""numba's dispatchers, with a cache that is keyed on all that their code was made from.

numba itself watches only a function's own file, though it compiles in the constants and functions
that come from other files. It also raises if it cannot read or write its cache.
"""

import builtins
import hashlib
import inspect
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numba
import numba.cpython.hashing  # defines symbols that cached code may need
import numpy as np
from numba.core import caching
from numba.core.runtime import rtsys

from sdr.common.files import is_writable
from sdr.common.runtime import cache_dir


def _names_in(code: CodeType) -> list[str]:
    inner = (each for each in code.co_consts if isinstance(each, CodeType))
    return [*code.co_names, *(name for each in inner for name in _names_in(each))]


def _facts(value: Any, names: list[str], within: tuple[int, ...]) -> Iterator[Any]:
    """What compiled code can take from a value. `names` are the attributes that it may look up."""
    if id(value) in within:  # recursion
        return
    within = (*within, id(value))
    if hasattr(type(value), "_numba_type_"):  # a compiled function
        yield value.options
        yield from _facts(value.function, names, within)
    elif isinstance(value, FunctionType):
        names, cells = _names_in(value.__code__), value.__closure__ or ()
        used = [value.__globals__.get(name) for name in dict.fromkeys(names)]
        parts = value.__code__, value.__defaults__, *used, *(c.cell_contents for c in cells)
        yield from _facts(parts, names, within)
    elif isinstance(value, CodeType):
        yield value.co_code, value.co_names, value.co_varnames
        yield from _facts(value.co_consts, names, within)
    elif isinstance(value, ModuleType) and value not in (np, numba):
        yield from _facts([vars(value).get(name) for name in names], names, within)
    elif isinstance(value, np.ndarray):
        yield value.dtype, value.shape, hashlib.sha256(value.tobytes()).digest()
    elif isinstance(value, tuple | list | frozenset):
        yield getattr(value, "_fields", len(value))
        for each in sorted(value, key=repr) if isinstance(value, frozenset) else value:
            yield from _facts(each, names, within)
    elif isinstance(value, type):  # a named tuple or an enumeration
        yield value, [getattr(value, n, ()) for n in ("_fields", "_field_defaults", "__members__")]
    else:
        yield getattr(value, "__name__", value)


def _fields_in(kinds: Any) -> tuple[Any, ...]:
    """numba tells named tuples apart by class alone, even after their fields have changed."""
    tuples = (kind for kind in kinds if isinstance(kind, numba.types.BaseTuple))
    return tuple((getattr(kind, "fields", ()), _fields_in(kind)) for kind in tuples)


@cache
def _folder_for(package: Path) -> Path | None:
    """The first that can be written: NUMBA_CACHE_DIR, beside the source, or the user's cache."""
    places = [lambda: package / "__pycache__", lambda: cache_dir() / "compiled"]
    if chosen := os.environ.get("NUMBA_CACHE_DIR"):
        places.insert(0, lambda: Path(chosen))
    for place in places:
        with suppress(OSError):
            (folder := place()).mkdir(parents=True, exist_ok=True)
            if is_writable(folder):
                return folder
    return None


def _without_globals(environment: Any) -> Any:
    """Machine code never reads them, and loading them would import numba's library and SciPy."""
    bare = type(environment)(vars(builtins))
    bare.consts[:], bare.env_name = environment.consts, environment.env_name
    return bare


class _Files(caching.CompileResultCacheImpl):
    """Stands in for numba's locators too, whose test of a folder can hang on Windows."""

    def __init__(self, function: Callable[..., Any], folder: Path, digest: str) -> None:
        self.folder, self.stem = folder, f"{function.__module__}.{function.__name__}"
        self._py_file, self._lineno = inspect.getfile(function), function.__code__.co_firstlineno
        self._locator, self._filename_base = self, f"{self.stem}-{digest}"

    def get_cache_path(self) -> str:
        return str(self.folder)

    def get_source_stamp(self) -> str:
        return self._filename_base

    def reduce(self, compiled: Any) -> Any:
        *parts, environments = super().reduce(compiled)
        return (*parts, tuple(map(_without_globals, environments)))

    def ensure_cache_path(self) -> None:
        """Clears away the function's earlier code."""
        for path in self.folder.glob(f"{self.stem}-*.nb[ic]"):
            if not path.name.startswith(self._filename_base):
                path.unlink(missing_ok=True)


class _Cache(caching.FunctionCache):
    def __init__(self, function: Callable[..., Any], files: _Files) -> None:
        self._impl_class = lambda _: files  # type: ignore[assignment]
        super().__init__(function)

    def _index_key(self, sig: Any, codegen: Any) -> Any:
        return sig, codegen.magic_tuple(), _fields_in(sig)

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        # numba would first load its whole compiler, and SciPy with it. Cached code needs only this.
        rtsys.initialize(target_context)
        try:
            return self._load_overload(sig, target_context)
        except Exception:  # unpickling a damaged file can raise anything
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(OSError):
            super().save_overload(sig, data)


def cached_dispatcher(function: Callable[..., Any], options: dict[str, Any]) -> Any:
    """A numba dispatcher with our cache. With no folder for that, each process compiles afresh."""
    dispatcher = numba.njit(**options)(function)
    if folder := _folder_for(Path(inspect.getfile(function)).parent):
        facts = sys.version, np.__version__, options, *_facts(function, [], ())
        digest = hashlib.sha256(repr(facts).encode()).hexdigest()[:16]
        dispatcher._cache = _Cache(function, _Files(function, folder, digest))
    return dispatcher
