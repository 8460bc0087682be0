"""What every view takes from its request, checked."""

import json
import math
from typing import Any, NamedTuple

from flask import current_app, request
from werkzeug.exceptions import BadRequest, NotFound, UnsupportedMediaType

from indexer.archive import Archive
from indexer.store import recordings
from indexer.store.recordings import Recording
from sdr.common.time import LATEST, Seconds

LARGEST_UPLOAD = 5 << 20  # bytes
TOO_LARGE = f"An upload may be at most {LARGEST_UPLOAD >> 20} MB."
ENCODINGS = ("utf-8", "gb18030", "big5", "utf-16")
MOST_HITS = 1000  # a request
MOST_TRACKS = 1000

Json = dict[str, Any]


class Stretch(NamedTuple):
    recording: Recording
    start: Seconds
    end: Seconds
    track: int


def archive() -> Archive:
    return current_app.extensions["archive"]


def _within(name: str, value: Any, low: float, high: float) -> float:
    try:
        found = float(value)
    except (ValueError, TypeError, OverflowError):
        found = math.nan
    if not low <= found <= high:
        raise BadRequest(f"{name} must be a number from {low:,} to {high:,}.")
    return found


def number(name: str, default: float, low: float, high: float) -> float:
    """A parameter of the address."""
    return _within(name, request.args.get(name) or default, low, high)


def integer(name: str, default: int, low: int, high: int) -> int:
    return int(number(name, default, low, high))


def offset() -> int:
    """How many of a list's entries come before this page."""
    return integer("offset", 0, 0, 10**9)


def flag(name: str) -> bool:
    return request.values.get(name, "0") not in ("0", "false")


def choice(name: str, choices: tuple[str, ...]) -> str:
    """A parameter of the address or the form. The first choice is its default."""
    value = request.values.get(name) or choices[0]
    if value not in choices:
        raise BadRequest(f"{name} must be one of {', '.join(choices)}.")
    return value


def is_from_script() -> bool:
    """Whether a page's script is asking, and not the browser for a page to show."""
    return request.accept_mimetypes.best == "application/json"


def json_object(text: str | bytes, what: str) -> Json:
    """A JSON object that can be stored and sent back: whole characters and finite numbers."""
    try:
        given = json.loads(text)
        json.dumps(given, ensure_ascii=False, allow_nan=False).encode()
    except UnicodeEncodeError as error:
        raise BadRequest(f"{what} holds half of a character (a lone surrogate).") from error
    except (ValueError, RecursionError):
        given = None
    if not isinstance(given, dict):
        raise BadRequest(f"{what} must be a JSON object.")
    return given


def body() -> Json:
    if not request.is_json:
        raise UnsupportedMediaType("The body must be sent as application/json.")
    return json_object(request.get_data(), "The body")


def text_field(given: Json, name: str, default: str | None = None) -> str:
    value = given.get(name, default)
    if not isinstance(value, str):
        raise BadRequest(f"{name} must be a string.")
    return value


def number_field(given: Json, name: str, high: float, default: float | None = None) -> float:
    return _within(name, given.get(name, default), 0, high)


def objects_field(given: Json, name: str) -> list[Json]:
    value = given.get(name)
    if not isinstance(value, list) or not all(isinstance(each, dict) for each in value):
        raise BadRequest(f"{name} must be a list of objects.")
    return value


def upload(name: str) -> tuple[bytes, str]:
    """An uploaded file's content and name."""
    if name not in request.files:
        raise BadRequest(f"Give the file {name}.")
    return request.files[name].read(), request.files[name].filename or name


def recording(key: int) -> Recording:
    with archive().database.reading() as db:
        found = recordings.find(db, key) if 0 < key < 1 << 62 else None
    if not found:
        raise NotFound("The archive has no such recording.")
    return found


def stretch(key: int) -> Stretch:
    """The stretch that the address names: by default, 30 seconds of the main track."""
    start = number("start", 0, 0, LATEST)
    end, track = number("end", start + 30, 0, LATEST), integer("track", 0, 0, MOST_TRACKS)
    return Stretch(recording(key), start, end, track)


def recording_in(given: Json) -> Recording:
    return recording(int(number_field(given, "recording_id", 1 << 53)))


def stretch_in(given: Json, key: int | None = None) -> Stretch:
    """The stretch that a JSON object names, in the recording `key` if that is given."""
    found = recording_in(given) if key is None else recording(key)
    start, end = (number_field(given, name, LATEST) for name in ("start", "end"))
    return Stretch(found, start, end, int(number_field(given, "track", MOST_TRACKS, 0)))
