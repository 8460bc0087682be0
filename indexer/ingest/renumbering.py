"""Keeps people's work with its speech when decoding again numbers a recording's tracks otherwise.

The main track is always 0, and another becomes the main one as a call goes on, or by another model.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from indexer.store import corrections, judgements, term_lists, tracks
from indexer.store.snapshot import DamageError, Snapshot
from indexer.texts.layers import track_speaking
from sdr.common.time import Seconds, nearest_frame
from sdr.text.transcription import Track

SHORTEST_HIT: Seconds = 0.4  # a mark holds only its hit's start

Channels = tuple[int, tuple[int, ...]]  # a stream and its channels


def same_lanes(before: Sequence[Channels], heard: Sequence[Track]) -> dict[int, int]:
    """The new number of each track that is still made of the same channels."""
    lanes = [(track.stream, tuple(track.channels)) for track in heard]
    return {number: lanes.index(lane) for number, lane in enumerate(before) if lane in lanes}


def track_now(
    before: Sequence[Channels], heard: Sequence[Track], track: int, start: Seconds
) -> int:
    """Which of `heard` has what a track of the lanes `before` had at that time."""
    if (same := same_lanes(before, heard).get(track)) is not None:
        return same
    return track_speaking(heard, track, nearest_frame(start), nearest_frame(start + SHORTEST_HIT))


def follow_tracks(db: Snapshot, recording: int, heard: Sequence[Track]) -> None:
    """Moves marks, corrections and acknowledged mentions. Call it before `heard` is saved."""
    try:
        before = [(row.stream, row.channels) for row in tracks.of_recording(db, recording)]
    except DamageError:  # which decoding again is about to mend
        return
    if [(track.stream, tuple(track.channels)) for track in heard][: len(before)] == before:
        return
    track_of, same_lane = partial(track_now, before, heard), same_lanes(before, heard)
    judgements.move_marks(db, recording, track_of)
    term_lists.move_acknowledged(db, recording, track_of)
    for correction in corrections.of_recording(db, recording):  # `reapply` places the others
        if correction.track in same_lane:
            corrections.write(db, replace(correction, track=same_lane[correction.track]))
