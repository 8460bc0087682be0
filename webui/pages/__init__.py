"""The server-rendered pages. A module holds a page."""

from flask import Blueprint

from webui.pages import evaluation, holdings, mentions, recording, results

blueprint = Blueprint("pages", __name__)
for page in (results, recording, mentions, evaluation, holdings):
    blueprint.register_blueprint(page.blueprint)
