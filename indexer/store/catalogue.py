"""A recording's catalogue entry: checking its values, and saving a person's changes."""

import json
from collections.abc import Mapping
from dataclasses import replace

from indexer.store import recordings
from indexer.store.dates import read_moment
from indexer.store.recordings import CATALOGUE_FIELDS, Recording
from indexer.store.snapshot import Snapshot
from sdr.common.errors import SdrError

LONGEST_ENTRY = 2000  # characters

CatalogueEntry = dict[str, str]


class FieldError(SdrError):
    """A value that its field cannot hold."""

    def __init__(self, field: str, message: str) -> None:
        self.field = field
        super().__init__(message)


class ClashError(SdrError):
    """Someone else has changed fields that were to be saved. `current` holds their values."""

    def __init__(self, current: CatalogueEntry) -> None:
        self.current = current
        changes = " and ".join(f'the {field} to "{value}"' for field, value in current.items())
        super().__init__(f"Someone has just changed {changes}; nothing was saved.")


def checked(entry: Mapping[str, str]) -> CatalogueEntry:
    """The entry with its date and time in ISO form. Either of those fields may hold both."""
    given = {field: _tidy(entry[field]) for field in CATALOGUE_FIELDS if field in entry}
    result = dict(given)
    for field, value in given.items():
        if len(value) > LONGEST_ENTRY:
            raise FieldError(
                field, f"the {field} is over the limit of {LONGEST_ENTRY:,} characters"
            )
        if any("\ud800" <= character <= "\udfff" for character in value):
            raise FieldError(field, f"the {field} is not valid Unicode text")
        if value and field in ("date", "time"):
            try:
                parts = read_moment(value, field)
            except SdrError as error:
                raise FieldError(field, str(error)) from error
            result |= {name: part for name, part in parts.items() if not given.get(name)}
            result[field] = parts[field]
    return result


def _tidy(value: str) -> str:
    """Without the CRLF that browsers send, or the no-break spaces of text copied from pages."""
    return value.replace("\r\n", "\n").replace("\xa0", " ").strip()


def described(recording: Recording, entry: CatalogueEntry) -> Recording:
    """The recording with these values in its entry."""
    return replace(recording, **entry)  # type: ignore[arg-type]


def stated(recording: Recording, entry: CatalogueEntry) -> Recording:
    """The recording with values that a person gave. A guess that they repeat is one no longer."""
    guessed = {k: v for k, v in json.loads(recording.guessed).items() if entry.get(k) != v}
    return replace(described(recording, entry), guessed=json.dumps(guessed, ensure_ascii=False))


def edit(
    db: Snapshot, key: int | str, entry: Mapping[str, str], was: Mapping[str, str] | None = None
) -> Recording:
    """Saves an entry's fields, or with `was` only those that differ from what the person saw."""
    if unknown := entry.keys() - set(CATALOGUE_FIELDS):
        raise SdrError(f"The catalogue has no field {', '.join(sorted(unknown))}.")
    recording, wanted = recordings.get(db, key), checked(entry)
    seen, now = checked(was or {}), checked(recording.catalogue)
    changed = {field: value for field, value in wanted.items() if value != seen.get(field)}
    if clashes := [f for f in changed if f in seen and now[f] not in (seen[f], changed[f])]:
        raise ClashError({field: now[field] for field in clashes})
    recordings.write_row(db, saved := stated(recording, changed))
    return saved
