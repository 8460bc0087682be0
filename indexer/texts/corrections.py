"""People's corrections of a transcript's words and speakers.

A correction says what its maker saw. If that has changed since, it is refused, so that two people
never erase each other's work without knowing.
"""

from datetime import UTC, datetime

from indexer.store import corrections, passages, recordings, scripts, tracks, transcripts
from indexer.store.corrections import SPEAKER, TEXT, Correction
from indexer.store.database import Database
from indexer.store.snapshot import Snapshot
from indexer.texts import layers
from sdr.common.errors import SdrError
from sdr.common.time import LATEST, Seconds, clock
from sdr.text.lines import written
from sdr.text.script import LONGEST_SPEAKER, one_line
from sdr.text.tokens import Token

LONGEST_VALUE = {TEXT: 2000, SPEAKER: LONGEST_SPEAKER}  # characters
LONGEST_STRETCH: Seconds = 300  # of a correction of words


class Conflict(SdrError):
    """Someone else changed the stretch first. `current` is what it holds now."""

    def __init__(self, message: str, current: str) -> None:
        super().__init__(message)
        self.current = current


def correct(
    database: Database,
    name: str | int,
    track: int,
    stretch: tuple[Seconds, Seconds],
    field: str,
    was: str,
    value: str,
) -> Correction:
    """Stores a correction and mixes it in, so that the next search finds it."""
    from sdr.text.edits import tokens_within

    start, end = map(float, stretch)
    _check(start, end, field, value)
    with database.writing() as db:
        recording = recordings.get(db, name)
        current = transcripts.track(db, recording.id, track)
        if not len(current.network) or start >= recording.duration:
            raise SdrError(f"{recording.name} has no speech to correct at {clock(start)}.")
        made = datetime.now(UTC).isoformat(timespec="milliseconds")
        new = Correction(0, recording.id, track, start, end, field, was, one_line(value), made)
        tokens = current.tokens[tokens_within(current.tokens, *layers.frames_of(new))]
        _check_unchanged(new, tokens, corrections.of_recording(db, recording.id))
        table = (
            passages.SET_ASIDE if tracks.is_mixed(db, recording.id, track) else passages.SEARCHED
        )
        heard = passages.network(db, recording.id, track, max(start - 1, 0), end, table)
        layers.save(db, recording.id, track, layers.corrected(current, heard, new))
        return corrections.write(db, new)


def _check(start: Seconds, end: Seconds, field: str, value: str) -> None:
    if not 0 <= start < end < LATEST:
        raise SdrError("A correction needs a start and a later end, in seconds.")
    if len(value) > LONGEST_VALUE[field]:
        raise SdrError(f"The {field} is over the limit of {LONGEST_VALUE[field]:,} characters.")
    if field == TEXT and end - start > LONGEST_STRETCH:
        raise SdrError(f"Correct at most {LONGEST_STRETCH} seconds at a time, or upload a script.")


def _check_unchanged(new: Correction, tokens: list[Token], earlier: list[Correction]) -> None:
    """Of speakers, `was` is the first. Another that a person typed further on is a conflict too."""
    if new.field == TEXT:
        seen = [written(tokens)]
    elif not tokens:
        raise SdrError(f"Nobody speaks between {clock(new.start)} and {clock(new.end)}.")
    else:
        typed = {each.value for each in earlier if each.overlaps(new)} - {new.value}
        seen = [tokens[0].speaker, *(token.speaker for token in tokens if token.speaker in typed)]
    for current in seen:
        if current != new.was.strip():
            place = f"The {new.field} at {clock(new.start)}"
            raise Conflict(f"{place} is now “{current}”, so nothing was changed.", current)


def find(db: Snapshot, name: str | int, number: int) -> Correction:
    recording = recordings.get(db, name)
    for correction in corrections.of_recording(db, recording.id):
        if correction.id == number:
            return correction
    raise SdrError(f"{recording.name} has no correction {number}.")


def undo(database: Database, name: str | int, number: int) -> None:
    """Puts back what lay under a correction, unless a later one lies over it."""
    with database.writing() as db:
        undone = find(db, name, number)
        for later in reversed(corrections.of_recording(db, undone.recording)):
            if later.id > undone.id and later.overlaps(undone):
                message = f"It has since been corrected to “{later.value}”; undo that first."
                raise Conflict(message, later.value)
        corrections.remove(db, undone.id)
        layers.rebuild(db, undone.recording, scripts.find(db, undone.recording))
