"""What every view takes from its request."""

import math

from flask import current_app, request
from werkzeug.exceptions import BadRequest, NotFound

from indexer.archive import Archive
from indexer.store import recordings
from indexer.store.recordings import Recording


def archive() -> Archive:
    return current_app.extensions["archive"]


def number(name: str, default: float, low: float, high: float) -> float:
    try:
        value = float(request.args.get(name) or default)
    except ValueError:
        value = math.nan
    if not low <= value <= high:
        raise BadRequest(f"{name} must be a number from {low:,} to {high:,}.")
    return value


def recording(number: int) -> Recording:
    with archive().database.reading() as db:
        found = recordings.find(db, number) if 0 < number < 1 << 62 else None
    if not found:
        raise NotFound("The archive has no such recording.")
    return found
