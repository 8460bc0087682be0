"""The results of a search, by text or by example."""

from functools import partial
from typing import Any

from flask import Blueprint, render_template, request
from flask.typing import ResponseReturnValue

from indexer.query.filter_syntax import active_filters, with_filter, without_filters
from indexer.query.parsing import LONGEST_QUERY
from indexer.query.query import QueryError
from indexer.search.options import ORDERS
from indexer.search.results import Results
from indexer.store import passages
from sdr.text.lines import written
from webui import context
from webui.chart import fitted_chart
from webui.context import archive, flag, offset
from webui.errors import explain
from webui.listing import listing
from webui.pages.home import home

A_PAGE, WEAK_HITS, FACET_VALUES = 20, 5, 10

blueprint = Blueprint("results", __name__)


def _order() -> str:
    return request.args["sort"] if request.args.get("sort") in ORDERS else ORDERS[0]


def _sections(found: Results) -> dict[str, Any]:
    """The page's hits, in the parts of the page that show them."""
    parts = {
        "likely": [hit for hit in found if hit.counted or flag("sounds_same")],
        "rejected": found.rejected,
    }
    others = [hit for hit in found if hit not in parts["likely"]]
    parts["same"] = [hit for hit in others if hit.sounds_same]
    parts["weak"] = [hit for hit in others if not hit.sounds_same]
    with archive().database.reading() as db:
        listings = {name: listing(db, hits) for name, hits in parts.items()}
    return {"found": found, "listings": listings, "orders": ORDERS, "size": A_PAGE}


def _facets(found: Results) -> dict[str, tuple[list[tuple[str, int]], int]]:
    """By field: its commonest values among all the hits, and how many others it has."""
    facets = {}
    for field in ("programme", "station"):
        counts = [each for each in found.counts_by(field).items() if each[0]]
        counts.sort(key=lambda each: -each[1])
        if counts:
            facets[field] = counts[:FACET_VALUES], max(len(counts) - FACET_VALUES, 0)
    return facets


@blueprint.get("/")
def search() -> ResponseReturnValue:
    query, order = request.args.get("q", "").strip(), _order()
    if not query:
        return home()
    query = query[: 2 * LONGEST_QUERY]  # enough to be refused
    page = partial(render_template, q=query, order=order, filters=active_filters(query))
    options: dict[str, Any] = {
        "order": order,
        "exact": flag("exact"),
        "sounds_same": flag("sounds_same"),
    }
    with archive().database.reading():
        try:
            found = archive().search(query, A_PAGE, weak=WEAK_HITS, offset=offset(), **options)
        except QueryError as error:
            return page("refused.html", query_problem=explain(error)), 400
        if found.lists_recordings:
            return page("browse.html", found=found, size=A_PAGE)
        return page(
            "results.html",
            **_sections(found),
            verdicts=archive().verdicts(query, [*found, *found.rejected]),
            chart=fitted_chart(found.counts_by),
            facets=_facets(found),
            per_recording={} if found.total_is_estimate else found.counts_by("recording"),
            narrowed=partial(with_filter, query),
            unfiltered=without_filters(query),
        )


@blueprint.get("/recordings/<int:key>/like")
def like(key: int) -> str:
    """A search by example. It offers no marks or precision, which need a typed query."""
    example, order = context.stretch(key), _order()
    _, start, end, track = example
    with archive().database.reading() as db:
        options = {"order": order, "offset": offset(), "weak": WEAK_HITS}
        found = archive().search_like(key, start, end, A_PAGE, track, **options)
        words = written(passages.transcript(db, key, track, start, end))
        sections = _sections(found)
    return render_template("like.html", example=example, words=words, order=order, **sections)
