"""A recording's transcript as it is searched, with its script and corrections mixed in."""

import json
from collections.abc import Iterator
from dataclasses import replace

from indexer.store import passages, recordings, tracks
from indexer.store.part import ExportTable, Part
from indexer.store.recordings import Recording
from indexer.store.snapshot import Row, Snapshot
from sdr.text.formats.plain import with_speakers
from sdr.text.lines import lines
from sdr.text.transcription import Track, Transcription


def track(db: Snapshot, recording: int, number: int) -> Track:
    """A track as it is searched, without its lattices and seek points."""
    row = tracks.get(db, recording, number)
    network = passages.network(db, recording, number)
    tokens = passages.transcript(db, recording, number)
    return Track(network, tokens, row.speech, row.clarity, row.stream, row.channels)


def transcription(db: Snapshot, recording: Recording, lattices: bool = False) -> Transcription:
    own = [track(db, recording.id, row.number) for row in tracks.of_recording(db, recording.id)]
    if lattices:
        own = [replace(t, lattices=tracks.lattices(db, recording.id, n)) for n, t in enumerate(own)]
    return Transcription(own, recording.duration, json.loads(recording.damage))


def _exported(db: Snapshot) -> Iterator[Row]:
    """A line a sentence: fitting lines to a screen would double the time of an export."""
    for number, name in recordings.names(db).items():
        found = [
            line
            for row in tracks.of_recording(db, number)
            for line in lines(passages.transcript(db, number, row.number), shorten=False)
        ]
        texts = with_speakers(sorted(found, key=lambda line: line.start))
        yield name, "".join(f"{text}\n" for text in texts)


# For other programs only: an import takes its transcripts from the tokens.
_PLAIN_TEXT = ExportTable(
    "transcripts", {"recording": str, "text": str}, _exported, lambda *_: None
)
PART = Part("", exported=(_PLAIN_TEXT,))
