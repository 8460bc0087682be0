"""The user's table of titles, programmes and dates."""

import json
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from indexer.ingest.names import path_text, stem
from indexer.ingest.stamps import stamps
from indexer.store import recordings
from indexer.store.catalogue import CatalogueEntry, checked, stated
from indexer.store.database import Database
from indexer.store.recordings import CATALOGUE_FIELDS, Recording
from indexer.store.snapshot import Snapshot
from sdr.common.errors import SdrError
from sdr.common.tables import read_records, read_table

_HEADINGS = {
    "recording": """name file path filename filepath audio audiofile 文件 文件名 文件名称 文件名稱
        文件路径 路径 路徑 录音 錄音 录音文件 录音文件名 音频 音频文件 音频文件名 檔案 檔名 檔案名
        檔案名稱 檔案路徑 音檔 音檔名稱 錄音檔""",
    "title": """subject episode episodetitle 标题 標題 题目 題目 题名 題名 正题名 主题 主題 篇名
        节目标题 節目標題 單元名稱""",
    "programme": """program show series programmename programname showname 节目 節目 节目名 節目名
        节目名称 節目名稱 栏目 欄目 栏目名 栏目名称 欄目名稱""",
    "station": """channel network broadcaster stationname 电台 電台 電臺 电台名称 電台名稱 台名
        电视台 電視台 频道 頻道 频道名称 頻道名稱 频率 頻率 播出单位 播出單位 播出机构 播出频道
        播出頻道 播出频率 播出电台""",
    "date": "airdate broadcastdate 日期 播出日期 播放日期 播音日期 首播日期",
    "time": """start starttime airtime broadcasttime 时间 時間 播出时间 播出時間 播放时间 播放時間
        首播时间 首播時間 开始时间 開始時間 播出时段 播出時段""",
    "notes": """note comment comments remarks description summary 备注 備註 備注 说明 說明 简介 簡介
        内容简介 內容簡介 摘要 内容摘要 內容摘要""",
    # These two stand in where a row does not say when it went on air.
    "recording date": "recorded daterecorded 录制日期 錄製日期 录音日期 錄音日期 采访日期 採訪日期",
    "recording time": "录制时间 錄製時間 录音时间 錄音時間 采访时间 採訪時間",
}
COLUMNS = {column: tuple(headings.split()) for column, headings in _HEADINGS.items()}


@dataclass(frozen=True)
class Table:
    entries: dict[str, CatalogueEntry]  # by what their rows call the recording
    ignored: list[str]  # the headings of columns that are no field


@dataclass
class TableReport:
    applied: int = 0  # rows that fit one recording
    changed: list[str] = field(default_factory=list)  # the recordings whose entries changed
    kept: list[str] = field(default_factory=list)  # those whose later edits differ from their rows
    unknown: list[str] = field(default_factory=list)  # rows that fit no recording, or several
    ignored: list[str] = field(default_factory=list)  # columns

    def as_json(self) -> dict[str, Any]:
        return {
            "applied_catalogue_rows": self.applied,
            "changed_catalogue_entries": self.changed,
            "kept_catalogue_edits": self.kept,
            "unknown_catalogue_rows": self.unknown,
            "ignored_catalogue_columns": self.ignored,
        }

    def summary(self) -> str:
        rows = f"{self.applied} of {self.applied + len(self.unknown)} catalogue rows"
        ignored = f"; ignored columns: {', '.join(self.ignored)}" if self.ignored else ""
        return f"Applied {rows}, which changed {len(self.changed)} recordings{ignored}."

    def warnings(self) -> list[str]:
        kinds = {
            "catalogue rows fit no one recording": self.unknown,
            "recordings keep edits that were made after their rows were applied": self.kept,
        }
        return [
            f"{len(names)} {what}: {', '.join(names[:5])}{' and more' * (len(names) > 5)}"
            for what, names in kinds.items()
            if names
        ]


def checked_row(record: CatalogueEntry, name: str, line: int) -> CatalogueEntry:
    """The fields that a row fills, in the form in which they are stored."""
    cells = {column: cell for column, cell in record.items() if cell}
    if "date" not in cells and not re.search(r"\d{4}\D\d\d?\D\d", cells.get("time", "")):
        made = {each: cells.get(f"recording {each}", "") for each in ("date", "time")}
        cells = made | cells
    try:
        return {column: value for column, value in checked(cells).items() if value}
    except SdrError as error:
        raise SdrError(f"{name}, line {line}: {error}.") from error


