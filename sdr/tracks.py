"""Makes a recording's tracks from what was heard in its lanes, with each utterance in one only."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import combinations, compress

import numpy as np

from sdr.audio.lanes import Lane
from sdr.audio.stream import Audio
from sdr.common.arrays import Ints
from sdr.common.time import FRAME_RATE, Frames
from sdr.lattice.network import EMPTY, Network
from sdr.mandarin.syllables import TONES
from sdr.pipeline import Heard
from sdr.text.transcription import Track

USUAL_RATE = 2.0  # syllables a second; speech that yields fewer was not followed
LEAST_CLARITY = 0.2  # of a further track; music that fooled the detector has less
SURE = 0.7  # a character's confidence
LEAST_SYLLABLES = 25  # sure ones, with which it stays however unclear the rest is
CLOSE_MERIT = 0.9  # of the most, from which the earliest track is the main one
SAME_MOMENT: Frames = 5  # between the middles of two syllables
LONGEST_MISMATCH: Frames = FRAME_RATE  # between matches, within one repeated stretch
FEWEST_MATCHES, LEAST_MATCHING_SHARE = 3, 0.3  # in such a stretch
CLEARER = 0.15  # mean confidence, by which the worse track must lead to keep a stretch
UTTERANCE_PAUSE: Frames = 8

Stretch = tuple[Frames, Frames]


def make_tracks(heard: Mapping[Lane, Sequence[Heard]], audio: Audio) -> list[Track]:
    """The recording's tracks. There is one even if nothing was heard."""
    if not heard:
        return [Track(Network.join([]), [], 0.0, 0.0, seek_points=audio.timelines[0].seek_points)]
    tracks = [_join(windows, lane, audio) for lane, windows in heard.items()]
    return main_first(without_repeats(tracks))


def main_first(tracks: Sequence[Track]) -> list[Track]:
    """The track with the most Mandarin, or the earliest that is close, then others with speech."""
    tracks = sorted(tracks, key=lambda track: (track.stream, track.channels))
    merits = [track.clarity * len(track.tokens) for track in tracks]
    main = tracks.pop(next(n for n, m in enumerate(merits) if m >= CLOSE_MERIT * max(merits)))
    return [main, *filter(_holds_speech, tracks)]


def _join(windows: Sequence[Heard], lane: Lane, audio: Audio) -> Track:
    speech, syllables = sum(h.speech for h in windows), sum(h.syllables for h in windows)
    return Track(
        Network.join([h.network for h in windows]),
        [token for h in windows for token in h.tokens],
        round(speech, 2),
        sum(h.sure for h in windows) / max(syllables, USUAL_RATE * speech, 1e-9),
        lane.stream,
        lane.channels,
        [h.lattice for h in windows if h.lattice],
        audio.timelines[lane.stream].seek_points,
    )


def _holds_speech(track: Track) -> bool:
    """Whether a further track is more than music, or than what is left of a copy."""
    sure = sum(token.confidence >= SURE for token in track.tokens)
    if not track.tokens:  # as in another language, for which no transcript is written
        return bool((track.network.sets["path"] < EMPTY).sum() >= LEAST_SYLLABLES)
    return sure >= LEAST_SYLLABLES or (sure > 1 and track.clarity >= LEAST_CLARITY)


def without_repeats(tracks: Sequence[Track]) -> list[Track]:
    """Where two tracks say the same syllables at the same time, only the clearer keeps them.

    The spectra have already shown most copies. This catches those under loud music or other voices.
    """
    kept = sorted(tracks, key=lambda track: -track.clarity)
    for better, worse in combinations(range(len(kept)), 2):
        first, second = _spoken(kept[better]), _spoken(kept[worse])
        if not len(first) or not len(second):
            continue
        partners = _partners(first, second)
        stretches = _repeated_stretches(first, second, partners)
        margins = [_confidence(second, *s) - _confidence(first, *s) for s in stretches]
        won = [*compress(stretches, np.greater(margins, CLEARER))]
        kept[better] = _without(kept[better], won)
        partners[_starts_in(second["start"], won)] = -1  # they have no partners any more
        lost = [*compress(stretches, np.less_equal(margins, CLEARER))]
        kept[worse] = _without(kept[worse], sorted(lost + _garbled(second, partners)))
    return kept


