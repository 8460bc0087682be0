"""A recording's catalogue entry, in the form in which it is stored."""

import re
import unicodedata
from dataclasses import replace
from datetime import date, time

from indexer.store.recordings import CATALOGUE_FIELDS, Recording
from sdr.common.errors import SdrError

LONGEST_ENTRY = 2000  # characters
DATE = re.compile(r"(\d{4})(?:(\d\d)(\d\d)|(?:[-./年] ?(\d\d?)(?:[-./月] ?(\d\d?))?)?[年月日号]?)")
TIME = re.compile(r"(\d\d?)[-:.时点]?(\d\d)分?(?:[-:.]?(\d\d)(?:\.\d+)?)?Z? ?([AP]M)?", re.I)

CatalogueEntry = dict[str, str]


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


def checked(entry: CatalogueEntry) -> CatalogueEntry:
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


def described(recording: Recording, entry: CatalogueEntry) -> Recording:
    return replace(recording, **entry)  # type: ignore[arg-type]
