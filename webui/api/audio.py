"""A recording's audio: to play, to draw, and to take away."""

from functools import partial

from flask import Blueprint, Response, request
from werkzeug.exceptions import NotFound

from indexer import clips
from indexer.clips.bundles import MOST_CLIPS
from indexer.store.recordings import Recording, printable
from sdr.common.arrays import Floats
from webui import context
from webui.api.downloads import large_file, small_file
from webui.context import Json, Stretch, archive, number

PLAYING_RATE, DRAWING_RATE = 24_000, 8_000  # Hz
WAVEFORM_POINTS = 600
CACHED_SECONDS = 60
WIDEST_MARGIN = 600  # seconds
PROBLEMS = {
    "none": "This was indexed from a lattice, with no audio beside it.",
    "displaced": "Another recording has taken the place of this one's audio, at {path}.",
    "missing": "The audio is no longer at {path}. If it has moved, run: sdr relocate OLD NEW",
    "changed": "The file at {path} is no longer this recording's audio. "
    "If that has moved, run: sdr relocate OLD NEW",
}

blueprint = Blueprint("audio", __name__)


def audio_problem(recording: Recording, quick: bool = False) -> str | None:
    """Why a recording cannot be played, and what to do about it."""
    problem = "displaced" if recording.displaced else clips.audio_problem(recording, quick)
    return problem and PROBLEMS[problem].format(path=printable(recording.audio))


def _playable(key: int) -> Stretch:
    stretch = context.stretch(key)
    if problem := audio_problem(stretch.recording):
        raise NotFound(problem)
    return stretch


def _samples(stretch: Stretch, rate: int) -> Floats:
    recording, start, end, track = stretch
    return clips.read_clip(archive().database, recording, start, end, rate, track)


def _cut(stretch: Stretch, margin: float) -> clips.Clip:
    recording, start, end, track = stretch
    return clips.of_stretch(archive().database, recording.id, start, end, track, margin)


@blueprint.get("/recordings/<int:key>/clip")
def clip(key: int) -> Response:
    stretch = _playable(key)
    if "download" in request.args:
        cut = _cut(stretch, number("margin", 0, 0, WIDEST_MARGIN))
        write = partial(clips.write_clip, archive().database, cut)
        return large_file(write, "audio/wav", cut.file_name)
    wav = clips.as_wav(_samples(stretch, PLAYING_RATE), PLAYING_RATE)
    response = small_file(wav, "audio/wav", "clip.wav", attachment=False)
    response.headers["Cache-Control"] = f"private, max-age={CACHED_SECONDS}"
    return response


@blueprint.post("/clips.zip")
def bundle() -> Response:
    given = context.body()
    margin = context.number_field(given, "margin", WIDEST_MARGIN, 0)
    wanted = context.objects_field(given, "clips")[: MOST_CLIPS + 1]  # one more is refused
    cuts = [_cut(context.stretch_in(each), margin) for each in wanted]
    if cuts and all(audio_problem(cut.recording) for cut in cuts):
        raise NotFound(audio_problem(cuts[0].recording))
    write = partial(clips.write_zip, archive().database, cuts)
    return large_file(write, "application/zip", "clips.zip")


@blueprint.get("/recordings/<int:key>/waveform")
def waveform(key: int) -> Json:
    stretch = _playable(key)
    samples = _samples(stretch, DRAWING_RATE)
    end = stretch.start + len(samples) / DRAWING_RATE
    return {"start": stretch.start, "end": end, "peaks": clips.peaks(samples, WAVEFORM_POINTS)}
