"""Lists of terms, their mentions, and their feeds."""

import re
from collections.abc import Callable
from functools import partial

from flask import Blueprint, Response, render_template, request
from werkzeug.exceptions import Conflict

from indexer.mentions.counts import GROUPINGS
from indexer.mentions.results import Mentions
from indexer.mentions.terms import read_terms, terms_text
from indexer.store.term_lists import Term
from sdr.common.tables import decode_table
from webui import context
from webui.api.downloads import streamed_file
from webui.api.searching import context_width
from webui.context import ENCODINGS, MOST_HITS, Json, archive, choice, flag, integer
from webui.language import translate_error

PAGES_READER = "page"  # what is new is kept apart for the pages, and for each program that asks
NOT_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")

blueprint = Blueprint("mentions", __name__)


def _list_name() -> str:
    return request.values.get("list", "")


def _given_terms(warn: Callable[[str], None] = lambda _: None) -> list[Term]:
    """The terms of the uploaded `table`, or else of the text `terms`."""
    if "table" not in request.files:
        return read_terms(request.values.get("terms", ""), "The list", warn)
    data, name = context.upload("table")
    return read_terms(decode_table(data, name, choice("encoding", ENCODINGS)), name, warn)


def requested_count(reader: str) -> Callable[..., Mentions]:
    """A call that counts the saved `list`, or the request's own terms. It may take a `progress`."""
    by = choice("by", tuple(GROUPINGS))
    return partial(archive().mentions, _list_name() or _given_terms(), by, flag("new"), reader)


def _reader() -> str:
    return request.values.get("reader", "")


@blueprint.route("/mentions", methods=["GET", "POST"])
def mentions() -> Json:
    limit = integer("limit", 100, 0, MOST_HITS)
    return requested_count(_reader())().as_json(limit, context_width())


@blueprint.route("/<any('mentions.csv', 'counts.csv'):name>", methods=["GET", "POST"])
def table(name: str) -> Response:
    found = requested_count(_reader())()
    rows = found.csv(context_width()) if name == "mentions.csv" else found.counts_csv()
    return streamed_file(rows, "text/csv", f"{_list_name()} {name}".strip())


@blueprint.post("/terms")
def terms() -> Json:
    """A table as the text that the page lets people edit."""
    warnings: list[str] = []
    text = terms_text(_given_terms(warnings.append))
    return {"terms": text, "warnings": [translate_error(each) for each in warnings]}


@blueprint.get("/lists")
def lists() -> Json:
    saved = archive().lists().items()
    return {"lists": {name: [term._asdict() for term in terms] for name, terms in saved}}


@blueprint.put("/lists")
def save_list() -> Json:
    archive().save_list(_list_name(), _given_terms())
    return lists()


@blueprint.delete("/lists")
def delete_list() -> Json:
    archive().delete_list(_list_name())
    return lists()


@blueprint.post("/lists/read")
def mark_read() -> Json:
    found = archive().mentions(_list_name(), new=True, reader=_reader())
    if found.total > integer("seen", found.total, 0, 10**9):
        raise Conflict("More mentions have come in meanwhile. Reload the page to see them first.")
    archive().acknowledge(found)
    return {"total": found.total}


@blueprint.get("/lists/feed.atom")
def feed() -> Response:
    name = _list_name()
    text = render_template("feed.xml", name=name, feed=archive().latest_mentions(name))
    return Response(NOT_XML.sub("", text), mimetype="application/atom+xml")
