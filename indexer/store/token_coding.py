"""A passage's tokens, stored as their differences from what its confusion sets imply.

Each set with a syllable implies a token: its times, character, syllable, confidence and source.
The stored form is a compressed JSON list with an item a token. 0 is the next implied token as it
is. `[skipped, changes]` passes over that many first, and changes some fields; if `skipped` is
null, the token has no set of its own. A speaker holds until the next change of speaker. Where the
implied tokens are the transcript, the stored form is empty.
"""

import json
import math
import zlib
from bisect import bisect_left
from collections.abc import Sequence
from typing import Any

import numpy as np

from sdr.common.time import FRAME_RATE
from sdr.lattice.network import EMPTY, Source
from sdr.text.tokens import Token, characters

BLANK = Token(0, 0, "", (), 0.0)
SAME_CONFIDENCE = 0.003  # a set's is stored in a byte, and a token's is rounded to three places
UNCHANGED: tuple[int, dict[str, Any]] = (0, {})
SOURCES = list(Source)


class _Implied:
    """The tokens that sets imply, each made when it is asked for."""

    def __init__(self, sets: np.ndarray) -> None:
        spoken = sets[sets["said"] < EMPTY]
        self.starts: list[int] = spoken["start"].tolist()
        self.columns = [spoken[name].tolist() for name in ("end", "said", "confidence", "source")]
        self.text = characters(spoken)

    def token(self, place: int | None, speaker: str) -> Token:
        if place is None:
            return BLANK._replace(speaker=speaker)
        ends, said, confidence, sources = self.columns
        return Token(
            self.starts[place],
            ends[place],
            self.text[place],
            (said[place],),
            round(confidence[place], 3),
            source=SOURCES[sources[place]],
            speaker=speaker,
        )


def encode(tokens: Sequence[Token], sets: np.ndarray) -> bytes:
    """The stored form. `decode` must be given the very same sets."""
    implied, items, following, speaker = _Implied(sets), list[Any](), 0, ""
    for token in tokens:
        place = bisect_left(implied.starts, token.start_frame, following)
        has_set = bool(token.syllables) and implied.starts[place : place + 1] == [token.start_frame]
        usual = implied.token(place if has_set else None, speaker)
        fields = zip(Token._fields, token, usual, strict=True) if token != usual else ()
        changes = {name: own for name, own, other in fields if own != other}
        if has_set and abs(token.confidence - usual.confidence) < SAME_CONFIDENCE:
            changes.pop("confidence", None)
        skipped = place - following if has_set else None
        items.append([skipped, changes] if changes or skipped != 0 else 0)
        following, speaker = place + 1 if has_set else following, token.speaker
    if items == [0] * len(implied.starts):
        return b""
    text = json.dumps(items, ensure_ascii=False, separators=(",", ":"), default=np.generic.item)
    return zlib.compress(text.encode(), 9)


def decode(stored: bytes, sets: np.ndarray, start: float = 0, end: float = math.inf) -> list[Token]:
    """The tokens that begin from `start` seconds on and before `end`."""
    implied, tokens, following, speaker = _Implied(sets), list[Token](), 0, ""
    items: list[Any] = json.loads(zlib.decompress(stored)) if stored else [0] * len(implied.starts)
    for item in items:
        skipped, changes = item or UNCHANGED
        place, begins = None, 0
        if skipped is not None:
            place = following + skipped
            following, begins = place + 1, implied.starts[place]
        if changes:
            begins, speaker = changes.get("start_frame", begins), changes.get("speaker", speaker)
        if start <= begins / FRAME_RATE < end:
            token = implied.token(place, speaker)
            tokens.append(_changed(token, changes) if changes else token)
    return tokens


def _changed(token: Token, changes: dict[str, Any]) -> Token:
    token = token._replace(**changes)
    return token._replace(syllables=tuple(token.syllables), source=Source(token.source))
