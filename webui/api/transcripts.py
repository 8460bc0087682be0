"""Transcripts, and the scripts and corrections that people give them."""

from flask import Blueprint, Response, request
from werkzeug.exceptions import BadRequest

from indexer.store import recordings
from sdr.text.formats import FORMATS, in_characters, render
from webui import context
from webui.api.downloads import small_file
from webui.context import ENCODINGS, Json, archive, choice, text_field

CHARACTERS = ("simplified", "traditional")

blueprint = Blueprint("transcripts", __name__)


@blueprint.get(f"/recordings/<int:key>/transcript.<any({', '.join(FORMATS)}):kind>")
def transcript(key: int, kind: str) -> Response | Json:
    name, form = context.recording(key).name, FORMATS[kind]
    characters = choice("characters", CHARACTERS) if request.args.get("characters") else None
    transcription = archive().transcript(key, form.needs_lattices)
    if kind == "json" and "download" not in request.args:
        return in_characters(transcription, characters).as_json()
    text = render(transcription, kind, name, characters)
    return small_file(text.encode(), form.media_type, name + form.suffix)


@blueprint.get("/recordings/<int:key>/script")
def script(key: int) -> Json:
    match = archive().script(context.recording(key).id)
    return {"script": match.as_json() if match else None}


@blueprint.post("/recordings/<int:key>/script")
def set_script(key: int) -> Json:
    data, file_name = context.upload("script")
    archive().set_script(context.recording(key).id, data, file_name, choice("encoding", ENCODINGS))
    return script(key)


@blueprint.delete("/recordings/<int:key>/script")
def remove_script(key: int) -> Json:
    archive().remove_script(context.recording(key).id)
    return script(key)


@blueprint.get("/recordings/<int:key>/corrections")
def corrections(key: int) -> Json:
    made = archive().corrections(context.recording(key).id)
    return {"corrections": [each.as_json() for each in made]}


@blueprint.post("/recordings/<int:key>/corrections")
def correct(key: int) -> Json:
    given = context.body()
    _, start, end, track = context.stretch_in(given, key)
    if ("text" in given) == ("speaker" in given):
        raise BadRequest("Give either text or speaker.")
    if "text" in given:
        text, was = text_field(given, "text"), text_field(given, "was")
        return archive().correct(key, start, end, text, was, track).as_json()
    speaker, was = text_field(given, "speaker"), text_field(given, "was", "")
    return archive().name_speaker(key, start, end, speaker, was, track).as_json()


@blueprint.delete("/recordings/<int:key>/corrections/<int:number>")
def undo(key: int, number: int) -> Json:
    archive().undo(context.recording(key).id, number)
    return corrections(key)


@blueprint.get("/recordings/<int:key>/corrections/<int:number>/elsewhere")
def elsewhere(key: int, number: int) -> Json:
    """Other places with the same mishearing. Each is the body of a request to correct it."""
    found = archive().same_mishearings(context.recording(key).id, number)
    with archive().database.reading() as db:
        places = [
            each.as_json() | {"recording_id": recordings.get(db, each.recording).id}
            for each in found
        ]
    return {"places": places, "more": found.more}


@blueprint.get("/speakers")
def speakers() -> Json:
    return {"speakers": archive().speakers()}
