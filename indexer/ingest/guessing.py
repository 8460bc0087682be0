"""Guesses a recording's catalogue entry from its path and its tags."""

import re
from datetime import date, time
from pathlib import Path

from indexer.store.catalogue import LONGEST_ENTRY, CatalogueEntry
from indexer.store.recordings import CATALOGUE_FIELDS, printable

TAGS = {
    "title": ("title",),
    "programme": ("show", "album"),
    "station": ("service_name", "network", "publisher", "artist"),
    "notes": ("description", "comment"),
}
STAMP = re.compile(
    r"(?<!\d)((?:19|20)\d\d)(?:(\d\d)(\d\d)|[-_./年:](\d\d?)[-_./月:](\d\d?)日?)"
    r"(?:[-_ T./]?(?!\d{4}[-_./年]\d\d?[-_./月]\d)"  # a time, unless it is another date
    r"([01]\d|2[0-3])[-_.:h时点]?([0-5]\d)(?:[-_.:分]?([0-5]\d))?)?(?!\d)"
)


def _stamp_in(text: str) -> CatalogueEntry:
    for found in reversed(list(STAMP.finditer(text))):
        year, month, day, *clock = (int(part) for part in found.groups() if part)
        try:
            entry = {"date": date(year, month, day).isoformat()}
        except ValueError:
            continue
        return entry | ({"time": time(*clock).isoformat()} if clock else {})  # type: ignore[arg-type]
    return {}


def guess(path: Path, tags: dict[str, str]) -> CatalogueEntry:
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
