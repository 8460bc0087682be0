"""What is known about a recording besides its speech: from tags, paths and the user's table."""

import re
import unicodedata
from dataclasses import replace
from datetime import date, time
from pathlib import Path, PurePosixPath

from indexer.store import recordings
from indexer.store.database import Connection
from indexer.store.recordings import CATALOGUE_FIELDS, Recording, printable
from sdr.common.errors import SdrError
from sdr.common.tables import read_records

LONGEST_ENTRY = 2000  # characters
TAGS = {
    "title": ("title",),
    "programme": ("show", "album"),
    "station": ("service_name", "network", "publisher", "artist"),
    "notes": ("description", "comment"),
}
COLUMNS = {
    "recording": ("name", "file", "path", "filename", "文件", "文件名", "录音"),
    "title": ("标题", "標題", "题目"),
    "programme": ("program", "show", "节目", "節目", "栏目"),
    "station": ("channel", "电台", "電台", "频道"),
    "date": ("日期", "播出日期"),
    "time": ("start", "时间", "時間", "播出时间"),
    "notes": ("note", "comment", "备注", "備註"),
}
STAMP = re.compile(
    r"(?<!\d)((?:19|20)\d\d)(?:(\d\d)(\d\d)|[-_./年:](\d\d?)[-_./月:](\d\d?)日?)"
    r"(?:[-_ T./]?(?!\d{4}[-_./年]\d\d?[-_./月]\d)"  # a time, unless it is another date
    r"([01]\d|2[0-3])[-_.:h时点]?([0-5]\d)(?:[-_.:分]?([0-5]\d))?)?(?!\d)"
)
DATE = re.compile(r"(\d{4})(?:(\d\d)(\d\d)|(?:[-./年] ?(\d\d?)(?:[-./月] ?(\d\d?))?)?[年月日号]?)")
TIME = re.compile(r"(\d\d?)[-:.时点]?(\d\d)分?(?:[-:.]?(\d\d)(?:\.\d+)?)?Z? ?([AP]M)?", re.I)

Entry = dict[str, str]


def _stamp_in(text: str) -> Entry:
    for found in reversed(list(STAMP.finditer(text))):
        year, month, day, *clock = (int(part) for part in found.groups() if part)
        try:
            entry = {"date": date(year, month, day).isoformat()}
        except ValueError:
            continue
        return entry | ({"time": time(*clock).isoformat()} if clock else {})  # type: ignore[arg-type]
    return {}


def guess(path: Path, tags: dict[str, str]) -> Entry:
    """A date in the path counts for more than one in the tags."""
    entry = dict.fromkeys(CATALOGUE_FIELDS, "")
    for field, names in TAGS.items():
        values = (tags.get(name, "").strip() for name in names)
        entry[field] = next((v for v in values if v and "\ufffd" not in v), "")[:LONGEST_ENTRY]
    tagged = tags.get("date", "").strip()
    # Broadcast WAV states its start in two tags. Elsewhere, creation_time is when it was encoded.
    began = tags.get("creation_time", "") if "time_reference" in tags else ""
    from_tags = _stamp_in(f"{tagged} {began}") or {
        "date": tagged * bool(re.fullmatch(r"\d{4}", tagged))
    }
    from_path = _stamp_in(printable(path.with_suffix("").as_posix()))
    agree = from_path.get("date", from_tags["date"]) == from_tags["date"]
    return entry | (from_tags if agree else {}) | from_path


def read_date(text: str) -> str:
    """A year, a month or a day, written year first, in ISO form."""
    found = DATE.fullmatch(unicodedata.normalize("NFKC", text))
    try:
        parts = [int(part) for part in found.groups() if part] if found else [0]
        return date(*[*parts, 1, 1][:3]).isoformat()[: 1 + 3 * len(parts)]
    except ValueError as error:
        raise SdrError(f"{text} is not a date; write the year first, as in 2024-05-01") from error


def _read_time(text: str) -> str:
    spoken = re.sub("点整?$", "点00", text.replace("点半", "点30"))
    found = TIME.fullmatch(unicodedata.normalize("NFKC", spoken))
    try:
        hour, minute, second, half = found.groups("") if found else ("", "", "", "")
        hours = int(hour) % 12 + 12 * (half.upper() == "PM") if half else int(hour)
        return time(hours, int(minute), int(second or 0)).isoformat()
    except ValueError as error:
        raise SdrError(f"{text} is not a time of day, such as 07:00") from error


def checked(entry: Entry) -> Entry:
    """With its date and time in ISO form. A date may bring its time with it."""
    entry = {field: entry[field].strip() for field in CATALOGUE_FIELDS if field in entry}
    for field, value in entry.items():
        if len(value) > LONGEST_ENTRY:
            raise SdrError(f"the {field} is over the limit of {LONGEST_ENTRY:,} characters")
    if entry.get("date"):
        day, *clock = re.split(r"[ T](?=\d\d?:)", entry["date"], maxsplit=1)
        entry["date"] = read_date(day)
        if clock and not entry.get("time") and _read_time(clock[0]) != "00:00:00":
            entry["time"] = clock[0]
    if entry.get("time"):
        entry["time"] = _read_time(entry["time"])
    return entry


def described(recording: Recording, entry: Entry) -> Recording:
    return replace(recording, **entry)  # type: ignore[arg-type]


def checked_row(record: Entry, name: str, line: int) -> Entry:
    try:
        return checked({field: cell for field, cell in record.items() if cell})
    except SdrError as error:
        raise SdrError(f"{name}, line {line}: {error}.") from error


def read_catalogue(text: str, name: str) -> dict[str, Entry]:
    """Entries by recording. An empty cell changes nothing."""
    entries: dict[str, Entry] = {}
    for line, record in read_records(text, name, COLUMNS, ("recording",)):
        entries.setdefault(record["recording"], {}).update(checked_row(record, name, line))
    return entries


def apply(db: Connection, entries: dict[str, Entry]) -> list[str]:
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