def read_catalogue(text: str, name: str) -> Table:
    """A table's entries. An empty cell changes nothing, and of two rows the later counts."""
    records = read_records(text, name, COLUMNS, ("recording",))
    entries: dict[str, CatalogueEntry] = {}
    for line, record in records:
        entries.setdefault(record["recording"], {}).update(checked_row(record, name, line))
    if entries and records.ignored and all(len(record) == 1 for _, record in records):
        raise SdrError(
            f"{name} would change nothing: its columns ({', '.join(records.ignored)}) are none of "
            f"these: {', '.join(CATALOGUE_FIELDS)}. Rename their headings."
        )
    return Table(entries, records.ignored)


def _parts(path: str) -> tuple[str, ...]:
    return tuple(part for part in re.split(r"[/\\]", path) if part not in ("", "."))


def _loosely(parts: tuple[str, ...]) -> tuple[str, ...]:
    """A path without what Windows, macOS and Excel change: case, composition and leading zeros."""
    folded = (unicodedata.normalize("NFKC", part).casefold() for part in parts)
    return tuple(part.lstrip("0") if part.isdigit() else part for part in folded)


class _Finder:
    """Finds the recording that a row means: by its name, or else by the end of its path."""

    def __init__(self, known: Iterable[Recording], encoding: str) -> None:
        self._by_name: dict[tuple[str, ...], Recording] = {}
        self._by_file = defaultdict[tuple[str, ...], list[tuple[tuple[str, ...], Recording]]](list)
        for recording in known:
            self._by_name[_parts(recording.name)] = recording
            if recording.displaced:
                continue
            files = [_parts(path_text(f, encoding)) for f in (recording.path, recording.audio) if f]
            for parts in {*files, *((*f[:-1], stem(Path(f[-1]))) for f in files)}:
                for depth in (1, 2):  # a logger's folders may all hold the same few file names
                    self._by_file[_loosely(parts[-depth:])].append((parts, recording))

    def find(self, key: str) -> Recording | None:
        wanted = _parts(key)
        if wanted in self._by_name:
            return self._by_name[wanted]
        # A whole path may be another PC's, whose first folders differ from ours.
        shortest = 1 if re.match(r"[/\\]|\w:", key) else max(len(wanted), 1)
        for depth in range(len(wanted), shortest - 1, -1):
            ending = wanted[-depth:]
            near = self._by_file.get(_loosely(ending[-2:]), [])
            found = {r for parts, r in near if parts[-depth:] == ending}
            if found := found or {r for p, r in near if _loosely(p[-depth:]) == _loosely(ending)}:
                return found.pop() if len(found) == 1 else None
        return None


def _apply(db: Snapshot, table: Table, encoding: str, overrule: bool) -> TableReport:
    """Writes the rows into their recordings' entries.

    Unless it is to `overrule`, a cell that was applied once is not applied again: not over a
    person's later correction, and not to another recording that has taken the file's name.
    """
    known = list(recordings.every(db))
    finder, report = _Finder(known, encoding), TableReport(ignored=table.ignored)
    used = {recording.listed for recording in known}
    rows: dict[Recording, CatalogueEntry] = {}
    for key, entry in table.entries.items():
        if recording := finder.find(key):
            rows.setdefault(recording, {}).update(entry, recording=key)
            report.applied += 1
        else:
            report.unknown.append(key)
    for old, row in rows.items():
        listed, before = json.dumps(row, ensure_ascii=False, sort_keys=True), json.loads(old.listed)
        key = row.pop("recording")
        if not (overrule or before) and listed in used:
            report.unknown.append(key)
            report.applied -= 1
            continue
        fresh = {k: v for k, v in row.items() if overrule or before.get(k) != v}
        new = replace(stated(old, fresh), listed=listed)
        if new != old:
            recordings.write_row(db, new)
        if new.catalogue != old.catalogue:
            report.changed.append(old.name)
        if not row.items() <= new.catalogue.items():
            report.kept.append(old.name)
    return report


class TableFile:
    """A catalogue table on disk, which people may go on editing."""

    def __init__(self, path: Path, encoding: str) -> None:
        self._path, self._encoding = path, encoding
        self._seen = self._loaded = stamps([path])
        self._table = self._read()

    def _read(self) -> Table:
        return read_catalogue(read_table(self._path, self._encoding), str(self._path))

    def reread(self, warn: Callable[[str], None]) -> bool:
        """Reads it again if it has changed, and is as it was at the last call. Says if it did."""
        before, self._seen = self._seen, stamps([self._path])
        if self._seen != before or self._seen == self._loaded:
            return False
        self._loaded = self._seen
        try:
            self._table = self._read()
        except SdrError as error:  # a slip in the table must not stop the indexing
            warn(f"{error} The table stays as it was read before.")
            return False
        return True

    def apply(self, database: Database, overrule: bool) -> TableReport:
        with database.writing() as db:
            return _apply(db, self._table, self._encoding, overrule)
