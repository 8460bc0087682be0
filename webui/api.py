"""The JSON API, and the files that users take away."""

import hashlib
import io
import re
from typing import Any

from flask import Blueprint, Response, request, send_file
from werkzeug.exceptions import BadRequest

from indexer import clips
from indexer.evaluation import assessment, trec
from indexer.query.parsing import parse
from indexer.search.hits import Results
from indexer.search.spreadsheet import hits_csv
from indexer.store import judgements, passages
from indexer.store.recordings import Recording
from sdr.common.tables import decode
from sdr.text import subtitles
from sdr.text.lines import lines_json
from webui import context
from webui.context import archive, number

MOST_HITS = MOST_RECORDINGS = 1000
LATEST = 10_000_000  # seconds
PLAYING_RATE, SAVING_RATE, DRAWING_RATE = 24_000, 48_000, 8_000  # Hz
WAVEFORM_POINTS = 600
ENCODINGS = ("utf-8", "gb18030")
Json = dict[str, Any]

blueprint = Blueprint("api", __name__, url_prefix="/api")


def _file(data: bytes, mimetype: str, name: str, attachment: bool = True) -> Response:
    safe = re.sub(r'[\x00-\x1f\x7f/\\:*?"<>|]', "_", name)[-150:]
    tag = hashlib.sha1(data).hexdigest()
    return send_file(io.BytesIO(data), mimetype, attachment, safe, conditional=True, etag=tag)


@blueprint.get("/search")
def search() -> Json:
    limit = int(number("limit", 10, 1, MOST_HITS))
    ranking = request.args.get("ranking", "default")
    return archive().search(request.args.get("q", ""), limit, ranking).as_json()


@blueprint.get("/search.csv")
def search_csv() -> Response:
    limit, weak = (int(number(name, MOST_HITS, 0, MOST_HITS)) for name in ("limit", "weak"))
    results = archive().search(request.args.get("q", ""), limit, weak=weak)
    return _file(hits_csv(archive().database, results), "text/csv", f"{results.query[:60]}.csv")


@blueprint.get("/status")
def status() -> Json:
    return archive().status()


@blueprint.get("/recordings")
def list_recordings() -> Json:
    limit, offset = (
        int(number("limit", 100, 1, MOST_RECORDINGS)),
        int(number("offset", 0, 0, LATEST)),
    )
    return {"recordings": [each.as_json() for each in archive().recordings(limit, offset)]}


@blueprint.get("/recordings/<int:key>")
def recording(key: int) -> Json:
    found = context.recording(key)
    return found.as_json() | {"audio_problem": clips.audio_problem(found)}


def _body() -> Json:
    body = request.get_json()
    if not isinstance(body, dict):
        raise BadRequest("The body must be a JSON object.")
    return body


@blueprint.patch("/recordings/<int:key>")
def describe(key: int) -> Json:
    if not all(isinstance(value, str) for value in _body().values()):
        raise BadRequest("Each field must be a string.")
    archive().describe(context.recording(key).id, **_body())
    return recording(key)


@blueprint.get("/recordings/<int:key>/transcript.<any(json, text, srt, vtt):kind>")
def transcript(key: int, kind: str) -> Response | Json:
    found = context.recording(key)
    with archive().database.reading() as db:
        spoken = passages.transcript(db, key)
    if kind == "json":
        return {"lines": lines_json(spoken)}
    text = subtitles.render(spoken, kind, found.name).encode()
    return _file(text, "text/vtt" if kind == "vtt" else "text/plain", f"{found.name}.{kind}")


def _stretch(key: int) -> tuple[Recording, float, float]:
    start = number("start", 0, 0, LATEST)
    return context.recording(key), start, number("end", start + 30, 0, LATEST)


@blueprint.get("/recordings/<int:key>/clip")
def clip(key: int) -> Response:
    found, start, end = _stretch(key)
    saving = "download" in request.args
    rate = SAVING_RATE if saving else PLAYING_RATE
    wav = clips.as_wav(clips.read_clip(archive().database, found, start, end, rate), rate)
    return _file(wav, "audio/wav", f"{found.name} {start:.1f}-{end:.1f}.wav", saving)


@blueprint.get("/recordings/<int:key>/waveform")
def waveform(key: int) -> Json:
    found, start, end = _stretch(key)
    samples = clips.read_clip(archive().database, found, start, end, DRAWING_RATE)
    finish = start + len(samples) / DRAWING_RATE
    return {"start": start, "end": finish, "peaks": clips.peaks(samples, WAVEFORM_POINTS)}


def like_results(key: int, limit: int) -> Results:
    found, start, end = _stretch(key)
    return archive().search_like(found.id, start, end, limit)


@blueprint.get("/recordings/<int:key>/like")
def like(key: int) -> Json:
    return like_results(key, int(number("limit", 10, 1, MOST_HITS))).as_json()


@blueprint.post("/judgements")
def judge() -> Json:
    match _body():
        case {
            "query": str(text),
            "recording_id": int(key),
            "start": int(start) | float(start),
            "relevant": bool() | None as relevant,
        } if 0 <= start <= LATEST:
            text, found = parse(text).text, context.recording(key)
        case _:
            raise BadRequest(
                "Give query, recording_id, start, and relevant as true, false or null."
            )
    with archive().database.writing() as db:
        judgements.record(db, judgements.add_query(db, text), found.id, start, relevant)
    return {"average_precision": assessment.average_precision(archive().searcher, text)}


@blueprint.get("/<any('qrels.txt', 'queries.tsv'):name>")
def judgement_file(name: str) -> Response:
    with archive().database.reading() as db:
        queries, qrels = judgements.load(db)
    lines = trec.qrels_lines(qrels) if name == "qrels.txt" else trec.query_lines(queries)
    return _file("".join(lines).encode(), "text/plain", name)


@blueprint.get("/evaluation")
def evaluation() -> Json:
    return assessment.report(archive().searcher) or {"map": None, "queries": 0}


@blueprint.post("/evaluation")
def upload() -> Json:
    encoding = request.form.get("encoding", ENCODINGS[0])
    if encoding not in ENCODINGS or not {"queries", "qrels"} <= request.files.keys():
        raise BadRequest(f"Give the files queries and qrels, in {' or '.join(ENCODINGS)}.")
    texts = (
        decode(request.files[n].read(), f"The {n} file", encoding) for n in ("queries", "qrels")
    )
    warnings = assessment.upload(archive().searcher, *texts)
    return evaluation() | {"warnings": warnings}
