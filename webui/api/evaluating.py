"""Marks on hits, uploaded judgements, and the measures that they give."""

from flask import Blueprint, Response, request
from werkzeug.exceptions import BadRequest

from indexer.evaluation import trec
from sdr.common.tables import decode_table
from webui import context
from webui.api.downloads import small_file
from webui.context import ENCODINGS, LATEST, MOST_HITS, MOST_TRACKS, Json, archive, number_field
from webui.language import translate_error

blueprint = Blueprint("evaluating", __name__)


def _place(given: Json) -> tuple[int, float, int]:
    start, track = (
        number_field(given, "start", LATEST),
        number_field(given, "track", MOST_TRACKS, 0),
    )
    return context.recording_in(given).id, start, int(track)


@blueprint.post("/judgements")
def mark() -> Json:
    given = context.body()
    query, relevant = context.text_field(given, "query"), given.get("relevant", "")
    if not isinstance(relevant, bool | None):
        raise BadRequest("relevant must be true, false or null.")
    places = context.objects_field(given, "places") if "places" in given else [given]
    if len(places) > MOST_HITS:
        raise BadRequest(f"At most {MOST_HITS:,} places are marked at once.")
    archive().mark(query, [_place(each) for each in places], relevant)
    return {"average_precision": archive().average_precision(query)}


@blueprint.get("/judgements")
def average_precision() -> Json:
    return {"average_precision": archive().average_precision(request.args.get("query", ""))}


@blueprint.get("/<any('qrels.txt', 'queries.tsv'):name>")
def judgement_file(name: str) -> Response:
    queries, qrels = archive().judgements()
    lines = trec.qrels_lines(qrels) if name == "qrels.txt" else trec.query_lines(queries)
    return small_file("".join(lines).encode(), "text/plain", name)


@blueprint.get("/evaluation")
def report() -> Json:
    wait = context.number("wait", 0, 0, 60) if "wait" in request.args else None
    return archive().evaluation_report(wait) or {"map": None, "queries": 0}


@blueprint.post("/evaluation")
def upload() -> Json:
    encoding, files = context.choice("encoding", ENCODINGS), ("queries", "qrels")
    queries, qrels = (
        decode_table(context.upload(each)[0], f"The {each} file", encoding) for each in files
    )
    name = request.form.get("name") or request.files["queries"].filename or "queries"
    warnings = archive().upload_judgements(name, queries, qrels)
    return report() | {"warnings": [translate_error(each) for each in warnings]}


@blueprint.get("/uploads")
def uploads() -> Json:
    return {"uploads": [each._asdict() for each in archive().uploads()]}


@blueprint.delete("/uploads")
def delete_upload() -> Json:
    archive().delete_upload(request.args.get("name", ""))
    return uploads()
