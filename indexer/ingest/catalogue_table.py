"""The user's table of titles, programmes and dates."""

from pathlib import PurePosixPath

from indexer.store import recordings
from indexer.store.catalogue import CatalogueEntry, checked, described
from indexer.store.recordings import Recording, printable
from indexer.store.snapshot import Snapshot
from sdr.common.errors import SdrError
from sdr.common.tables import read_records

COLUMNS = {
    "recording": ("name", "file", "path", "filename", "文件", "文件名", "录音"),
    "title": ("标题", "標題", "题目"),
    "programme": ("program", "show", "节目", "節目", "栏目"),
    "station": ("channel", "电台", "電台", "频道"),
    "date": ("日期", "播出日期"),
    "time": ("start", "时间", "時間", "播出时间"),
    "notes": ("note", "comment", "备注", "備註"),
}


def checked_row(record: CatalogueEntry, name: str, line: int) -> CatalogueEntry:
    try:
        return checked({field: cell for field, cell in record.items() if cell})
    except SdrError as error:
        raise SdrError(f"{name}, line {line}: {error}.") from error


def read_catalogue(text: str, name: str) -> dict[str, CatalogueEntry]:
    """Entries by recording. An empty cell changes nothing."""
    entries: dict[str, CatalogueEntry] = {}
    for line, record in read_records(text, name, COLUMNS, ("recording",)):
        entries.setdefault(record["recording"], {}).update(checked_row(record, name, line))
    return entries


def apply(db: Snapshot, entries: dict[str, CatalogueEntry]) -> list[str]:
    """A row names a recording or the end of its path. Returns those that fit none, or several."""
    by_name = {recording.name: recording for recording in recordings.every(db)}
    by_ending: dict[str, list[Recording]] = {}
    for recording in by_name.values():
        path = PurePosixPath(printable(recording.path).replace("\\", "/"))
        for whole in {path, path.with_suffix("")}:
            for depth in range(len(whole.parts)):
                by_ending.setdefault(str(PurePosixPath(*whole.parts[depth:])), []).append(recording)
    unknown = []
    for key, entry in entries.items():
        plain = str(PurePosixPath(key.replace("\\", "/")))
        found = [by_name[plain]] if plain in by_name else by_ending.get(plain, [])
        if len(found) != 1:
            unknown.append(key)
        elif (new := described(old := recordings.get(db, found[0].id), entry)) != old:
            recordings.write_row(db, new)
    return unknown
