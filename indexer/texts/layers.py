"""What is searched of a recording: the machine's work, then its script, then each correction.

The layers are stored apart, so that any one can change while the others stay, with no decoding.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from indexer.store import corrections, scripts, tracks, turns
from indexer.store.corrections import SPEAKER, Correction
from indexer.store.scripts import ScriptRow
from indexer.store.snapshot import Snapshot
from sdr.common.time import Frames, nearest_frame
from sdr.lattice.network import Network
from sdr.text.transcription import Track

if TYPE_CHECKING:
    from sdr.text.overlay import Overlay


def reapply(db: Snapshot, recording: int) -> None:
    """Mixes a recording's script and corrections in afresh. Call it after decoding it again."""
    row = scripts.find(db, recording)
    if row or corrections.of_recording(db, recording):
        rebuild(db, recording, row)


def rebuild(
    db: Snapshot, recording: int, row: ScriptRow | None, laid: "Overlay | None" = None
) -> ScriptRow | None:
    """Makes `row` the script, and returns it with its shares. `laid` spares aligning it again."""
    from sdr.text.overlay import overlay

    heard = tracks.all_as_heard(db, recording)
    current, script = list(heard), row.script if row else None
    if row and script:
        laid = laid or overlay(heard, script)
        current = list(laid.tracks)
        # A copy of the machine's text stays one, whatever a later model hears.
        row = replace(row, content=script._replace(source=laid.source).pack())
        row = replace(row, matched=round(laid.matched, 3), covered=round(laid.covered, 3))
    if row:
        scripts.write(db, row)
    else:
        scripts.remove(db, recording)
    for correction in corrections.of_recording(db, recording):
        number = track_speaking(heard, correction.track, *frames_of(correction))
        if number != correction.track:
            corrections.write(db, replace(correction, track=number))
        current[number] = corrected(current[number], heard[number].network, correction)
    turns.forget(db, recording)
    for number, track in enumerate(current):
        if track is heard[number]:
            tracks.unmix(db, recording, number)
        else:
            save(db, recording, number, track)
    return row


def save(db: Snapshot, recording: int, number: int, track: Track) -> None:
    tracks.save_mixed(db, recording, number, track.network, track.tokens)
    turns.write(db, recording, number, track.tokens)


def frames_of(correction: Correction) -> tuple[Frames, Frames]:
    return nearest_frame(correction.start), nearest_frame(correction.end)


def corrected(track: Track, heard: Network, correction: Correction) -> Track:
    from sdr.text.edits import with_speaker, with_words

    if correction.field == SPEAKER:
        return with_speaker(track, *frames_of(correction), correction.value)
    return with_words(track, heard, *frames_of(correction), correction.value)


def track_speaking(heard: Sequence[Track], own: int, start: Frames, end: Frames) -> int:
    """The track `own`, unless decoding again has put the speech of that stretch on another."""
    from sdr.text.edits import tokens_within

    if len(heard) == 1:
        return 0
    spoken = [len(track.tokens[tokens_within(track.tokens, start, end)]) for track in heard]
    if 0 <= own < len(heard) and (spoken[own] or not any(spoken)):
        return own
    return spoken.index(max(spoken))
