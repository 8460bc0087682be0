"""Assembles the web application."""

from functools import cache

from flask import Flask, jsonify, render_template, request
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import HTTPException

from indexer.archive import Archive
from sdr.common.errors import MediaError, SdrError
from sdr.common.time import clock
from webui import api, pages, strings, voice
from webui.security import Access

LARGEST_UPLOAD = 5 << 20  # bytes


def create_app(
    archive: Archive, access: Access | None = None, listener: voice.Listener | None = None
) -> Flask:
    app = Flask(__name__)
    app.config["MAX_CONTENT_LENGTH"] = LARGEST_UPLOAD
    app.extensions["archive"] = archive
    app.extensions["listener"] = listener or voice.Listener()
    app.json.ensure_ascii = app.json.sort_keys = False  # type: ignore[attr-defined]
    (access or Access()).guard(app)
    app.register_blueprint(pages.blueprint)
    app.register_blueprint(api.blueprint)
    app.register_blueprint(voice.blueprint)
    app.jinja_env.trim_blocks = app.jinja_env.lstrip_blocks = True
    app.jinja_env.globals.update(t=strings.translate, language=strings.language)
    app.jinja_env.filters.update(clock=clock, marked=_with_tone_mark)
    app.register_error_handler(HTTPException, _refuse)
    app.register_error_handler(SdrError, _refuse)
    return app


@cache
def _with_tone_mark(syllable: str) -> str:
    from pypinyin.contrib.tone_convert import to_tone

    return to_tone(syllable.rstrip("5"))


def _refuse(error: Exception) -> ResponseReturnValue:
    status, message, headers = 404 if isinstance(error, MediaError) else 400, str(error), []
    if isinstance(error, HTTPException):
        status, message = error.code or 500, error.description or ""
        headers = [header for header in error.get_headers() if header[0] != "Content-Type"]
        if status == 413:
            message = f"An upload may be at most {LARGEST_UPLOAD >> 20} MB."
    if request.path.startswith("/api/"):
        return jsonify(error=message), status, headers
    return render_template("error.html", message=message), status, headers
