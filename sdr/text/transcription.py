"""What recognition gives for one recording."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from sdr.common.time import Seconds, clock
from sdr.lattice.network import Network
from sdr.text.lines import Line, lines
from sdr.text.tokens import Token

if TYPE_CHECKING:
    from sdr.audio.timeline import SeekPoint


@dataclass(frozen=True)
class Track:
    """An audio stream of a file, or those of its channels that hold speech of their own."""

    network: Network
    tokens: list[Token]
    speech: Seconds  # how much of it sounded like speech
    clarity: float  # from 0 to 1: how well the model followed that speech
    stream: int = 0  # among the file's audio streams
    channels: tuple[int, ...] = ()  # those that were mixed; none stands for all
    lattices: list[bytes] = field(default_factory=list)  # packed, one a window, if asked for
    seek_points: list["SeekPoint"] = field(default_factory=list)


@dataclass(frozen=True)
class Transcription:
    tracks: list[Track]  # one at least; the first is the main one
    duration: Seconds
    damage: list[Seconds] = field(default_factory=list)  # where sound is missing
    omissions: list[str] = field(default_factory=list)  # clauses: what could not be decoded

    @property
    def warnings(self) -> list[str]:
        """Clauses that tell the user what is missing, to follow the file's name."""
        times = ", ".join(map(clock, self.damage[:5])) + " and later" * (len(self.damage) > 5)
        return [f"it is damaged at {times}"] * bool(self.damage) + self.omissions

    @property
    def network(self) -> Network:
        """The main track's network."""
        return self.tracks[0].network

    @property
    def lines(self) -> list[Line]:
        """The lines of all tracks, in order of time."""
        found = [line for n, track in enumerate(self.tracks) for line in lines(track.tokens, n)]
        return sorted(found, key=lambda line: line.start)

    @property
    def tokens(self) -> list[Token]:
        return [token for line in self.lines for token in line.tokens]

    @property
    def text(self) -> str:
        return "\n".join(line.text for line in self.lines)

    @property
    def pinyin(self) -> str:
        return " ".join(token.pinyin for token in self.tokens)

    def as_json(self) -> dict[str, Any]:
        return {
            "duration": self.duration,
            "damage": self.damage,
            "omissions": self.omissions,
            "text": self.text,
            "pinyin": self.pinyin,
            "lines": [line.as_json() for line in self.lines],
        }