def _spoken(track: Track) -> np.ndarray:
    return track.network.sets[track.network.sets["said"] < EMPTY]


def _middles(sets: np.ndarray) -> np.ndarray:
    return (sets["start"] + sets["end"]) / 2


def _between(sets: np.ndarray, start: Frames, end: Frames) -> np.ndarray:
    return sets[slice(*np.searchsorted(sets["start"], [start, end]))]


def _confidence(sets: np.ndarray, start: Frames, end: Frames) -> float:
    inside = _between(sets, start, end)["confidence"]
    return float(inside.sum() / max(len(inside), 1))


def _partners(first: np.ndarray, second: np.ndarray) -> Ints:
    """For each set of `second`, that of `first` with the same time and toneless syllable, or -1."""
    partners = np.full(len(second), -1)
    for step in (-2, 1, -1, 0):
        near = (np.searchsorted(_middles(first), _middles(second)) + step).clip(0, len(first) - 1)
        same = first["said"][near] // TONES == second["said"] // TONES
        same &= np.abs(_middles(first[near]) - _middles(second)) <= SAME_MOMENT
        partners[same] = near[same]
    return partners


def _repeated_stretches(first: np.ndarray, second: np.ndarray, partners: Ints) -> list[Stretch]:
    matches = np.flatnonzero(partners >= 0)
    breaks = np.flatnonzero(np.diff(second["start"][matches]) > LONGEST_MISMATCH) + 1
    return [
        (
            int(min(second["start"][run[0]], first["start"][partners[run[0]]])),
            int(max(second["start"][run[-1]], first["start"][partners[run[-1]]])) + 1,
        )
        for run in np.split(matches, breaks)
        if len(run) >= FEWEST_MATCHES and len(run) > LEAST_MATCHING_SHARE * (run[-1] - run[0] + 1)
    ]


def _garbled(sets: np.ndarray, partners: Ints) -> list[Stretch]:
    """The matched and the unsure syllables of utterances that are in good part repeats."""
    breaks = np.flatnonzero(sets["start"][1:] - sets["end"][:-1] > UTTERANCE_PAUSE) + 1
    found: list[Stretch] = []
    for part, matched in zip(np.split(sets, breaks), np.split(partners >= 0, breaks), strict=True):
        if matched.sum() >= 2 and matched.mean() >= LEAST_MATCHING_SHARE:
            found += part[matched | (part["confidence"] < SURE)][["start", "end"]].tolist()
    return found


def _starts_in(starts: Ints, stretches: list[Stretch]) -> np.ndarray:
    return np.searchsorted(np.maximum.accumulate(np.ravel(stretches)), starts, "right") % 2 == 1


def _without(track: Track, stretches: list[Stretch]) -> Track:
    """The track without the sets and tokens that start in the stretches."""
    if not stretches:
        return track
    bounds, network = np.maximum.accumulate(np.ravel(stretches)), track.network
    cuts = np.searchsorted(np.maximum.accumulate(network.sets["start"]), bounds).tolist()
    parts = network.split([0, *cuts, len(network)])[::2]
    whole = [replace(p, crossings=p.crossings[p.crossings["last"] < len(p)]) for p in parts]
    starts = np.array([token.start_frame for token in track.tokens])
    tokens = [*compress(track.tokens, ~_starts_in(starts, stretches))]
    speech = round(track.speech * len(tokens) / max(len(track.tokens), 1), 2)
    return replace(track, network=Network.join(whole), tokens=tokens, speech=speech)
