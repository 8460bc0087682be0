"""Answers to requests that fail: JSON for scripts and programs, and otherwise a page."""

import re

from flask import Flask, jsonify, render_template, request
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import HTTPException

from indexer.store.catalogue import ClashError, FieldError
from indexer.texts.corrections import Conflict
from sdr.common.errors import MediaError, SdrError
from webui.context import TOO_LARGE, is_from_script
from webui.language import translate_error

_STANDARD = {
    404: "That address was not found.",
    413: TOO_LARGE,
    500: "The server met a fault of its own, and its log has the details.",
}


def explain(error: Exception) -> str:
    """An error's message in the page's language, with advice that suits a page."""
    message = str(error)
    if isinstance(error, HTTPException):
        stock = error.description == type(error).description or error.code == 413
        message = (stock and _STANDARD.get(error.code or 500)) or error.description or ""
    message = re.sub(
        r"name its encoding with --encoding, .*", "choose another in the Encoding menu.", message
    )
    return translate_error(message)


def _refuse(error: Exception) -> ResponseReturnValue:
    status, headers, details = 404 if isinstance(error, MediaError) else 400, [], {}
    if isinstance(error, HTTPException):
        status = error.code or 500
        headers = [header for header in error.get_headers() if header[0] != "Content-Type"]
    elif isinstance(error, Conflict | ClashError):
        status, details = 409, {"current": error.current}
    elif isinstance(error, FieldError):
        details = {"field": error.field}
    if request.path.startswith("/api/") or is_from_script():
        return jsonify(error=explain(error), **details), status, headers
    return render_template("error.html", problem=explain(error)), status, headers


def handle_errors(app: Flask) -> None:
    app.register_error_handler(HTTPException, _refuse)
    app.register_error_handler(SdrError, _refuse)
