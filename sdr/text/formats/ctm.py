"""NIST's time-marked conversation format: a line for each token, with a channel for each track."""

import re
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sdr.text.transcription import Transcription


def write_ctm(transcription: "Transcription", recording: str) -> str:
    name = _field(recording)
    return "".join(
        f"{name} {channel} {t.start:.2f} {t.end - t.start:.2f} "
        f"{_field(t.text)} {t.confidence:.3f}\n"
        for channel, track in enumerate(transcription.tracks, 1)
        for t in track.tokens
    )


def _field(text: str) -> str:
    """Spaces would split it, and semicolons at the start of a line make a comment."""
    return re.sub(r"\s|^;", "_", text) or "_"
