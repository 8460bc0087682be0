"""Giving a recording a script by hand, and taking it off."""

from dataclasses import replace
from pathlib import PureWindowsPath

from indexer.store import recordings, scripts, tracks
from indexer.store.database import Database
from indexer.store.scripts import ScriptMatch, ScriptRow
from indexer.texts.layers import rebuild
from sdr.common.errors import SdrError
from sdr.text.readers import read_script
from sdr.text.script import one_line


def upload(
    database: Database, name: str | int, data: bytes, file_name: str, encoding: str
) -> ScriptMatch:
    """Stores a script in place of any other. One that matches nothing is refused."""
    from sdr.text.overlay import overlay

    file_name = one_line(PureWindowsPath(file_name).name)[-200:]
    script = read_script(data, file_name, encoding)
    with database.writing() as db:
        recording = recordings.get(db, name)
        laid = overlay(tracks.all_as_heard(db, recording.id), script)
        if not laid.covered:
            raise SdrError(f"{file_name} matches nothing that is said in {recording.name}.")
        row = ScriptRow(recording.id, file_name, "", "", content=script.pack())
        return (rebuild(db, recording.id, row, laid) or row).match


def remove(database: Database, name: str | int) -> None:
    """As `Archive.remove_script`."""
    with database.writing() as db:
        recording = recordings.get(db, name)
        row = scripts.find(db, recording.id)
        if not row or not row.content:
            raise SdrError(f"{recording.name} has no script.")
        kept = replace(row, content="", matched=0.0, covered=0.0) if row.beside else None
        rebuild(db, recording.id, kept)
