import importlib
import sys

import pytest

from sdr.common import dispatchers

CONSTANTS = """
from typing import NamedTuple
from sdr.common.compiled import compiled
class Pair(NamedTuple):
    first: int; second: int
SCALE = 2
OFFSET = 100
UNUSED = 0
@compiled
def scaled(x):
    return x * SCALE
"""
LOOP = """
import constants
from constants import scaled
from sdr.common.compiled import compiled
@compiled
def total(pair):
    return scaled(pair.first) + constants.OFFSET
"""


@pytest.fixture
def start(tmp_path, monkeypatch):
    """Imports the two modules afresh. Returns a total, and whether its code came from the cache."""
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.delenv("NUMBA_CACHE_DIR", raising=False)
    (tmp_path / "loop.py").write_text(LOOP)

    def started(source=CONSTANTS):
        (tmp_path / "constants.py").write_text(source)
        importlib.invalidate_caches()
        loop = importlib.import_module("loop")
        total = loop.total(loop.constants.Pair(first=3, second=4))
        del sys.modules["loop"], sys.modules["constants"]
        return total, bool(loop.total.dispatcher.stats.cache_hits)

    return started


@pytest.mark.parametrize(
    "old, new, expected",
    [
        ("SCALE = 2", "SCALE = 5", (115, False)),
        ("OFFSET = 100", "OFFSET = 200", (206, False)),
        ("x * SCALE", "x - SCALE", (101, False)),
        ("first: int; second: int", "second: int; first: int", (106, False)),
        ("UNUSED = 0", "\nUNUSED = 1", (106, True)),
    ],
)
def test_code_is_compiled_again_only_if_what_it_uses_has_changed(start, old, new, expected):
    assert start() == (106, False)
    assert start(CONSTANTS.replace(old, new)) == expected


def test_an_emptied_cache_is_written_again(start, tmp_path):
    start()
    for path in (tmp_path / "__pycache__").iterdir():
        path.write_bytes(b"")
    assert [start(), start()] == [(106, False), (106, True)]


def test_it_runs_with_nowhere_to_cache(start, monkeypatch):
    monkeypatch.setattr(dispatchers, "is_writable", lambda folder: False)
    assert [start(), start()] == [(106, False)] * 2
