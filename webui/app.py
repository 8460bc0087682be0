"""Assembles the web application."""

import mimetypes

from flask import Flask

from indexer.archive import Archive
from webui import api, formatting, pages
from webui.api.mentions import PAGES_READER
from webui.api.voice import Listener
from webui.background import Jobs
from webui.context import ENCODINGS, LARGEST_UPLOAD, TOO_LARGE, offset
from webui.errors import handle_errors
from webui.language import language, translate, translate_error
from webui.links import here
from webui.security import Access

# Python reads these from Windows's registry, where other programs may have set text/plain.
STATIC_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}


def create_app(
    archive: Archive, access: Access | None = None, listener: Listener | None = None
) -> Flask:
    for suffix, media_type in STATIC_TYPES.items():
        mimetypes.add_type(media_type, suffix)
    app = Flask(__name__)
    app.config["MAX_CONTENT_LENGTH"] = app.config["MAX_FORM_MEMORY_SIZE"] = LARGEST_UPLOAD
    app.extensions["archive"] = archive
    app.extensions["listener"] = listener or Listener()
    app.extensions["jobs"] = Jobs()
    app.json.ensure_ascii = app.json.sort_keys = False  # type: ignore[attr-defined]
    (access or Access()).guard(app)
    app.register_blueprint(pages.blueprint)
    app.register_blueprint(api.blueprint)
    handle_errors(app)
    app.jinja_env.trim_blocks = app.jinja_env.lstrip_blocks = True
    app.jinja_env.filters.update(formatting.FILTERS)
    app.jinja_env.globals.update(
        t=translate,
        translate_error=translate_error,
        language=language,
        here=here,
        offset=offset,
        PAGES_READER=PAGES_READER,
        ENCODINGS=ENCODINGS,
        LARGEST_UPLOAD=LARGEST_UPLOAD,
        TOO_LARGE=TOO_LARGE,
    )
    return app
