"""A recording's page: its transcript, with a query's hits marked in it."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate, groupby

from flask import Blueprint, render_template, request
from markupsafe import Markup

from indexer.query.query import QueryError
from indexer.search.hits import Hit
from indexer.store import passages, tracks
from sdr.common.time import LATEST, Seconds
from sdr.lattice.network import Source
from sdr.text.formats import FORMATS
from sdr.text.lines import Line
from sdr.text.readers import SUFFIXES
from sdr.text.tokens import Token
from webui import context, network_picture
from webui.api.audio import audio_problem
from webui.context import MOST_HITS, MOST_TRACKS, archive
from webui.errors import explain
from webui.formatting import track_names

DOUBTFUL = 0.5  # the confidence below which a word is faint
SAME_MOMENT: Seconds = 0.1
SEARCHED_AROUND: Seconds = 15  # for the part of a network that is drawn
_WRAPPINGS = {
    "": Markup("{}"),
    "hit": Markup("<mark>{}</mark>"),
    "doubtful": Markup('<span class="doubtful">{}</span>'),
    "person": Markup('<span class="person">{}</span>'),
    "person's hit": Markup('<mark class="person">{}</mark>'),
}

blueprint = Blueprint("recording", __name__)


class _Matched:
    """Whether a token of one track lies in a hit."""

    def __init__(self, hits: Sequence[Hit]) -> None:
        self.starts = [hit.start for hit in hits]
        self.latest_ends = [0, *accumulate((hit.end for hit in hits), max)]

    def __contains__(self, token: Token) -> bool:
        middle = (token.start + token.end) / 2
        return middle < self.latest_ends[bisect_right(self.starts, middle)]


def _pieces(line: Line, matched: _Matched) -> Iterator[tuple[str, str]]:
    """Its text in order, each piece with its kind."""
    for token in line.tokens:
        if token in matched:
            kind = "person's hit" if token.source == Source.PERSON else "hit"
        elif token.source == Source.PERSON:
            kind = "person"
        else:
            kind = "doubtful" if token.confidence < DOUBTFUL else ""
        yield from (("", token.opening), (kind, token.text), ("", token.closing))


def _markup(line: Line, matched: _Matched) -> Markup:
    runs = groupby((each for each in _pieces(line, matched) if each[1]), lambda each: each[0])
    return Markup().join(
        _WRAPPINGS[kind].format("".join(text for _, text in run)) for kind, run in runs
    )


def _timings(line: Line) -> str:
    """Each token's start, end and length, as the page's scripts count it: in UTF-16 units."""
    return " ".join(
        f"{token.start},{token.end},{len(token.written.encode('utf-16-le')) // 2}"
        for token in line.tokens
    )


def _hits(query: str, key: int, moment: Seconds) -> list[Hit]:
    """The hits that count, in order of time, and any other that the link came from."""
    hits = list(archive().all_hits(query, within=key))
    if moment >= 0 and not any(abs(hit.start - moment) < SAME_MOMENT for hit in hits):
        found = archive().search(query, MOST_HITS, within=key)
        hits += [hit for hit in [*found, *found.rejected] if abs(hit.start - moment) < SAME_MOMENT]
    return sorted(hits, key=lambda hit: (hit.start, hit.track))


@blueprint.get("/recordings/<int:key>")
def show(key: int) -> str:
    query, moment = request.args.get("q", "").strip(), context.number("t", -1, -1, LATEST)
    track, hits, query_problem = context.integer("track", 0, 0, MOST_TRACKS), [], None
    with archive().database.reading() as db:
        recording, names = context.recording(key), track_names(tracks.of_recording(db, key))
        try:
            hits = _hits(query, key, moment) if query else []
        except QueryError as error:
            query_problem = explain(error)
        lines = archive().transcript(key).lines
        script, corrections = archive().script(key), archive().corrections(key)
    if moment < 0:
        moment, track = (hits[0].start, hits[0].track) if hits else (0, 0)
    matched = [_Matched([hit for hit in hits if hit.track == n]) for n in range(len(names))]
    return render_template(
        "recording.html",
        q=query,
        query_problem=query_problem,
        recording=recording,
        damage=recording.as_json()["damage"],
        audio_problem=audio_problem(recording, quick=True),
        track_names=names,
        lines=[(line, _markup(line, matched[line.track]), _timings(line)) for line in lines],
        speakers=sorted({line.speaker for line in lines} - {""}),
        hits=hits,
        moment=moment,
        track=min(track, len(names) - 1),
        script=script,
        script_suffixes=SUFFIXES,
        corrections=corrections,
        formats=[name for name, each in FORMATS.items() if not each.needs_lattices],
    )


@blueprint.get("/recordings/<int:key>/network")
def network(key: int) -> str:
    """The part of the page that draws a stretch's confusion network."""
    _, start, end, track = context.stretch(key)
    with archive().database.reading() as db:
        near = max(start - SEARCHED_AROUND, 0), start + 2 * SEARCHED_AROUND
        heard = passages.network(db, key, tracks.get(db, key, track).number, *near)
    columns, bridges = network_picture.around(heard, start, max(start, end))
    return render_template("network.html", columns=columns, bridges=bridges)
