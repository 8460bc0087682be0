"""The JSON API, and the files that users take away. A module holds a subject."""

from flask import Blueprint

from webui.api import audio, evaluating, mentions, recordings, searching, transcripts, voice

blueprint = Blueprint("api", __name__, url_prefix="/api")
for subject in (searching, recordings, audio, transcripts, evaluating, mentions, voice):
    blueprint.register_blueprint(subject.blueprint)
