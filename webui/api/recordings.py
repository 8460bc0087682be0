"""The archive's recordings and their catalogue entries."""

from flask import Blueprint
from werkzeug.exceptions import BadRequest

from indexer import clips
from indexer.store import tracks
from webui import context
from webui.context import Json, archive, integer

MOST_RECORDINGS = 1000  # a request

blueprint = Blueprint("recordings", __name__)


@blueprint.get("/status")
def status() -> Json:
    return archive().status()


@blueprint.get("/recordings")
def every() -> Json:
    limit, offset = integer("limit", 100, 1, MOST_RECORDINGS), context.offset()
    return {"recordings": [each.as_json() for each in archive().recordings(limit, offset)]}


@blueprint.get("/recordings/<int:key>")
def one(key: int) -> Json:
    found = context.recording(key)
    with archive().database.reading() as db:
        rows = tracks.of_recording(db, key)
    return found.as_json() | {
        "audio_problem": clips.audio_problem(found),
        "tracks": [{"stream": row.stream, "channels": row.channels} for row in rows],
    }


@blueprint.patch("/recordings/<int:key>")
def describe(key: int) -> Json:
    entry = dict(context.body())
    was = entry.pop("was", None)
    if not isinstance(was, dict | None):
        raise BadRequest("was must be an object of the fields as they were.")
    if not all(isinstance(value, str) for value in [*entry.values(), *(was or {}).values()]):
        raise BadRequest("Each field must be a string.")
    archive().describe(context.recording(key).id, was, **entry)
    return one(key)
