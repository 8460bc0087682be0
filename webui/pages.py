"""The server-rendered pages."""

from bisect import bisect_left
from functools import partial
from typing import Any

from flask import Blueprint, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from indexer import clips
from indexer.evaluation import assessment
from indexer.query.parsing import QueryError
from indexer.search.hits import Results
from indexer.store import judgements, passages, recordings
from sdr.text.lines import lines
from webui import api, context, drawing, results
from webui.context import archive, number
from webui.strings import translate

GROUPS_A_PAGE, RECORDINGS_A_PAGE = 20, 100
USUAL_HITS, WEAK_HITS = 100, 5
ORDERS = ("score", "newest", "oldest")
LAST_PAGE = 1_000_000

blueprint = Blueprint("pages", __name__)


def _paging(total: int, size: int) -> tuple[int, int]:
    pages = max(-(-total // size), 1)
    return min(int(number("page", 1, 1, LAST_PAGE)), pages), pages


@blueprint.get("/")
def search() -> ResponseReturnValue:
    query = request.args.get("q", "").strip()
    if not query:
        with archive().database.reading() as db:
            count, seconds = recordings.totals(db)
            examples = list(judgements.load(db)[0].values())[:6]
        return render_template("home.html", count=count, hours=seconds / 3600, examples=examples)
    try:
        return render_template(
            "results.html",
            q=query,
            **_results(query, _likely_hits(query)),
        )
    except QueryError as error:
        message = translate(error.template, **error.values)
        return render_template("error.html", q=query[:2000], message=message), 400


def _likely_hits(query: str) -> Results:
    """Most queries have few, and asking for few is much quicker in a large archive."""
    found = archive().search(query, USUAL_HITS, weak=WEAK_HITS)
    if len(found) == USUAL_HITS:
        return archive().search(query, api.MOST_HITS, weak=WEAK_HITS)
    return found


@blueprint.get("/recordings/<int:key>/like")
def like(key: int) -> str:
    found = api.like_results(key, GROUPS_A_PAGE)
    return render_template(
        "results.html", q=found.query, example=True, **_results(found.query, found)
    )


def _results(query: str, found: Results) -> dict[str, Any]:
    order = request.args["sort"] if request.args.get("sort") in ORDERS else ORDERS[0]
    with archive().database.reading() as db:
        known = {n: recordings.get(db, n) for n in {hit.recording_id for hit in found}}
        verdicts = assessment.verdicts(db, query, found)
        precision = assessment.average_precision(archive().searcher, query)
    likely = [hit for hit in found if hit.likely]
    groups = results.grouped(likely, known, order)
    page, pages = _paging(len(groups), GROUPS_A_PAGE)
    groups = groups[(page - 1) * GROUPS_A_PAGE : page * GROUPS_A_PAGE]
    weak = results.grouped([hit for hit in found if not hit.likely and page == pages], known)
    return {
        "found": found,
        "likely": likely,
        "cut_short": len(found) == api.MOST_HITS,
        "groups": groups,
        "weak": weak,
        "known": known,
        "problems": {g.recording.id: clips.audio_problem(g.recording) for g in groups + weak},
        "facets": results.facets(likely, known),
        "verdicts": verdicts,
        "precision": precision,
        "order": order,
        "orders": ORDERS,
        "page": page,
        "pages": pages,
    }


@blueprint.get("/recordings/<int:key>")
def recording(key: int) -> str:
    found, query = context.recording(key), request.args.get("q", "").strip()
    moment = number("t", -1, -1, api.LATEST)
    with archive().database.reading() as db:
        network, spoken = passages.network(db, key), passages.transcript(db, key)
        hits = (
            list(archive().search(query, api.MOST_HITS, within=key, weak=WEAK_HITS))
            if query
            else []
        )
    hits = sorted(
        (h for h in hits if h.likely or abs(h.start - moment) < 0.1), key=lambda h: h.start
    )
    moment = moment if moment >= 0 else hits[0].start if hits else 0
    current = next((hit for hit in hits if abs(hit.start - moment) < 0.1), None)
    place = partial(bisect_left, [token.start for token in spoken])
    columns, bridges = drawing.around(network, moment, current.end if current else moment + 2)
    return render_template(
        "recording.html",
        q=query,
        recording=found,
        facts=found.as_json(),
        problem=clips.audio_problem(found),
        lines=list(lines(spoken)),
        matched={t.start for hit in hits for t in spoken[place(hit.start) : place(hit.end)]},
        hits=hits,
        current=current,
        moment=moment,
        earlier=[hit for hit in hits if hit.start < moment - 0.1][-1:],
        later=[hit for hit in hits if hit.start > moment + 0.1][:1],
        columns=columns,
        bridges=bridges,
    )


@blueprint.post("/recordings/<int:key>")
def describe(key: int) -> ResponseReturnValue:
    archive().describe(context.recording(key).id, **request.form.to_dict())
    return redirect(url_for(".recording", key=key), 303)


@blueprint.route("/evaluation", methods=["GET", "POST"])
def evaluation() -> str:
    report = api.upload() if request.method == "POST" else api.evaluation()
    return render_template("evaluation.html", report=report, encodings=api.ENCODINGS)


@blueprint.get("/archive")
def holdings() -> str:
    status = archive().status()
    page, pages = _paging(status["recordings"], RECORDINGS_A_PAGE)
    listed = archive().recordings(RECORDINGS_A_PAGE, (page - 1) * RECORDINGS_A_PAGE)
    return render_template("archive.html", status=status, listed=listed, page=page, pages=pages)
