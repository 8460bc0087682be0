"""The registries list all that there is, and a command loads only what it needs."""

import subprocess
import sys
from importlib import import_module
from pkgutil import iter_modules

import click
import pytest

import manage
from indexer import Archive
from indexer.archive.base import ArchiveBase
from indexer.store import schema
from indexer.store.part import Part
from tests.indexer.support import spoken_track, store_tracks
from tests.support import ROOT

HEAVY = {"numba", "scipy", "av", "onnxruntime", "h5py", "flask", "whoosh", "pypinyin"}


def values_in(package):
    for module in iter_modules(import_module(package).__path__, f"{package}."):
        yield from vars(import_module(module.name)).values()


def test_every_command_subject_and_part_is_registered():
    assert all(manage.cli.commands[name].name == name for name in manage.cli.commands)
    commands = {v.name for v in values_in("indexer.commands") if isinstance(v, click.Command)}
    assert commands <= set(manage.COMMANDS)
    classes = [value for value in values_in("indexer.archive") if isinstance(value, type)]
    assert all(issubclass(Archive, each) for each in classes if issubclass(each, ArchiveBase))
    assert all(v in schema.PARTS for v in values_in("indexer.store") if isinstance(v, Part))


@pytest.mark.parametrize("command", ["status", "catalogue a --set title=b"])
def test_commands_that_do_not_search_import_nothing_heavy(command, tmp_path):
    store_tracks(Archive(tmp_path), "a", spoken_track("bei3 jing1"))
    words = [sys.executable, "-X", "importtime", ROOT / "manage.py", *command.split()]
    done = subprocess.run([*words, "--archive", tmp_path], capture_output=True, text=True)
    assert done.returncode == 0
    assert not HEAVY & {line.split()[-1] for line in done.stderr.splitlines()}
