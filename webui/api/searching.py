"""Searches, by text and by example."""

from typing import Any

from flask import Blueprint, Response, request

from indexer.search.options import CONTEXT, MOST_CONTEXT, ORDERS
from indexer.search.results import Results
from indexer.search.spreadsheet import hits_as_csv
from webui import context
from webui.api.downloads import streamed_file
from webui.context import MOST_HITS, Json, archive, choice, flag, integer, offset

blueprint = Blueprint("searching", __name__)


def _options() -> dict[str, Any]:
    """The search options that hold for the whole list, and not only for a page."""
    order, sounds_same = choice("sort", ORDERS), flag("sounds_same")
    return {"order": order, "sounds_same": sounds_same, "context": context_width()}


def _page() -> dict[str, Any]:
    return {"limit": integer("limit", 10, 1, MOST_HITS), "offset": offset(), "exact": flag("exact")}


def context_width() -> int:
    return integer("context", CONTEXT, 0, MOST_CONTEXT)


def _csv(found: Results, name: str) -> Response:
    return streamed_file(hits_as_csv(archive().database, found), "text/csv", name)


@blueprint.get("/search")
def search() -> Json:
    query, ranking = request.args.get("q", ""), request.args.get("ranking", "default")
    weak = integer("weak", MOST_HITS, 0, MOST_HITS)
    return archive().search(query, ranking=ranking, weak=weak, **_page(), **_options()).as_json()


@blueprint.get("/search.csv")
def search_csv() -> Response:
    """All the hits that count, unless `limit` or `weak` asks for the list that a search gives."""
    query, weak = request.args.get("q", ""), integer("weak", 0, 0, MOST_HITS)
    if weak or request.args.get("limit"):
        limit = integer("limit", MOST_HITS, 1, MOST_HITS)
        found = archive().search(query, limit, weak=weak, **_options())
    else:
        found = archive().all_hits(query, **_options())
    return _csv(found, f"{found.query[:60]}.csv")


@blueprint.get("/recordings/<int:key>/like")
def like(key: int) -> Json:
    _, start, end, track = context.stretch(key)
    return archive().search_like(key, start, end, track=track, **_page(), **_options()).as_json()


@blueprint.get("/recordings/<int:key>/like.csv")
def like_csv(key: int) -> Response:
    recording, start, end, track = context.stretch(key)
    found = archive().all_like(key, start, end, track, **_options())
    return _csv(found, f"like {recording.name} {start:.1f}.csv")
