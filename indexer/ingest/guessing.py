"""Guesses a recording's catalogue entry from its path and its tags."""

import os
import re
from datetime import date, time, timedelta
from pathlib import Path

from indexer.ingest.names import path_text, stem
from indexer.store.catalogue import LONGEST_ENTRY, CatalogueEntry
from indexer.store.dates import local_from_utc
from indexer.store.recordings import CATALOGUE_FIELDS

TAGS = {
    "title": ("title",),
    "programme": ("show", "album"),
    "station": ("service_name", "network", "publisher", "artist"),
    "notes": ("description", "comment"),
}
_CLOCK = (
    r"(?P<clock>(?P<hour>[01]\d|2[0-3])[-_.:：h时時点點]?(?P<minute>[0-5]\d)"
    r"(?:[-_.:：m分]?(?P<second>[0-5]\d)(?:\d{3}|\.\d+)?)?)(?![\d期集号號])"
)
_UTC = r"(?P<utc>[-_ ]?\(?(?:Z|(?i:utc|gmt))(?![A-Za-z]|[-+]0?[1-9])|\+00:?00)?"
FULL_YEAR = re.compile(
    r"(?P<marked>(?i:utc|gmt)[-_ ]?)?(?<!\d)(?P<year>(?:19|20)\d\d)"
    r"(?:(\d\d)(\d\d)|[-_./年:](\d\d?)[-_./月:](\d\d?)日?)"
    # A time follows, unless it is another date.
    rf"(?:(?:[-_ T./]| at |[ _]-[ _])?(?!\d{{4}}[-_./年]\d\d?[-_./月]\d){_CLOCK}{_UTC})?(?!\d)"
)
SHORT_YEAR = re.compile(
    r"(?P<marked>(?i:utc|gmt)[-_ ]?)?(?<![\d+])(?<!\b\d\d[-.:])(?P<year>\d\d)"
    r"(?:(\d\d)(\d\d)|[-_.年](\d\d?)[-_.月](\d\d?)日?)"
    rf"(?:[-_ T]?{_CLOCK}{_UTC})?(?!\d)"
)
SHORT_SINCE = 2010  # before it, a run of digits is more often a telephone number than a date


def guess(path: Path, tags: dict[str, str], encoding: str = "utf-8") -> CatalogueEntry:
    """Every field, empty where nothing is known.

    The date comes from the file's name, or else its tags, or else its folders. A year of two
    digits is less sure, and so counts for less than a tag's whole date.
    """
    entry = dict.fromkeys(CATALOGUE_FIELDS, "")
    for field, names in TAGS.items():
        values = (tags.get(name, "").strip() for name in names)
        entry[field] = next((v for v in values if v and "\ufffd" not in v), "")[:LONGEST_ENTRY]
    folder = path_text(path.parent.as_posix(), encoding)
    name = stem(Path(path_text(path.name, encoding)))
    named = _last_stamp(FULL_YEAR, f"{folder}/{name}", path, len(folder) + 1)
    tagged, short = _from_tags(tags), _last_stamp(SHORT_YEAR, name, path)
    by_trust = [named, tagged, short] if len(tagged.get("date", "")) > 7 else [named, short, tagged]
    moment: CatalogueEntry = {}
    for other in filter(None, [*by_trust, _last_stamp(FULL_YEAR, f"{folder}/{name}", path)]):
        if other["date"].startswith(moment.get("date", "")):  # it agrees, and may say more
            moment = other | moment | {"date": other["date"]}
    return entry | moment


def is_dated(name: str) -> bool:
    """Whether a folder is named for a year, a month or a day."""
    return bool(re.fullmatch(r"[\d_.年月日-]+", name) or FULL_YEAR.search(name))


def _from_tags(tags: dict[str, str]) -> CatalogueEntry:
    tagged = tags.get("date", "").strip()
    # Broadcast WAV states its start in two tags. Elsewhere, creation_time is when it was encoded.
    began = tags.get("creation_time", "") if "time_reference" in tags else ""
    if stamp := _last_stamp(FULL_YEAR, f"{tagged} {began}"):
        return {} if stamp["date"] in ("1904-01-01", "1970-01-01") else stamp  # an unset clock
    return {"date": tagged} if re.fullmatch(r"(19|20)\d\d(-0[1-9]|-1[0-2])?", tagged) else {}


def _last_stamp(
    pattern: re.Pattern[str], text: str, file: Path | None = None, after: int = 0
) -> CatalogueEntry:
    """The last date in a text that ends beyond `after`, with its time if it has one."""
    for found in reversed(list(pattern.finditer(text))):
        timed = bool(found["clock"]) and not _is_serial(found, file)
        try:
            month, day = (int(part) for part in found.groups()[2:6] if part)
            when = date(int(found["year"]) + 2000 * (pattern is SHORT_YEAR), month, day)
        except ValueError:
            continue
        end = max(found.end(4), found.end(6))  # of the day
        if end <= after or (pattern is SHORT_YEAR and not _is_plausible(found, when)):
            continue
        if not timed:
            return {"date": when.isoformat()}
        clock = time(*(int(found[part] or 0) for part in ("hour", "minute", "second")))  # type: ignore[arg-type]
        if (found["utc"] or found["marked"]) and when.year > 1970:
            return local_from_utc(when.isoformat(), clock.isoformat())
        return {"date": when.isoformat(), "time": clock.isoformat()}
    return {}


def _is_plausible(found: re.Match[str], when: date) -> bool:
    """Whether digits that could be a date with a short year are likely to be one."""
    if when > date.today() + timedelta(1):
        return False
    digits, rest = found.string[found.start("year") : found.end()], found.string[found.end() :]
    if "年" in digits or (found["clock"] and not digits.isdigit()):
        return True
    if not digits.isdigit() or when.year < SHORT_SINCE:
        return False
    # Alone, six digits may as well be a time of day. Dictaphones add a serial number.
    return bool(found["clock"] or re.match(r"[-_]\d{2,4}(?!\d)", rest)) or when.year > 2023


def _is_serial(found: re.Match[str], file: Path | None) -> bool:
    """Whether digits that could be a time count files: a small number, or one of a run."""
    digits = found["clock"]
    if not digits.isdigit() or found["utc"]:
        return False
    number = int(digits)
    if 0 < number < 10 ** (len(digits) // 2) and digits != "0030":
        return len(digits) <= 6
    if not file or digits not in file.name:
        return False
    before, _, after = file.name.rpartition(digits)
    steps = (file.with_name(f"{before}{number + n:0{len(digits)}}{after}") for n in range(-2, 3))
    return "111" in "".join("1" if each == file or os.path.exists(each) else "0" for each in steps)
