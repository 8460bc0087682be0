"""The mentions of a list of terms: counts, a chart, and the hits behind them."""

from collections import Counter
from functools import partial
from itertools import islice
from typing import Any

from flask import Blueprint, current_app, render_template, request
from flask.typing import ResponseReturnValue

from indexer.mentions.counts import GROUPINGS
from indexer.mentions.results import Mentions
from indexer.mentions.terms import terms_text
from indexer.search.airtime import PERIODS
from sdr.common.errors import SdrError
from webui.api.mentions import PAGES_READER, requested_count
from webui.chart import chart_of
from webui.context import archive, is_from_script, offset
from webui.errors import explain
from webui.listing import listing

A_PAGE = 20
WAIT_SECONDS = 1.5  # for the counts, before the page shows their progress instead

blueprint = Blueprint("mentions", __name__)


def _details(found: Mentions) -> dict[str, Any]:
    """The counts of the chosen term or of all, and a page of the hits in the chosen group."""
    term, group = request.args.get("term"), request.args.get("group")
    counts = Counter[str]()
    for each in found.terms:
        counts.update(each.counts if term in (None, each.term) else {})
    hits = list(islice(found.hits(term, group), offset(), offset() + A_PAGE))
    with archive().database.reading() as db:
        shown = listing(db, hits, folded=False)
    return {
        "term": term,
        "group": group,
        "counts": counts,
        "chart": chart_of(counts, PERIODS[found.by]) if found.by in PERIODS else None,
        "listing": shown,
        "total": counts.total() if group is None else counts[group],
    }


@blueprint.get("/mentions")
def show() -> ResponseReturnValue:
    name, typed = request.args.get("list", ""), request.args.get("terms")
    page = partial(render_template, name=name, terms=typed or "")
    if not name and typed is None:
        return page("lists.html", lists=archive().lists())
    try:
        count = requested_count(PAGES_READER)
        if is_from_script():  # it renews the counts after a mark, so it must not join older work
            found, progress = count(), 1.0
        else:
            jobs = current_app.extensions["jobs"]
            found, progress = jobs.join(request.query_string, count, WAIT_SECONDS)
    except SdrError as error:
        return page("lists.html", lists=archive().lists(), problem=explain(error)), 400
    if found is None:
        return page("counting.html", progress=progress)
    return page(
        "mentions.html",
        terms=typed or terms_text(archive().lists()[found.reader.list]),
        found=found,
        term_counts=sorted(found.terms, key=lambda each: -(each.total or 0)),
        groupings=GROUPINGS,
        size=A_PAGE,
        **_details(found),
    )
